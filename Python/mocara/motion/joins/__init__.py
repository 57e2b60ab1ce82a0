"""Loops and splices: making motion meet itself, or other motion, without a visible seam."""
