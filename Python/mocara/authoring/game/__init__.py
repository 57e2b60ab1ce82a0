"""What loops, edits and locomotion sets are made of. `clip_edits` builds their requests."""
