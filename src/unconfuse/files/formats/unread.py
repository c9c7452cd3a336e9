"""Formats that are known but not read. Each is refused by name, with a way to convert it."""

import re
from typing import NamedTuple, NoReturn

from unconfuse.errors import InputError
from unconfuse.files.formats.source import RawFile, Reader


class _Format(NamedTuple):
    title: str
    remedy: str
    #: A pattern for its first bytes.
    magic: bytes
    #: The endings that tell it where its first bytes do not.
    endings: tuple[str, ...] = ()


_FROM_R = "Load it in R, and save the table with write.csv."
_FROM_PYTHON = "Load it in Python and pass the data to unconfuse, or save it as CSV or Parquet."
_EXPORT = "Export the table as CSV or Parquet."
_UNPACK = "Unpack it first."
_NO_TABLE = "Pass the predictions or the counts as a CSV file."
_PYTORCH = _Format("a PyTorch file", _FROM_PYTHON, b"(?!)", ("pt", "pth", "ckpt"))
_WORD = _Format("a Word document", _NO_TABLE, b"(?!)")
_FORMATS = (
    _Format("an R workspace (.rda)", _FROM_R, rb"RD[XAB][23]\r?\n", ("rda", "rdata")),
    _Format("an R object (.rds)", _FROM_R, rb"X\n\0\0\0[\2\3]", ("rds",)),
    _PYTORCH,
    _Format(
        "a Python pickle",
        "Loading one can run any code. If you trust it, load it in Python and save it as CSV.",
        rb"\x80[\2-\5]|\((dp|lp)\d\n|ccopy_reg\n",
        ("pkl", "pickle", "joblib"),
    ),
    _Format("a MATLAB file", "Save the table with writetable.", rb"MATLAB \d\.\d MAT-file"),
    _Format("an HDF5 file", _FROM_PYTHON, rb"\x89HDF\r\n"),
    _Format("an Arrow or Feather file", _FROM_PYTHON, rb"(ARROW1\0|FEA1\0)", ("arrow", "feather")),
    _Format("a safetensors file", _FROM_PYTHON, rb'.{4}\0{4}\{"'),
    _Format("an SQLite database", _EXPORT, rb"SQLite format 3\0"),
    _Format("a DuckDB database", _EXPORT, rb".{8}DUCK.\0"),
    _Format("a Stata file", _EXPORT, rb"<stata_dta>", ("dta",)),
    _Format("an SPSS file", _EXPORT, rb"\$FL[23]@"),
    _Format("a SAS file", _EXPORT, rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB"),
    _Format("an Avro file", _EXPORT, rb"Obj\x01"),
    _Format("an ORC file", _EXPORT, rb"ORC[\0-\x08\x0a\x0e-\x1f].{0,200}\0", ("orc",)),
    _Format("a tar archive", _UNPACK, rb".{257}ustar[\0 ]"),
    _Format("a 7-Zip or RAR archive", _UNPACK, rb"7z\xbc\xaf|Rar!\x1a"),
    _Format("a PDF document", _NO_TABLE, rb"%PDF-\d"),
    _Format("an image", _NO_TABLE, rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*"),
    _Format("a web page", _NO_TABLE, rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype html|html)[\s>])"),
    _Format("an XML document", _EXPORT, rb"(\xef\xbb\xbf)?<\?xml "),
    _Format(
        "a pointer to a file in Git LFS",
        "Fetch the file itself with git lfs pull.",
        rb"version https://git-lfs",
    ),
)
_CONTROL_BYTES = re.compile(rb"[\0-\x08\x0e-\x19]")


def _format_of(source: RawFile) -> _Format | None:
    if any(name.endswith("/data.pkl") for name in source.zip_members):
        return _PYTORCH
    if "word/document.xml" in source.zip_members:
        return _WORD
    # Compiling every pattern would slow each run, and a table's text starts with none of them.
    if source.head[:1] not in b"<%(cvRH$\xef \r\n" and not _CONTROL_BYTES.search(
        source.head[:4096]
    ):
        return None
    for one in _FORMATS:
        if re.match(one.magic, source.head, re.DOTALL):
            return one
    is_binary = _CONTROL_BYTES.search(source.head)
    return next((one for one in _FORMATS if is_binary and source.has_ending(*one.endings)), None)


def _refuse(source: RawFile) -> NoReturn:
    found = _format_of(source)
    assert found is not None
    raise InputError(
        f"{source.name} is {found.title}, which unconfuse does not read.", found.remedy
    )


UNREAD = Reader("", (), lambda source: _format_of(source) is not None, _refuse)
