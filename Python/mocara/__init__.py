"""Mocara: timed prompts and pinned poses in, game-ready animation out."""

__version__ = "0.3.0"
