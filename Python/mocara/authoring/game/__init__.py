"""What loops and edits are made of. `clip_edits` builds their requests."""
