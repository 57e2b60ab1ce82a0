"""Measuring clips, and ranking takes by it."""
