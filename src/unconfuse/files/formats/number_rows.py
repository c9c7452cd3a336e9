"""Rows of numbers in JSON, as NumPy's `tolist` gives them: a CSV file but for the brackets."""

import io
import os
import re

from unconfuse.files.formats.delimited import Delimited
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.table import MAX_LINE, FileTable


def _recognises(source: RawFile) -> bool:
    has_rows = re.match(rb"\[\s*\[\s*\d", source.text_head)
    return bool(has_rows) and os.path.getsize(source.text_path) < MAX_LINE


def _open(source: RawFile) -> FileTable:
    with open(source.text_path, "rb") as file:
        lines = re.sub(rb"[\s\[]", b"", file.read()).replace(b"],", b"\n").rstrip(b"]")
    copy = source.engine.scratch_copy(io.BytesIO(lines))
    return Delimited(source.engine, source.name, copy, (), ",")


NUMBER_ROWS = Reader("", (), _recognises, _open)
