"""Lists that were saved as text, as pandas writes a column of them to CSV."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"-?\d+(?:\.\d*)?"
_ITEM = re.compile(f"{_QUOTED}|{_NUMBER}|True|False|true|false")
# NumPy writes its own scalars as np.int64(3), and parts an array's items by spaces alone.
_NUMPY_SCALAR = rf"np\.\w+\(({_ITEM.pattern})\)"
_BARE_LIST = re.compile(r"\[[^\[\]]*\]")
_BRACKETS = re.compile(r"^\s*\[?([^\[\]]*)\]?\s*$")
_ITEMS = f" *+(?:(?>{_ITEM.pattern})[, ]*+)*+"
_LIST = rf"\[{_ITEMS}\]|\({_ITEMS}\)|\{{{_ITEMS}\}}"


def parts_of(text: str, separator: str) -> list[str]:
    if (items := _items_in(text)) is not None:
        return items
    parts = text.split(separator)
    # Without quotes a list is parted like any text, and its ends lose their brackets.
    return [_BRACKETS.sub(r"\1", part) for part in parts] if "[" in text else parts


def are_lists(texts: Collection[str]) -> bool:
    """Whether all may be written lists, and some could be nothing else."""
    written = (_items_in(text) is not None or _BARE_LIST.fullmatch(text) for text in texts)
    return all(written) and any(len(parts_of(text, ",")) != 1 for text in texts)


def _items_in(text: str) -> list[str] | None:
    """The items of a list, tuple, set or array of quoted or plain values; else None."""
    if text == "set()":
        return []
    if not text.startswith(("[", "(", "{")):
        return None
    text = " ".join(re.sub(_NUMPY_SCALAR, r"\1", text).splitlines())
    return list(map(_unquoted, _ITEM.findall(text))) if re.fullmatch(_LIST, text) else None


def _unquoted(item: str) -> str:
    if "\\" in item:
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(item))
    return item[1:-1] if item[0] in "'\"" else item
