"""From a path to a table: unpack it, decode it, and tell its format by what it holds."""

import importlib
import io
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from unconfuse.counting.sql import literal
from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.files.delimited import Delimited
from unconfuse.files.engine import Engine
from unconfuse.files.paths import STANDARD_INPUT, unreadable
from unconfuse.files.records import Json, Parquet
from unconfuse.files.table import MAX_LINE, Table
from unconfuse.files.wanted import Wanted

_PACKERS = {rb"\x1f\x8b": "gzip", rb"BZh\d(1AY|\x17rE)": "bz2", rb"\xfd7zXZ": "lzma"}
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_JSON = re.compile(rb'\{\s*["}]|\[\s*[\[{\]]')
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.\w{2,3})?$", re.IGNORECASE)
_HEAD = 1 << 16


def open_table(engine: Engine, path: str, wanted: Wanted) -> Table:
    name = "standard input" if path == STANDARD_INPUT else path
    try:
        if path == STANDARD_INPUT:
            path = _spooled(engine, _standard_input())
        elif not os.path.isfile(path):
            # A pipe can be read only once.
            with open(path, "rb") as pipe:
                path = _spooled(engine, pipe)
        with _as_damage(name):
            path, is_workbook = _unpacked(engine, path, name)
            if is_workbook:
                from unconfuse.files.workbook import open_sheet

                return open_sheet(engine, name, path, wanted.sheet, wanted.judged_columns())
        if _head(path).startswith(b"PAR1"):
            return Parquet(engine, name, path)
        return _open_text(engine, name, _as_utf8(engine, path, name, wanted.encoding), wanted)
    except OSError as error:
        raise unreadable(name, error) from None


def _open_text(engine: Engine, name: str, path: str, wanted: Wanted) -> Table:
    head = _head(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.count(b"\0") > len(head) // 8 or b"\0" in head.partition(b"\n")[0][:200]:
        raise InputError(
            f"{name} is not CSV, TSV, JSON, Parquet or an Excel workbook.",
            f"Save it as one of those, or name its encoding with {option('encoding')}.",
        )
    if re.match(rb"\[\s*\[\s*\d", head) and os.path.getsize(path) < MAX_LINE:
        # Rows of numbers, as NumPy's `tolist` gives them, are a CSV file but for the brackets.
        with open(path, "rb") as file:
            lines = re.sub(rb"[\s\[]", b"", file.read()).replace(b"],", b"\n").rstrip(b"]")
        return Delimited(engine, name, _spooled(engine, io.BytesIO(lines)), (), ",")
    if head and (_JSON.match(head) or (_JSON_NAME.search(name) and b'":' in head)):
        if _head(path).startswith(b"\xef\xbb\xbf"):
            with open(path, "rb") as marked:
                marked.seek(3)
                path = _spooled(engine, marked)
        return Json(engine, name, path, head)
    return Delimited(engine, name, path, wanted.judged_columns())


def _standard_input() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("'-' reads standard input, but nothing is piped in.", "Name a file.")
    return getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_HEAD)


def _spooled(engine: Engine, stream: Any) -> str:
    copy = engine.scratch_file()
    with open(copy, "wb") as file:
        shutil.copyfileobj(stream, file, 1 << 20)
    return copy


@contextmanager
def _as_damage(name: str) -> Iterator[None]:
    """Each unpacking library has errors of its own, with no base class in common."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        reason = str(error).split("\n")[0][:200].rstrip(".") or "it ends too soon"
        raise InputError(
            f"Cannot unpack {name}: {reason}.",
            "The file may be damaged or cut short: export it again.",
        ) from None


def _unpacked(engine: Engine, path: str, name: str) -> tuple[str, bool]:
    """A plain file with the same contents, and whether it is a workbook."""
    head = _head(path)
    for magic, module in _PACKERS.items():
        if re.match(magic, head):
            with importlib.import_module(module).open(path) as packed:
                return _spooled(engine, packed), False
    if head.startswith(_ZSTD):
        return _from_zstd(engine, path), False
    if not head.startswith(_ZIP):
        return path, head.startswith(_OLD_EXCEL)
    import zipfile

    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.namelist() if not re.search("^__MACOSX/|/$", part)]
        if not _WORKBOOK_PARTS.isdisjoint(parts):
            return path, True
        if len(parts) != 1:
            raise InputError(f"{name} is an archive of {listed(parts)}.", "Unpack it first.")
        with archive.open(parts[0]) as packed:
            return _spooled(engine, packed), False


def _from_zstd(engine: Engine, path: str) -> str:
    """Python has no reader for Zstandard before 3.14, so DuckDB copies the lines."""
    copy, whole_lines = engine.scratch_file(), "delim = '\x01', quote = '', header = false"
    sql = (
        f"COPY (FROM read_csv({engine.file_literal(path)}, {whole_lines}, compression = 'zstd', "
        "columns = {line: 'VARCHAR'}, auto_detect = false, hive_partitioning = false, "
        f"max_line_size = {MAX_LINE}, buffer_size = {2 * MAX_LINE})) "
        f"TO {literal(copy)} (FORMAT csv, {whole_lines.replace(' =', '')})"
    )
    engine.run(lambda: engine.rows(sql))
    return copy


def _as_utf8(engine: Engine, path: str, name: str, encoding: str | None) -> str:
    # Despite its module, this only tells UTF-8 from the UTF-16 that Windows tools write.
    encoding = encoding or json.detect_encoding(_head(path))
    if re.fullmatch("utf[-_]?8([-_]sig)?", encoding, re.IGNORECASE):
        return path
    copy = engine.scratch_file()
    try:
        with (
            open(path, encoding=encoding, newline="") as source,
            open(copy, "w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target, 1 << 20)
    except LookupError:
        raise InputError(
            f"There is no text encoding called {quoted(encoding)}.",
            "Common ones are utf-8, utf-16, cp1252, latin-1, shift_jis and gb18030.",
        ) from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text.", f"Name its encoding with {option('encoding')}."
        ) from None
    return copy
