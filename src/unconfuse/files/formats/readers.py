"""The file formats that can be read. A new one is a module with a `Reader`, and a line here."""

from unconfuse.files.formats import (
    archives,
    conll,
    delimited,
    json_objects,
    label_lists,
    number_rows,
    numpy_files,
    records,
    tag_lists,
    unread,
    weka,
    workbook,
    zeek,
)

#: The first reader that recognises a file opens it. Binary formats come before text, which has to
#: be decoded to be recognised. Delimited text comes last, since any text may be that.
READERS = (
    records.PARQUET,
    numpy_files.NPY,
    numpy_files.NPZ,
    archives.COMPRESSED,
    unread.UNREAD,
    workbook.WORKBOOK,
    archives.ZIP,
    zeek.ZEEK,
    weka.ARFF,
    weka.OUTPUT,
    number_rows.NUMBER_ROWS,
    json_objects.JSON_OBJECT,
    tag_lists.TAG_LISTS,
    records.JSON,
    conll.CONLL,
    label_lists.JSON_LIST,
    label_lists.ONE_LINE,
    label_lists.ONE_COLUMN,
    delimited.DELIMITED,
)

TITLES = [reader.title for reader in reversed(READERS) if reader.title]
