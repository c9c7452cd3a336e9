"""NumPy's .npy and .npz files. Arrays of Python objects are pickles, and are never loaded."""

import io
import math
from collections.abc import Mapping
from typing import IO

import numpy as np

from unconfuse.errors import InputError, listed, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.formats.label_lists import unnamed_column
from unconfuse.files.formats.named_arrays import (
    case_columns,
    classes_beside,
    holds_cases,
    square_table,
    with_a_role,
)
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.options import to_type_one_of
from unconfuse.files.table import SAMPLE_ROWS, FileTable, column, refuse_too_wide
from unconfuse.tally.arrays import Array

#: An archive is unpacked in memory, and a small one may hold a great deal.
MAX_UNPACKED = 2 << 30


class Arrays(FileTable):
    """Arrays of one length as columns, which DuckDB reads from memory."""

    def __init__(self, source: RawFile, columns: Mapping[str, Array]) -> None:
        super().__init__(source.engine, source.name)
        self.names = list(columns)
        self._view = f"arrays_{id(self)}"
        arrays = {column(at): _readable(array) for at, array in enumerate(columns.values())}
        self.engine.connection.register(self._view, arrays)
        types = self.engine.connection.table(self._view).types
        self.kinds = ["varchar" if kind.id == "enum" else kind.id for kind in types]
        self._columns = ", ".join(
            f"{name}::VARCHAR AS {name}" if kind == "varchar" else name
            for name, kind in zip(arrays, self.kinds, strict=True)
        )
        self.take_sample()

    def scan(self) -> str:
        return f"(SELECT {self._columns} FROM {self._view})"


def _readable(array: Array) -> Array:
    """The array in a type and a byte order that DuckDB knows."""
    if array.dtype.kind == "S":
        return np.char.decode(array, "utf-8", "backslashreplace")
    if array.dtype.kind not in "biufU":
        return array.astype(str)
    return np.asarray(array, array.dtype.newbyteorder("="))


def _columns(name: str, array: Array, source: RawFile) -> dict[str, Array]:
    """A vector whole, a table's fields by name, and the columns of a matrix by position."""
    if array.dtype.names:
        parts = (_columns(field, array[field], source) for field in array.dtype.names)
        return {key: values for part in parts for key, values in part.items()}
    if math.prod(array.shape[1:]) == 1:
        return {name: array.reshape(-1)}
    if array.ndim > 2:
        return {}
    refuse_too_wide(source.name, array.shape[1])
    return {f"{name}[{at}]": array[:, at] for at in range(array.shape[1])}


def _table(source: RawFile, arrays: Mapping[str, Array]) -> FileTable:
    columns: dict[str, Array] = {}
    for name, array in arrays.items():
        columns |= _columns(name, array, source)
        refuse_too_wide(source.name, len(columns))
    if not any(map(len, columns.values())):
        return FileTable(source.engine, source.name)
    return Arrays(source, columns)


def _is_square(array: Array) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1] > 1 and array.dtype.kind in "iuf"


def _holds_objects(stream: IO[bytes], size: int) -> bool:
    """Reads an array's header, and checks that the file has all the values that it promises."""
    npy = np.lib.format
    is_short = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(stream)
    if not dtype.hasobject and math.prod(shape) * max(dtype.itemsize, 1) > size - stream.tell():
        raise EOFError
    return dtype.hasobject


def _pickled(what: str) -> InputError:
    return InputError(
        f"{what} holds Python objects. They are stored as a pickle, which is never read, since "
        "reading one can run any code.",
        "Save text as array.astype(str), and numbers as array.astype(float).",
    )


def _not_rows(what: str, array: Array) -> InputError:
    return InputError(
        f"{what} has the shape {array.shape}, which is not a row for each case.",
        "Flatten it, or pass it to uc.confusion_matrix in Python, which takes masks.",
    )


def _open_array(source: RawFile) -> FileTable:
    with open(source.path, "rb") as file:
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        if _holds_objects(file, size):
            raise _pickled(source.name)
    return _lone_array(source, np.load(source.path, mmap_mode="r", allow_pickle=False))


def _lone_array(source: RawFile, array: Array) -> FileTable:
    if _is_square(array):
        return square_table(source, array.tolist())
    if array.ndim not in (1, 2):
        raise _not_rows(f"The array in {source.name}", array)
    if 1 in array.shape and not array.dtype.names:
        array = array.reshape(-1)
    if array.ndim == 2 or array.dtype.names:
        return _table(source, {"score" if array.dtype.kind == "f" else "column": array})
    first = _readable(array[:SAMPLE_ROWS]).astype(str).tolist()
    return _table(source, {unnamed_column(first): array})


def _unpacked(source: RawFile) -> dict[str, Array]:
    """The arrays of an archive, without lone values, and without pickles that have no role."""
    import zipfile

    arrays, pickled = {}, []
    with zipfile.ZipFile(source.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(
                f"{source.name} unpacks to more than {MAX_UNPACKED >> 30} GB, the limit.",
                "Save only the arrays that are judged, or save them as Parquet.",
            )
        refuse_too_wide(source.name, len(source.zip_members))
        for member in source.zip_members:
            name = member.removesuffix(".npy")
            with archive.open(member) as stream:
                if _holds_objects(stream, archive.getinfo(member).file_size):
                    pickled.append(name)
                    continue
                stream.seek(0)
                arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
    judged = with_a_role([*arrays, *pickled], source.wanted)
    if needed := [name for name in pickled if name in judged or len(judged) < 2]:
        raise _pickled(f"The array {quoted(needed[0])} in {source.name}")
    if deep := [name for name in judged if not _columns(name, arrays[name], source)]:
        raise _not_rows(f"The array {quoted(deep[0])} in {source.name}", arrays[deep[0]])
    for name in judged:
        if headings.actual_rank(name) and math.prod(arrays[name].shape[1:]) > 1:
            raise InputError(
                f"The array {quoted(name)} in {source.name} has several values for each case.",
                "If it is one-hot, save array.argmax(axis=1). Pass sets of labels to uc.multilabel "
                "in Python.",
            )
    return {name: array for name, array in arrays.items() if array.ndim}


def _open_archive(source: RawFile) -> FileTable:
    arrays = _unpacked(source)
    if list(arrays) == ["arr_0"]:
        return _lone_array(source, arrays["arr_0"])
    squares = [name for name, array in arrays.items() if _is_square(array)]
    if (chosen := source.wanted.options.get("records")) in squares:
        squares = [chosen]
    elif not squares or holds_cases(list(arrays), source.wanted):
        names = case_columns({name: len(array) for name, array in arrays.items()}, source)
        return _table(source, {name: arrays[name] for name in names})
    if len(squares) > 1:
        raise InputError(
            f"{source.name} holds several matrices: {listed(squares)}.",
            f"Name one with {option_name('records')}"
            + to_type_one_of(source.wanted, [{"records": name} for name in squares[:3]]),
        )
    square = arrays[squares[0]]
    lists = {name: _readable(one).tolist() for name, one in arrays.items() if one.ndim == 1}
    return square_table(source, square.tolist(), classes_beside(len(square), lists, source))


def _is_archive(source: RawFile) -> bool:
    return bool(source.zip_members) and all(name.endswith(".npy") for name in source.zip_members)


# A lone array in a folder of results is seldom predictions, so it has to be named.
NPY = Reader("", (), lambda source: source.head.startswith(b"\x93NUMPY"), _open_array)
NPZ = Reader("NumPy", ("npz",), _is_archive, _open_archive)
