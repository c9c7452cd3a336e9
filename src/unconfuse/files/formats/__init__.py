"""The file formats that can be read. A new one is a module with a `Reader`, and a line here."""

from collections.abc import Iterator
from importlib import import_module

from unconfuse.files.formats.source import Reader

#: The first reader that recognises a file opens it. Binary formats come before text, which has to
#: be decoded to be recognised. Delimited text comes last, since any text may be that.
READERS = (
    "parquet.PARQUET",
    "numpy_files.NPY",
    "numpy_files.NPZ",
    "archives.COMPRESSED",
    "unread.UNREAD",
    "workbook.WORKBOOK",
    "archives.ZIP",
    "zeek.ZEEK",
    "weka.ARFF",
    "weka.OUTPUT",
    "number_rows.NUMBER_ROWS",
    "json_objects.JSON_OBJECT",
    "tag_lists.TAG_LISTS",
    "records.JSON",
    "conll.CONLL",
    "label_lists.JSON_LIST",
    "label_lists.ONE_LINE",
    "label_lists.ONE_COLUMN",
    "delimited.DELIMITED",
)


def readers() -> Iterator[Reader]:
    """Each in turn. Its module is loaded only once those before it have been tried."""
    for module, _, name in (one.partition(".") for one in READERS):
        yield getattr(import_module(f"{__package__}.{module}"), name)


def titles() -> list[str]:
    """What the formats are called, with the commonest first."""
    return [reader.title for reader in readers() if reader.title][::-1]
