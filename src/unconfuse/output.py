"""Output that does no harm: text stays text, and a file is written whole or not at all."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unconfuse.errors import InputError, quoted

PathLike = str | os.PathLike[str]

#: Text that a spreadsheet would run as a formula, unless it is only a number.
FORMULA = r"^\s*[=+@-]|^[\t\r]"
SIGNED_NUMBER = r"[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|-Infinity"
_DIRECTION_CONTROLS = frozenset({"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"})


def visible(text: str) -> str:
    """Users' text with whatever would move a cursor or turn the line written as an escape."""
    if text.isprintable():
        return text
    return "".join(ascii(letter)[1:-1] if _is_control(letter) else letter for letter in text)


def _is_control(letter: str) -> bool:
    return (
        unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(letter) in _DIRECTION_CONTROLS
    )


def as_spreadsheet_text(text: str) -> str:
    """A CSV cell that stays text when a spreadsheet opens it."""
    is_formula = re.search(FORMULA, text) and not re.fullmatch(SIGNED_NUMBER, text)
    return "'" + text if is_formula else text


def refuse_overwriting(path: PathLike, inputs: Iterable[PathLike]) -> None:
    for source in inputs:
        with suppress(OSError):
            if os.path.samefile(path, source):
                raise InputError(
                    f"{quoted(os.fspath(path))} is an input, and writing would destroy it.",
                    "Choose another name for the output.",
                )


def refuse_unwritable(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """What can be known before any work is done."""
    refuse_overwriting(path, inputs)
    target = os.path.realpath(os.path.expanduser(path))
    folder = os.path.dirname(target)
    if os.path.exists(path) and not os.path.isfile(path):
        raise _cannot_write(path, "it is not a regular file")
    if not os.path.isdir(folder):
        raise _cannot_write(path, "its folder does not exist")
    if not all(os.access(one, os.W_OK) for one in (folder, target) if os.path.exists(one)):
        raise _cannot_write(path, "there is no permission to write there")


def _cannot_write(path: PathLike, why: object) -> InputError:
    return InputError(
        f"Cannot write {quoted(os.fspath(path))}: {why}.",
        "Nothing was changed. Choose a folder that exists, is writable and has room.",
    )


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` once the block ends without an error."""
    refuse_unwritable(path, inputs)
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        # A file that was private stays private, also while its successor is being written.
        draft.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise _cannot_write(path, error.strerror or error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: PathLike, text: str, inputs: Iterable[PathLike] = ()) -> None:
    with whole_file(path, inputs) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
