"""Trials of the worker and the readers with real processes. Each takes its counts as arguments."""
