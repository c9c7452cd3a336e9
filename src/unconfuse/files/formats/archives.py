"""Compressed files, and zip archives of one file: each is unpacked for another reader."""

import importlib
import re
import sys

from unconfuse.errors import InputError, listed
from unconfuse.files.formats.source import RawFile, Reader

#: What may follow the ending of a data file in a folder.
ENDINGS = ("gz", "bz2", "xz", "zst", "zip")

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# By the first bytes of each format, the module that opens it.
_MODULES = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY|\x17rE)": "bz2",
    rb"\xfd7zXZ": "lzma",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _ZSTD,
}


def _module_for(source: RawFile) -> str:
    return next((name for magic, name in _MODULES.items() if re.match(magic, source.head)), "")


def _decompress(source: RawFile) -> RawFile:
    with importlib.import_module(_module_for(source)).open(source.path) as stream:
        return source.with_contents(stream)


def _unzip(source: RawFile) -> RawFile:
    import zipfile

    members = source.zip_members
    if len(members) > 1:
        raise InputError(f"{source.name} is an archive of {listed(members)}.", "Unpack it first.")
    with zipfile.ZipFile(source.path) as archive, archive.open(members[0]) as stream:
        return source.with_contents(stream)


COMPRESSED = Reader("", (), lambda source: bool(_module_for(source)), _decompress)
ZIP = Reader("", (), lambda source: bool(source.zip_members), _unzip)
