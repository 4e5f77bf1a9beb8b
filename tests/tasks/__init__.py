"""The tasks of `./x` that need more than a line of shell, and what they share with the tests."""
