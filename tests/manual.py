"""The commands and scripts that the manual shows."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def shown(pattern):
    """The first group of each match, once, in the order of the pages."""
    texts = (page.read_text("utf-8") for page in PAGES)
    return list(dict.fromkeys(found for text in texts for found in re.findall(pattern, text, re.MULTILINE)))
