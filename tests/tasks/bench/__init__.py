"""`./x bench [compare|quota|growth|overlay...]`. docs/performance.md gives the method."""
