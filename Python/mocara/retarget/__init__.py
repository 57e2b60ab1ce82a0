"""Putting SOMA motion on other characters."""
