"""Text encoders: one vector for each prompt."""

from mocara.engine.text.encoder import TextEncoder, open_encoder

__all__ = ["TextEncoder", "open_encoder"]
