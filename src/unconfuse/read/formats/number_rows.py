"""Rows of numbers in JSON, as NumPy's `tolist` gives them: a CSV file but for the brackets."""

import io
import os
import re

from unconfuse.read.formats.delimited import Delimited
from unconfuse.read.formats.source import Reader, Source
from unconfuse.read.table import MAX_LINE, Table


def _recognises(source: Source) -> bool:
    has_rows = re.match(rb"\[\s*\[\s*\d", source.text_head)
    return bool(has_rows) and os.path.getsize(source.text_path) < MAX_LINE


def _open(source: Source) -> Table:
    with open(source.text_path, "rb") as file:
        lines = re.sub(rb"[\s\[]", b"", file.read()).replace(b"],", b"\n").rstrip(b"]")
    copy = source.engine.scratch_copy(io.BytesIO(lines))
    return Delimited(source.engine, source.name, copy, (), ",")


NUMBER_ROWS = Reader("", (), _recognises, _open)
