"""Writing a file whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unconfuse.errors import InputError, quoted

PathLike = str | os.PathLike[str]


def refuse_overwriting(path: PathLike, inputs: Iterable[PathLike]) -> None:
    for source in inputs:
        with suppress(OSError):
            if os.path.samefile(path, source):
                raise InputError(
                    f"{quoted(os.fspath(path))} is an input, and writing would destroy it.",
                    "Choose another name for the output.",
                )


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` once the block ends without an error."""
    refuse_overwriting(path, inputs)
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise OSError(0, "it is not a regular file")
        # A file that was private stays private, also while its successor is being written.
        draft.touch(target.stat().st_mode if target.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(os.fspath(path))}: {error.strerror or error}.",
            "Nothing was changed. Choose a folder that exists, is writable and has room.",
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: PathLike, text: str, inputs: Iterable[PathLike] = ()) -> None:
    with whole_file(path, inputs) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
