"""The file formats that can be read. A new one is a module with a `Reader`, and a line here."""

from unconfuse.files.formats import (
    archives,
    conll,
    delimited,
    label_lists,
    number_rows,
    numpy_files,
    records,
    workbook,
)

#: The first reader that recognises a file opens it. Binary formats come before text, which has to
#: be decoded to be recognised. Delimited text comes last, since any text may be that.
READERS = (
    records.PARQUET,
    workbook.WORKBOOK,
    numpy_files.NPY,
    numpy_files.NPZ,
    archives.ZIP,
    archives.COMPRESSED,
    number_rows.NUMBER_ROWS,
    records.JSON,
    conll.CONLL,
    label_lists.JSON_LIST,
    label_lists.ONE_LINE,
    label_lists.ONE_COLUMN,
    delimited.DELIMITED,
)

TITLES = [reader.title for reader in reversed(READERS) if reader.title]
