"""Any text as one word, since a Console Variable section splits its values at spaces and commas when it is edited.

Spaces and commas become look-alikes, so that a prompt still reads well on its bar. What would be misread is escaped.
"""

import re
from urllib.parse import quote, unquote

_STAND_INS = {" ": "\N{NO-BREAK SPACE}", ",": "\N{SINGLE LOW-9 QUOTATION MARK}", "\n": "\N{PILCROW SIGN}"}
_HIDE, _SHOW = str.maketrans(_STAND_INS), str.maketrans({shown: plain for plain, shown in _STAND_INS.items()})
_EMPTY = "\N{HORIZONTAL ELLIPSIS}"  # a key without a value would be dropped
# A lone % stays, as in "50% faster". The editor trims the ends of a word, no-break spaces too.
_ESCAPED = re.compile(
    rf"[{''.join(_STAND_INS.values())}]|[^\S \n]|[\x00-\x08\x0e-\x1f\ud800-\udfff]"
    rf"|%(?=[0-9A-Fa-f]{{2}})|\A | \Z|\A{_EMPTY}\Z"
)


def to_word(text: str) -> str:
    return _ESCAPED.sub(lambda found: quote(found[0], errors="surrogatepass"), text).translate(_HIDE) or _EMPTY


def from_word(word: str) -> str:
    """Text that was typed straight into the section's properties is read as it is."""
    return "" if word == _EMPTY else re.sub(r"(%[0-9A-Fa-f]{2})+", _unescaped, word.translate(_SHOW))


def _unescaped(found: re.Match[str]) -> str:
    try:
        return unquote(found[0], errors="surrogatepass")
    except UnicodeDecodeError:
        return found[0]
