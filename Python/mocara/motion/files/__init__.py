"""The file formats. `formats` and `rig_files` choose among them."""
