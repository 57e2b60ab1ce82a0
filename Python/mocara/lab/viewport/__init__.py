"""The Lab's 3D view. It is painted with QPainter, since the editor owns the GPU and remote desktops have none."""
