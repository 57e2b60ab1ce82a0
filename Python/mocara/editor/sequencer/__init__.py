"""Mocara's tracks in a level sequence: reading, writing and sampling them, and placing the result."""
