"""Lists that were saved as text, as pandas writes a column of them to CSV."""

import ast
import re
from contextlib import suppress

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"-?\d+(?:\.\d*)?"
_ITEM = re.compile(f"{_QUOTED}|{_NUMBER}")
# NumPy writes its own scalars as np.int64(3), and parts an array's items by spaces alone.
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_ITEM.pattern})\)")
_ITEMS = f" *+(?:(?>{_ITEM.pattern})[, ]*+)*+"
_LIST = re.compile(rf"\[{_ITEMS}\]|\({_ITEMS}\)|\{{{_ITEMS}\}}")


def items_in(text: str) -> list[str] | None:
    """The items of a list, tuple, set or array of strings or numbers; None for other text."""
    if text == "set()":
        return []
    if not text.startswith(("[", "(", "{")):
        return None
    text = " ".join(_NUMPY_SCALAR.sub(r"\1", text).splitlines())
    return list(map(_unquoted, _ITEM.findall(text))) if _LIST.fullmatch(text) else None


def _unquoted(item: str) -> str:
    if "\\" in item:
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(item))
    return item[1:-1] if item[0] in "'\"" else item
