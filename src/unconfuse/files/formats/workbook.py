"""Recognising Excel and OpenDocument workbooks. Their library loads only when one is opened."""

from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.table import FileTable

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MANIFESTS = {"[Content_Types].xml", "mimetype"}


def _recognises(source: RawFile) -> bool:
    return source.head.startswith(_OLD_EXCEL) or not _MANIFESTS.isdisjoint(source.zip_members)


def _open(source: RawFile) -> FileTable:
    from unconfuse.files.formats.sheets import open_sheet

    return open_sheet(source)


WORKBOOK = Reader("Excel", ("xlsx", "xlsm", "xlsb", "xls", "ods"), _recognises, _open)
