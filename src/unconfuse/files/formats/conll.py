"""CoNLL files: a token a line, fields parted by white space, and a blank line after a sentence."""

import re
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from unconfuse.count.engines.sql_expressions import literal
from unconfuse.errors import InputError, counted, option, quoted
from unconfuse.files.formats.source import RawFile, Reader
from unconfuse.files.table import SAMPLE_ROWS, FileTable, column, not_utf8
from unconfuse.tally.arrays import Ints

#: A tag of BIO, IOBES, BILOU or BMES. Both Python and DuckDB read these patterns.
TAG = r"O|[BIESLUM](?:[-_].+)?"
_SETTING = r"^#\s*[\w.]+( id)? = "
_NEW_DOCUMENT = "-DOCSTART-"


def _is_token(fields: list[str]) -> bool:
    return re.fullmatch(TAG, fields[-1]) is not None


def _first_lines(source: RawFile) -> list[list[str]]:
    """The fields of the first lines, without comments, from the header or the first token on."""
    lines: list[list[str]] = []
    for line in source.text_head.splitlines():
        text = line.decode(errors="replace")
        fields = re.findall(r"[^ \t]+", text)
        is_comment = re.match(_SETTING, text) or (text.startswith("#") and not _is_token(fields))
        if not is_comment and fields[:1] != [_NEW_DOCUMENT] and (fields or lines):
            lines.append(fields)
    return lines


class Conll(FileTable):
    """Without a header, the columns are named by their numbers, from 1.

    The column `sentence` is added after them, and so is `document` if the file marks several.
    """

    unit = "line"

    def __init__(self, source: RawFile) -> None:
        super().__init__(source.engine, source.name)
        first = _first_lines(source)[0]
        self.has_header = not _is_token(first)
        wanted = source.wanted
        if not (self.has_header or wanted.options.get("spans") or wanted.actual):
            raise InputError(
                f"{self.name} holds a tag such as B-PER for each token.",
                f"Pass {option('spans', True)} to judge whole entities. To judge each token "
                f"instead, name the columns by their numbers, with {option('actual')} and "
                f"{option('predicted')}.",
            )
        self._table = f"conll_{id(self)}"
        self._load(source)
        ((width, documents),) = self._rows("mode(len(fields)), count(DISTINCT document)")
        #: The number of the file's own columns.
        self.width = width = len(first) if self.has_header else width
        # A token may hold spaces, or be one, so the other fields are counted from the right.
        values = [f"array_to_string(fields[:-{width}], ' ')"]
        values += [f"fields[{at - width}]" for at in range(1, width)]
        short = f"WHERE len(fields) + is_indented::INT < {width} LIMIT 1"
        for number, fields in self._rows("number, fields", short):
            raise InputError(
                f"Line {number:,} of {self.name} has {counted(len(fields), 'field')}, but others "
                f"have {width}: {quoted(' '.join(fields))}.",
                "Give each token a line with all its tags, and leave a blank line after each "
                "sentence.",
            )
        own = first if self.has_header else [str(at + 1) for at in range(width)]
        added = [name for name in ("sentence", "document")[:documents] if name not in own]
        self.names = [*own, *added]
        self.kinds = ["varchar"] * len(self.names)
        values += [f"{name}::VARCHAR" for name in added]
        self._columns = ", ".join(f"{sql} AS {column(at)}" for at, sql in enumerate(values))
        sample = self._rows(self._columns, f"LIMIT {SAMPLE_ROWS + 1}")
        self.sample = [[cell or "" for cell in row] for row in sample[:SAMPLE_ROWS]]
        self.is_whole = len(sample) <= SAMPLE_ROWS

    def _load(self, source: RawFile) -> None:
        file = self.engine.file_literal(source.text_path)
        ending = "chr(10)" if b"\n" in source.head else "chr(13)"
        spaced = "replace(replace(line, chr(9), ' '), chr(13), ' ')"
        is_comment = (
            f"CASE WHEN starts_with(line, '#') THEN regexp_matches(line, {literal(_SETTING)}) "
            f"OR NOT regexp_full_match(fields[-1], {literal(TAG)}) ELSE false END"
        )
        is_marker = f"fields[1] IS NOT DISTINCT FROM {literal(_NEW_DOCUMENT)}"
        # conlleval takes a token -X- for the end of a sentence.
        is_break = f"coalesce(fields[1] IN ({literal(_NEW_DOCUMENT)}, '-X-'), true)"
        sql = f"""CREATE TEMP TABLE {self._table} AS
            WITH whole AS (
                SELECT string_split(ltrim(content, chr(65279)), {ending}) AS lines
                FROM read_text({file})
            ), lines AS (
                SELECT unnest(lines) AS line, generate_subscripts(lines, 1) AS number FROM whole
            ), split AS (
                SELECT *, list_filter(string_split({spaced}, ' '), lambda one: one <> '') AS fields
                FROM lines
            ), marked AS (
                SELECT number, fields, left(line, 1) IN (' ', chr(9)) AS is_indented,
                    {is_break} AS is_break,
                    ({is_marker}) OR starts_with(line, '# newdoc') AS is_document,
                    {is_comment} AS is_comment
                FROM split
            ), counted AS (
                SELECT *, count(nullif(is_break, false)) OVER so_far AS sentence,
                    count(nullif(is_document, false)) OVER so_far AS document
                FROM marked WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
            )
            SELECT number, fields, is_indented, sentence, document
            FROM counted WHERE NOT (is_break OR is_comment) OFFSET {int(self.has_header)}"""
        try:
            self.attempt(partial(self.engine.rows, sql))
        except InputError as error:
            raise (not_utf8(self.name) if "UTF-8" in error.cause else error) from None

    def _rows(self, select: str, rest: str = "") -> list[tuple[Any, ...]]:
        sql = f"SELECT {select} FROM {self._table} {rest}"
        return self.attempt(partial(self.engine.rows, sql))

    def scan(self) -> str:
        return f"(SELECT {self._columns} FROM {self._table})"

    def line_numbers(self) -> Ints:
        """The line of each row, counted from 1."""
        return np.array(self._rows("number"), np.int64).ravel()

    def location(self, row: int) -> str:
        ((number,),) = self._rows("number", f"LIMIT 1 OFFSET {row - 1}")
        return f"in line {number:,} of {self.name}"


def _is_conll(source: RawFile) -> bool:
    """Whether the lines end in tags. Under a header, it also takes blank lines to tell."""
    if not (source.wanted.options.get("spans") or source.has_ending(*CONLL.endings)):
        return False
    lines = _first_lines(source) if source.is_text else []
    if not lines or _is_token(lines[0]):
        return bool(lines)
    body = lines[1:]
    has_breaks = any(fields and not before for before, fields in pairwise(body))
    return has_breaks and len(body[0]) == len(lines[0]) and _is_token(body[0])


CONLL: Reader = Reader("", ("conll",), _is_conll, Conll)
