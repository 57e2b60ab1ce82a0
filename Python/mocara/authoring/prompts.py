"""Prompts in the form that Kimodo was trained on."""

_KEPT_ENDINGS = ".!?\"])'"


def clean_prompt(prompt: str) -> str:
    """Kimodo's clean-up, quirks included: it lower-cases names and splits decimals. Empty means no text."""
    text = " ".join(prompt.split())
    if not text:
        return ""
    first = next((index for index, letter in enumerate(text) if letter.isalnum()), len(text) - 1)
    text = text[first:].capitalize()
    last = max((index for index, letter in enumerate(text) if letter.isalnum() or letter in _KEPT_ENDINGS), default=0)
    text = text[: last + 1]
    if text[-1] not in ".!?":
        text += "."
    for mark in ".!?":
        pieces = (piece.strip() for piece in text.split(mark))
        text = f"{mark} ".join(piece[:1].upper() + piece[1:] for piece in pieces).strip()
    return text
