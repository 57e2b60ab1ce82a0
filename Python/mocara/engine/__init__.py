"""Kimodo inference and the text encoders. The only importer of torch."""
