"""What every file format starts from: the file to read, and the declaration of a reader."""

import codecs
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, NamedTuple

from unconfuse.errors import InputError, option, quoted
from unconfuse.files.database import Engine
from unconfuse.files.options import ReadOptions
from unconfuse.files.table import FileTable, not_utf8

STANDARD_INPUT = "-"
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class RawFile:
    """A file on disk, with what a reader needs in order to recognise it and open it."""

    engine: Engine
    #: What messages call the file.
    name: str
    #: Where its bytes are, which is a scratch copy for a pipe or an archive.
    path: str
    wanted: ReadOptions

    @cached_property
    def head(self) -> bytes:
        """The first 64 KB."""
        with open(self.path, "rb") as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def zip_members(self) -> list[str]:
        """The names of the files in a zip archive. Any other file has none."""
        if not self.head.startswith(b"PK\x03\x04"):
            return []
        import zipfile

        with zipfile.ZipFile(self.path) as archive:
            return [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]

    @cached_property
    def text_path(self) -> str:
        """The path of the same text in UTF-8, which may start with a byte-order mark."""
        # Despite its module, this only tells UTF-8 from the UTF-16 that Windows tools write.
        encoding = self.wanted.encoding or json.detect_encoding(self.head)
        if re.fullmatch("utf[-_]?8([-_]sig)?", encoding, re.IGNORECASE):
            return self.path
        copy = self.engine.scratch_file()
        try:
            with (
                open(self.path, encoding=encoding, newline="") as original,
                open(copy, "w", encoding="utf-8", newline="") as target,
            ):
                while block := original.read(1 << 20):
                    target.write(block)
        except LookupError:
            raise InputError(
                f"There is no text encoding called {quoted(encoding)}.",
                "Common ones are utf-8, utf-16, cp1252, latin-1, shift_jis and gb18030.",
            ) from None
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {encoding} text.",
                f"Name its encoding with {option('encoding')}.",
            ) from None
        return copy

    @cached_property
    def text_head(self) -> bytes:
        """The start of the text in UTF-8, without a byte-order mark or leading white space."""
        with open(self.text_path, "rb") as file:
            return file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()

    def text(self) -> str:
        """The whole text, with each line ending in a line feed."""
        try:
            with open(self.text_path, encoding="utf-8-sig") as file:
                return file.read()
        except UnicodeDecodeError:
            raise not_utf8(self.name) from None

    @property
    def is_text(self) -> bool:
        """Whether the file decodes to text. Binary formats are full of zero bytes."""
        head = self.text_head
        return head.count(b"\0") <= len(head) // 8 and b"\0" not in head.partition(b"\n")[0][:200]

    def has_ending(self, *endings: str) -> bool:
        """Whether the name has one of these endings, alone or before one such as `.gz`."""
        return any(f".{ending}." in os.path.basename(self.name).lower() + "." for ending in endings)

    def with_contents(self, stream: IO[bytes]) -> "RawFile":
        """The same source with other bytes, such as those that an archive holds."""
        return replace(self, path=self.engine.scratch_copy(stream))


class Reader(NamedTuple):
    """One file format. `formats.READERS` lists them all."""

    #: What messages call the format. Empty leaves it out of the list of what can be read.
    title: str
    #: The endings, without a dot, of the files that are taken from a folder.
    endings: tuple[str, ...]
    #: Whether a file is in this format. It runs on files of other formats too, so it is quick.
    recognises: Callable[[RawFile], bool]
    #: Makes the table. A format that only wraps another returns the source that it holds.
    open: Callable[[RawFile], FileTable | RawFile]


def unreadable(name: str, error: OSError) -> InputError:
    """The error for a file that the system will not open."""
    return InputError(
        f"Cannot read {name}: {error.strerror or error}.", "Check the file and its permissions."
    )
