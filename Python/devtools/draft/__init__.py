"""Trains and judges the built-in draft model: `python -m devtools.draft --help`."""
