"""The words of a heading, whatever its case, spaces and punctuation."""

import re
import unicodedata
from functools import lru_cache

#: Only this many characters of a heading are looked at.
LONGEST_HEADING = 200

_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`TrueLabel`, `true_label` and `TRUE LABEL` are all ("true", "label")."""
    plain = unicodedata.normalize("NFKC", name[:LONGEST_HEADING])
    return tuple(word.casefold() for word in _WORD.findall(plain))


def folded(name: str) -> str:
    """A name without its case, spaces and punctuation, but with a number's sign."""
    return ("-" if name.lstrip().startswith("-") else "") + "".join(words(name)) or name.strip()
