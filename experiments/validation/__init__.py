"""The comparisons of validate.py: a module for each source of measurements."""
