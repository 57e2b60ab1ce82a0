"""Measuring loops, edits, end poses and locomotion sets against their bars."""
