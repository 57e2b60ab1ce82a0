"""Drawing a clip without a window."""
