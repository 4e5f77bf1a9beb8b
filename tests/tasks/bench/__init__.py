"""`./x bench [compare|growth|overlay...]`. docs/performance.md gives the method."""
