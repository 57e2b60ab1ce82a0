"""Reference outputs made for this project."""

from pathlib import Path

PARITY = Path(__file__).parent / "data" / "parity"
TEXT_PARITY = Path(__file__).parent / "data" / "text-parity"
