"""Weka's files: the matrix in its printed output, and ARFF, in which OpenML keeps predictions."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from unconfuse.errors import InputError, counted, quoted
from unconfuse.files.formats.csv_records import read_lines
from unconfuse.files.formats.delimited import Delimited
from unconfuse.files.formats.named_arrays import square_table
from unconfuse.files.formats.several_tables import several_tables
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.table import MAX_LINE, FileTable, refuse_too_wide

_MATRIX_HEADER = r"(?m)^[ \t]*([a-z]+[a-z \t]*)<--\s+classified as\s*$"
_MATRIX_ROW = r"([\d.\s]+)\|\s*[a-z]+\s+=\s(.+)"
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)"
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def _is_output(source: RawFile) -> bool:
    head = source.text_head
    may_be = b"classified as" in head or head.startswith((b"=== ", b"Options: "))
    if not (may_be and source.is_text) or os.path.getsize(source.text_path) > MAX_LINE:
        return False
    return bool(re.search(_MATRIX_HEADER, source.text()))


def _open_output(source: RawFile) -> FileTable:
    text = source.text()
    above, *parts = re.split(_MATRIX_HEADER, text)
    matrices = list(zip([above, *parts[1::2]], parts[::2], parts[1::2], strict=False))
    # From the command line, Weka prints the matrix of its training data before the one that counts.
    tested = [one for one in matrices if "=== Error on training data" not in one[0]] or matrices
    if len(tested) > 1:
        raise several_tables(source.name)
    ((_, letters, below),) = tested
    lines = (re.fullmatch(_MATRIX_ROW, line) for line in below.split("\n"))
    rows = [(found[2].strip(), found[1].split()) for found in lines if found]
    size = len(letters.split())
    if len(rows) != size or any(len(counts) != size for _, counts in rows):
        raise InputError(
            f"The matrix in {source.name} does not have {size:,} rows of {size:,} counts each.",
            "The file may be cut short: save Weka's output again.",
        )
    labels = [label for label, _ in rows]
    table = square_table(source, [counts for _, counts in rows], labels, corner="actual")
    if len(matrices) > 1:
        table.notes += (f"Passed over the matrix of the training data in {source.name}.",)
    return table


class _Attribute(NamedTuple):
    name: str
    #: What a sparse row means by leaving it out: 0, or the first of its listed values.
    usual: str


def _is_arff(source: RawFile) -> bool:
    if not source.text_head.startswith((b"@", b"%")):
        return False
    # Data sets may open with pages of comments.
    lines = (line.strip() for line in read_lines(source.text_path, source.name))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
    return "" if value == "?" else value


def _split(line: str) -> list[str]:
    """The values of a line, still in their quotes, without the comment that may end it."""
    if "'" not in line and '"' not in line:
        line = re.sub(r"\s%.*", "", line) if "%" in line else line
        return [value.strip() for value in line.split("," if "," in line else "\t")]
    values = [""]
    for token in re.findall(rf"{_QUOTED}|\s%.*|[^,\s'\"]+|.", line):
        if token == ",":
            values.append("")
        elif not (token[0].isspace() and token[1:2] == "%"):
            values[-1] += token
    return [value.strip() for value in values]


def _attribute(line: str) -> _Attribute | None:
    if not (found := re.match(_ATTRIBUTE, line)):
        return None
    listed = found[2].strip()
    usual = _unquoted(_split(listed[1:].rstrip("}"))[0]) if listed.startswith("{") else "0"
    return _Attribute(_unquoted(found[1]), usual)


def _values(line: str, attributes: list[_Attribute]) -> list[str]:
    if not line.startswith("{"):
        return list(map(_unquoted, _split(line)))
    values = [attribute.usual for attribute in attributes]
    for pair in filter(None, _split(line[1:].removesuffix("}"))):
        found = re.fullmatch(r"(\d{1,9})\s+(.*)", pair)
        if not (found and line.endswith("}") and int(found[1]) < len(values)) or pair[-1] == "}":
            return []
        values[int(found[1])] = _unquoted(found[2])
    return values


def _rows(source: RawFile) -> Iterator[list[str]]:
    """A row for each line, so that messages give the file's own line numbers."""
    attributes: list[_Attribute] = []
    has_data = False
    for number, line in enumerate(map(str.strip, read_lines(source.text_path, source.name)), 1):
        if not line or line.startswith("%"):
            yield []
        elif has_data:
            if len(values := _values(line, attributes)) != len(attributes):
                raise InputError(
                    f"Line {number:,} of {source.name} does not give one value for each of its "
                    f"{counted(len(attributes), 'attribute')}: {quoted(line)}.",
                    "Complete or remove that line. A row's weight must be an attribute of its own.",
                )
            yield values
        elif has_data := line.lower().startswith("@data"):
            yield [attribute.name for attribute in attributes]
        else:
            attributes += filter(None, [_attribute(line)])
            refuse_too_wide(source.name, len(attributes))
            yield []
    if not has_data:
        raise InputError(
            f"{source.name} is an ARFF file with no @data line.",
            "The file may be cut short: export it again.",
        )


def _open_arff(source: RawFile) -> FileTable:
    copy = source.engine.scratch_csv(_rows(source))
    return Delimited(source.engine, source.name, copy, (), ",", starts_with_header=True)


OUTPUT = Reader("", (), _is_output, _open_output)
ARFF = Reader("ARFF", ("arff",), _is_arff, _open_arff)
