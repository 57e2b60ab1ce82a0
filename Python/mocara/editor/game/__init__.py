"""Game-ready clips in the editor: edits, loops, poses, locomotion sets and shot lists."""
