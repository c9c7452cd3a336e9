"""One file of tags or spans, as sentences: which rows make each, and which columns annotate them.

A row is a token, as in a CoNLL file; a whole sentence, with lists; or one span, with its offsets.
"""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from unconfuse.align.spans.tags import (
    SPAN_FIELDS,
    Spans,
    Tags,
    annotation,
    is_span,
    is_tag,
    key_of,
    sentence_starts,
)
from unconfuse.errors import InputError, listed, option
from unconfuse.files import headings
from unconfuse.files.columns.candidates import LISTS
from unconfuse.files.formats.conll import Conll
from unconfuse.files.options import ReadOptions, to_type_one_of
from unconfuse.files.table import FileTable, column
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.labels import Text
from unconfuse.tally.tally import Key

_SENTENCE = ("sentence", "sent", "utterance", "tweet")
_DOCUMENT = ("document", "doc", "article")
_NUMBERED = {"id", "idx", "index", "no", "num", "number", "#"}
_WORDS = ("tokens", "words", "token", "word", "form", "text", "sentence")
#: One item of a list that is written as text, as pandas does, or with spaces between the items.
_ITEM = re.compile(r"""[^\s,'"\[\]]+""")
_FIRST_ROWS = 200


def _is_mostly(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


class SpanFile:
    """Subclasses set `first_rows`, and say what a column holds for each sentence."""

    #: The index of each sentence's first row.
    first_rows: Ints
    #: The file's number of rows.
    rows: int

    def __init__(self, table: FileTable, wanted: ReadOptions, annotating: list[int]) -> None:
        self.table, self.wanted, self.name = table, wanted, table.name
        #: The columns that hold tags or spans.
        self.annotating = annotating
        self._keys: dict[int, Key] = {}

    @property
    def size(self) -> int:
        """The number of sentences."""
        return len(self.first_rows)

    def annotation(self, at: int) -> Tags | Spans:
        """The tags or spans in a column."""
        raise NotImplementedError

    def text(self, sentence: Ints, start: Ints, end: Ints, *, of_tokens: bool) -> list[str] | None:
        """What some spans say, if the file holds it."""
        return None

    def source_rows(self, sentence: Ints, start: Ints) -> Ints:
        """The row, counted from 1, at which to look for each of some spans."""
        return self.first_rows[sentence] + 1

    def named(self, *kinds: str) -> int | None:
        """The column that numbers sentences or documents, by its name."""
        # `sentence_id` comes before `sentence`, which may be the text.
        each = [set(headings.words(name)) for name in self.table.names]
        for at in sorted(range(len(each)), key=lambda at: each[at].isdisjoint(_NUMBERED)):
            said = each[at] - _NUMBERED
            if len(said) == 1 and said <= set(kinds) and self._is_plain(at):
                return at
        return None

    @cached_property
    def cluster_column(self) -> int | None:
        """The column of the documents, if there is one."""
        clusters = self.wanted.clusters
        return self.named(*_DOCUMENT) if clusters is None else self.table.find(clusters)

    @cached_property
    def id_column(self) -> int | None:
        """The column by which the sentences pair with those of another file, if there is one."""
        on = self.wanted.options.get("on")
        return None if on is None else self.table.find(on)

    def of_sentences(self, at: int) -> Key:
        """A column's value in each sentence."""
        return self._key(at).take(self.first_rows)

    def where(self, sentence: int) -> str:
        """Where a sentence is, for a message."""
        location = self.table.location(int(self.first_rows[sentence]) + 1)
        return f"in sentence {sentence + 1:,} ({location.removeprefix('in ')})"

    def _is_plain(self, at: int) -> bool:
        return at not in self.annotating and self.table.kinds[at] not in LISTS

    def _texts(self, at: int) -> Array:
        table = self.table
        text = f"coalesce({table.label(at)}, '') AS text"
        found: Array = table.attempt(
            lambda: table.engine.connection.sql(f"SELECT {text} FROM {table.sql()}").fetchnumpy()
        )["text"]
        return found

    def _key(self, at: int) -> Key:
        if at not in self._keys:
            key = key_of(self._texts(at), f"column {self.table.titles([at])} in {self.name}")
            self._keys[at] = key.relabelled([Text(str(label).strip()) for label in key.labels])
        return self._keys[at]

    def _words_columns(self) -> list[int]:
        found = (headings.matches(name, self.table.names) for name in _WORDS)
        return [at for some in found for at in some if at not in self.annotating]


class TokenRows(SpanFile):
    """A row for each token. A sentence ends where its id or its document changes."""

    def __init__(self, table: FileTable, wanted: ReadOptions, annotating: list[int]) -> None:
        super().__init__(table, wanted, annotating)
        self._sentences = self.named(*_SENTENCE)
        ids = [self.cluster_column, self._sentences, self.id_column]
        if ids == [None] * len(ids):
            others = [name for at, name in enumerate(table.names) if self._is_plain(at)]
            likely = [{"clusters": name} for name in others if headings.is_index(name) and name]
            raise InputError(
                f"{self.name} has a tag in each row, and no column says where a sentence ends.",
                f"Name the column of sentence ids{to_type_one_of(wanted, likely[:3])}"
                if likely
                else f"Name the column of sentence ids with {option('clusters')}. "
                + table.listing(),
            )
        indices = list(dict.fromkeys(at for at in ids if at is not None))
        for at in indices:
            self._keys[at] = _filled_down(self._key(at))
        keys = [self._key(at) for at in indices]
        groups = [
            self._key(at) for name in wanted.groups for at in headings.matches(name, table.names)
        ]
        self.rows = len(keys[0].codes)
        self.first_rows = sentence_starts(keys, groups, lambda row: table.location(row + 1))

    def annotation(self, at: int) -> Tags:
        return Tags(self._key(at), np.diff(self.first_rows, append=self.rows))

    def source_rows(self, sentence: Ints, start: Ints) -> Ints:
        rows = self.first_rows[sentence] + start
        return self.table.line_numbers()[rows] if isinstance(self.table, Conll) else rows + 1

    def text(self, sentence: Ints, start: Ints, end: Ints, *, of_tokens: bool) -> list[str] | None:
        indices = [0] if isinstance(self.table, Conll) else self._words_columns()
        if not indices or indices[0] in (self._sentences, *self.annotating):
            return None
        words, first = self._texts(indices[0]), self.first_rows[sentence]
        return [" ".join(words[a:b]) for a, b in zip(first + start, first + end, strict=True)]


def _filled_down(key: Key) -> Key:
    """Some tables write a sentence's id beside its first token alone."""
    if "" not in key.labels:
        return key
    is_written = key.codes != key.labels.index("")
    return key.take(np.maximum.accumulate(np.arange(len(is_written)) * is_written))


class SentenceRows(SpanFile):
    """A row for each sentence, whose cells are lists."""

    def __init__(self, table: FileTable, wanted: ReadOptions, annotating: list[int]) -> None:
        super().__init__(table, wanted, annotating)
        ((self.rows,),) = table.query("count(*)")
        self.first_rows = np.arange(self.rows)

    @cached_property
    def id_column(self) -> int | None:
        if "on" in self.wanted.options:
            return super().id_column
        return next(iter(headings.matches("id", self.table.names)), None)

    def where(self, sentence: int) -> str:
        return self.table.location(sentence + 1)

    def annotation(self, at: int) -> Tags | Spans:
        return annotation(_lists(self.table, at), self.where)

    def text(self, sentence: Ints, start: Ints, end: Ints, *, of_tokens: bool) -> list[str] | None:
        spans = list(zip(sentence.tolist(), start.tolist(), end.tolist(), strict=True))
        lists = [at for at in self._words_columns() if self.table.kinds[at] in LISTS]
        plain = [at for at in self._words_columns() if at not in lists]
        if of_tokens and lists:
            words = [row or [] for (row,) in self.table.query(f"{column(lists[0])}::VARCHAR[]")]
            return [" ".join(filter(None, words[at][a:b])) for at, a, b in spans]
        # Beside both tokens and a text, offsets could count either.
        if of_tokens or lists or not plain:
            return None
        texts = [text or "" for (text,) in self.table.query(f"{column(plain[0])}::VARCHAR")]
        return [texts[at][a:b] for at, a, b in spans]


def _lists(table: FileTable, at: int, first: int = 0) -> list[Any]:
    """A column's cells as Python lists, whether they are lists or only written as such."""
    cells = [cell for (cell,) in table.query(column(at), first=first)]
    if table.kinds[at] not in LISTS:
        return [_written_list(cell) if isinstance(cell, str) else cell for cell in cells]
    item = next((cell[0] for cell in cells if cell), None)
    if not (isinstance(item, str) and item.startswith(("[", "{"))):
        return cells
    # The reader of JSON leaves each item of a list as text.
    return [
        cell and _written_list(f"[{','.join(one or 'null' for one in cell)}]") for cell in cells
    ]


def _written_list(text: str) -> Any:
    if not re.match(r"\s*\[\s*[\[({]", text):
        return _ITEM.findall(text)
    from ast import literal_eval

    for parse in (json.loads, literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return text


class SpanRows(SpanFile):
    """A row for each span, with its document's id, its start, its end and its label."""

    def __init__(self, table: FileTable, wanted: ReadOptions, fields: list[int]) -> None:
        super().__init__(table, wanted, fields[2:])
        self._fields = fields
        if self.id_column is None:
            raise InputError(
                f"{self.name} has a span in each row, and no column says which text it is in.",
                f"Name that column with {option('on')}. {table.listing()}",
            )
        ids = self._key(self.id_column)
        self.rows = len(ids.codes)
        _, self.first_rows, self._sentence = np.unique(ids.codes, True, True)

    @cached_property
    def id_column(self) -> int | None:
        found = super().id_column, self.named(*_SENTENCE), self.cluster_column
        return next((at for at in found if at is not None), None)

    def annotation(self, at: int) -> Tags | Spans:
        table = self.table
        ends = ", ".join(table.count(one) for one in self._fields[:2])
        rows = table.query(f"{ends}, trim({table.label(at)})")
        spans = annotation([[row] for row in rows], lambda row: table.location(row + 1))
        assert isinstance(spans, Spans)
        return spans._replace(sentence=self._sentence)


def open_spans(table: FileTable, wanted: ReadOptions) -> SpanFile:
    """The sentences of a table, by what its first rows hold."""
    if table.names:
        table.check_sample()
    if not (table.names and table.sample):
        raise InputError(f"{table.name} has no rows.", "Check the export.")
    ids = {str(old) for old, new in wanted.declared.relabel if is_tag(new)}
    ids |= set(map(str, wanted.declared.ignore))

    def are_tags(values: Sequence[Any]) -> bool:
        return _is_mostly([is_tag(one) or str(one) in ids for one in values])

    indices = range(len(table.names))
    fields = [
        next((at for name in names for at in headings.matches(name, table.names)), None)
        for names in SPAN_FIELDS
    ]
    single = [at for at in indices if table.kinds[at] not in LISTS and are_tags(table.values(at))]
    if isinstance(table, Conll):
        return TokenRows(table, wanted, [at for at in single if at < table.width])
    lists = []
    for at in indices:
        if table.kinds[at] in LISTS:
            cells = _lists(table, at, _FIRST_ROWS)
        else:
            cells = list(map(_written_list, table.values(at)[:_FIRST_ROWS]))
            if at in single or not cells or not all(isinstance(one, list) for one in cells):
                continue
        items = [item for cell in cells if isinstance(cell, list | tuple) for item in cell]
        if not items or are_tags(items) or (is_span(items[0]) and len(items[0]) > 2):
            lists.append(at)
    if lists and (not single or any(table.kinds[at] in LISTS for at in lists)):
        return SentenceRows(table, wanted, lists)
    if single:
        return TokenRows(table, wanted, single)
    if None not in fields:
        return SpanRows(table, wanted, [at for at in fields if at is not None])
    raise InputError(
        f"No column of {table.name} holds tags such as B-PER, or (start, end, label) spans.",
        f"Its columns are {listed(table.names, 20)}. If the tags are ids, turn them into tags "
        f"with {option('relabel')}.",
    )
