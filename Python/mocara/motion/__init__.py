"""Skeletons, clips, their maths and their file formats. Metres, right-handed, +Y up."""
