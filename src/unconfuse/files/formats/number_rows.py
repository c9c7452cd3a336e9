"""Rows of numbers in brackets, as JSON has them, and as NumPy and PyTorch print a matrix."""

import os
import re

from unconfuse.errors import InputError
from unconfuse.files.formats.label_lists import refuse_ellipsis
from unconfuse.files.formats.named_arrays import square_table
from unconfuse.files.formats.several_tables import several_tables
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.headings import is_header
from unconfuse.files.table import MAX_LINE, FileTable

# Only a title, or a call such as `array(`, may come before the brackets in their line.
_START = re.compile(r"^[^\n\r\[{\t|;]{0,200}?(?<!,)\[\s*\[\s*\d", re.MULTILINE)
_END = re.compile(r"\][\s,]*\]")


def _recognises(source: RawFile) -> bool:
    if b"[" not in source.text_head or source.text_head.startswith(b"{") or not source.is_text:
        return False
    head = source.text_head.decode(errors="replace")
    found = _START.search(head)
    if not found or os.path.getsize(source.text_path) >= MAX_LINE:
        return False
    above, named = head[: found.start()], source.wanted.judged_columns()
    is_rows = any(is_header(re.split("[,;|\t]", line), named) for line in above.splitlines())
    # In CSV and JSON, the brackets would lie inside quotes.
    is_quoted = '"' in head[: found.end()]
    return not (is_rows or is_quoted) and not re.match(r"\[\s*\{", above)


def _open(source: RawFile) -> FileTable:
    text = source.text()
    found = _START.search(text)
    assert found is not None
    start = text.index("[", found.start())
    end = _END.search(text, start)
    if end is None:
        raise InputError(
            f"The matrix in {source.name} has no closing brackets.",
            "The file may be cut short: export it again.",
        )
    if re.search(r"\[\s*\[\s*\d", text[end.end() :]):
        raise several_tables(source.name)
    refuse_ellipsis(body := text[start : end.start()], source.name)
    # A row ends at its bracket, since NumPy wraps a long one over several lines.
    return square_table(source, [re.findall(r"[^\s,\[]+", row) for row in body.split("]")])


NUMBER_ROWS = Reader("", (), _recognises, _open)
