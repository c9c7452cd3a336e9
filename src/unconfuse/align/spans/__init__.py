"""Judging files of tags or spans: which columns are the truth and the models, and their rows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from unconfuse.align import refuse_outside
from unconfuse.align.aligned_table import plan_of_aligned
from unconfuse.align.spans.files import SpanFile, SpanRows, open_spans
from unconfuse.align.spans.rows import AlignedSpans, align_spans, boundary_key, refuse_no_spans
from unconfuse.align.spans.tags import Spans, Tags, key_of
from unconfuse.errors import InputError, counted, either, listed, option, quoted
from unconfuse.files import headings
from unconfuse.files.database import Engine
from unconfuse.files.export_errors import write_mistakes
from unconfuse.files.formats.conll import Conll
from unconfuse.files.formats.opening import open_table
from unconfuse.files.formats.source import STANDARD_INPUT
from unconfuse.files.options import ReadOptions, to_compare
from unconfuse.files.paths import expand
from unconfuse.files.plan import ReadPlan
from unconfuse.options import SPANS
from unconfuse.output import PathLike
from unconfuse.tally.adding import merge
from unconfuse.tally.arrays import Array, Ints
from unconfuse.tally.saved import is_saved
from unconfuse.tally.span_errors import KINDS, error_kinds
from unconfuse.tally.tally import (
    ACTUAL,
    CLUSTER,
    PREDICTED,
    Key,
    Origin,
    Source,
    group_key,
    is_prediction,
    model_key,
    name_of,
)
from unconfuse.tally.view import View
from unconfuse.tally.viewing import class_indices


def takes(paths: Sequence[PathLike], wanted: ReadOptions) -> bool:
    """Whether these are files of tags or spans, and not results that were saved from them."""
    files = expand(paths)
    saved = [file for file in files if file != STANDARD_INPUT and is_saved(file)]
    if 0 < len(saved) < len(files):
        raise InputError(
            f"{saved[0]} is a saved result, and cannot be read together with files of spans.",
            "Save the result of those files too, and name only the saved results.",
        )
    return not saved


@contextmanager
def read(paths: Sequence[PathLike], wanted: ReadOptions) -> Iterator["SpanReading"]:
    """The aligned spans of some files, which stay open until the block ends."""
    refuse_outside(wanted, SPANS)
    with Engine() as engine:
        yield SpanReading(engine, expand(paths), wanted)


class _SpanColumn(NamedTuple):
    file: SpanFile
    at: int


class _Annotated(NamedTuple):
    """Columns that annotate the same sentences, and their rows."""

    columns: Mapping[str, _SpanColumn]
    aligned: AlignedSpans
    has_tags: bool
    #: For each column, the index in its own file of each sentence, or -1 if the file lacks it.
    orders: Mapping[str, Ints]


class SpanReading:
    """Several files are pooled or, for `compare`, are one model each."""

    def __init__(self, engine: Engine, paths: Sequence[str], wanted: ReadOptions) -> None:
        self._engine, self._wanted = engine, wanted
        truths = expand([wanted.options["truth"]]) if "truth" in wanted.options else []
        if len(truths) > 1:
            raise InputError(
                f"{option('truth')} names {counted(len(truths), 'file')} of spans.",
                "Join them into one file, and do the same with the predictions.",
            )
        self._paths = [*truths, *paths]
        files = [open_spans(open_table(engine, path, wanted), wanted) for path in self._paths]
        self._sentences, self._has_ids = 0, False
        self._parts = list(map(self._aligned, _choose(files, wanted)))
        sources = tuple(
            Source(file.name, file.rows, None if path == STANDARD_INPUT else os.path.abspath(path))
            for file, path in zip(files, self._paths, strict=True)
        )
        tally = merge([part.aligned.rows.compact() for part in self._parts])
        origin = tally.origin._replace(files=sources, numbered=not self._has_ids)
        self.tally = tally._replace(origin=origin)
        refuse_no_spans(self.tally)

    def _aligned(self, columns: Mapping[str, _SpanColumn]) -> _Annotated:
        wanted, truth = self._wanted, columns[ACTUAL].file
        files = list(dict.fromkeys(file for file, _ in columns.values()))
        by_file = _pair_sentences(files)
        orders = {name: by_file[file] for name, (file, _) in columns.items()}
        given = {
            name: _reordered(file.annotation(at), orders[name])
            for name, (file, at) in columns.items()
        }

        def of_sentences(found: Mapping[SpanFile, int | None]) -> Key | None:
            """A column of the first file that has both it and the sentence."""
            values: Array = np.full(len(orders[ACTUAL]), None, object)
            having = [(file, at) for file, at in found.items() if at is not None]
            for file, at in reversed(having):
                key, order = file.of_sentences(at), by_file[file]
                values[order >= 0] = np.array(key.labels, object)[key.codes[order[order >= 0]]]
            return key_of(values, "the sentences") if having else None

        def named(name: str) -> Key:
            found = {f: next(iter(headings.matches(name, f.table.names)), None) for f in files}
            key = of_sentences(found)
            return truth.of_sentences(truth.table.find(name)) if key is None else key

        keys = {group_key(name): named(name) for name in wanted.groups}
        used = [(name, file.table.names[at]) for name, (file, at) in columns.items()]
        used += [(group_key(name), name) for name in wanted.groups]
        documents = {file: file.cluster_column for file in files}
        cluster = named(wanted.clusters) if wanted.clusters else of_sentences(documents)
        size = len(orders[ACTUAL])
        if cluster is None or (len(cluster.labels) == 1 and not wanted.clusters):
            numbers = range(self._sentences + 1, self._sentences + size + 1)
            cluster = Key(numbers, np.arange(size))
        else:
            names = [file.table.names[at] for file, at in documents.items() if at is not None]
            used.append((CLUSTER, names[0]))
            self._has_ids |= bool(wanted.clusters) or not isinstance(truth.table, Conll)
            if isinstance(truth.table, Conll) and len(self._paths) > len(files):
                # Each CoNLL file numbers its documents from 1.
                cluster = cluster.relabelled([f"{truth.name}:{one}" for one in cluster.labels])
        self._sentences += size

        def title(name: str) -> str:
            file, at = columns[name]
            return f"column {file.table.titles([at])} in {file.name}"

        def where(name: str, sentence: int) -> str:
            file, at = columns[name]
            return f"in column {file.table.titles([at])}, {file.where(int(orders[name][sentence]))}"

        notes = tuple(note for file in files for note in file.table.notes)
        found = not (wanted.actual and wanted.predicted)
        origin = Origin(columns=tuple(used), notes=notes, found=found)
        aligned = align_spans(
            given, keys | {CLUSTER: cluster}, wanted.declared, origin, title, where
        )
        return _Annotated(
            columns, aligned, all(isinstance(one, Tags) for one in given.values()), orders
        )

    def locate(self, error: InputError) -> InputError:
        """An error from viewing, with the first sentence at fault."""
        if error.culprit is None:
            return error
        name, values = error.culprit
        for columns, aligned, _, orders in self._parts:
            if (key := aligned.rows.keys.get(name)) is None:
                continue
            is_bad = np.array([label in values for label in key.labels], bool)[key.codes]
            if is_bad.any():
                side = name if name in columns else ACTUAL
                sentence = int(orders[side][aligned.sentence[is_bad].min()])
                return error.first_at(columns[side].file.where(sentence))
        return error

    def write_errors(self, view: View, path: PathLike) -> None:
        """Writes each wrong span with its sentence, its ends, its text and the kind of error."""
        write_mistakes([self._plan(part, view) for part in self._parts], view, path, self._paths)

    def _plan(self, part: _Annotated, view: View) -> ReadPlan:
        keys, (_, sentence, start, end) = part.aligned.rows.keys, part.aligned
        models = list(filter(is_prediction, keys))
        file, order = part.columns[ACTUAL].file, part.orders[ACTUAL]
        carried: dict[str, Key | Array] = {"sentence": sentence + 1, "start": start, "end": end}
        for name, (own, _) in part.columns.items():
            text = own.text(part.orders[name][sentence], start, end, of_tokens=part.has_tags)
            if text is not None:
                carried["text"] = Key(text, np.arange(len(text)))
                break
        indices = class_indices(view)

        def coded(name: str) -> Array:
            found = map(indices[name].get, keys[name].labels)
            return np.array([-1 if at is None else at for at in found], int)[keys[name].codes]

        for model in models:
            boundary = keys[boundary_key(model)]
            kinds = error_kinds(coded(ACTUAL), coded(model), boundary, view.classes)
            heading = "error" if model == PREDICTED else f"error_{name_of(model)}"
            carried[heading] = Key((*KINDS, None), kinds)
        if file.id_column is not None:
            ids = file.of_sentences(file.id_column)
            codes = np.where(order >= 0, ids.codes[order], len(ids.labels))[sentence]
            carried[file.table.names[file.id_column]] = Key([*ids.labels, None], codes)
        for name, heading in part.aligned.rows.origin.columns:
            if name not in part.columns:
                carried.setdefault(heading, keys[name])
        rows = np.where(order[sentence] >= 0, file.source_rows(order[sentence], start), 0)
        return plan_of_aligned(self._engine, file.name, rows, keys, carried)


def _choose(files: Sequence[SpanFile], wanted: ReadOptions) -> list[dict[str, _SpanColumn]]:
    """The actual column and the models' columns, for each part that is pooled."""
    has_truth = "truth" in wanted.options
    if has_truth:
        actual = _SpanColumn(files[0], _only_column(files[0], wanted.actual, ACTUAL))
        files = files[1:]
        if wanted.purpose != "compare" and len(files) > 1:
            raise InputError(
                f"{listed([file.name for file in files])} are predictions for one truth.",
                "Join them into one file, or judge each as a model with `unconfuse compare`."
                + either(command="", python=" In Python, pass uc.spans a mapping of the models."),
            )
        parts = [(actual, _models_alone(file, wanted, len(files) == 1)) for file in files]
    else:
        parts = [_both_sides(file, wanted) for file in files]
    if wanted.purpose == "compare" and len(files) > 1 and all(len(one) == 1 for _, one in parts):
        from unconfuse.align.join.models import model_names

        names = model_names([file.name for file in files])
        for other, _ in parts[1:]:
            _refuse_other_truth(parts[0][0], other)
        models = {model_key(name): one for name, (_, [one]) in zip(names, parts, strict=True)}
        return [{ACTUAL: parts[0][0], **models}]
    return [
        {ACTUAL: actual}
        | {
            model_key(one.file.table.names[one.at]) if len(some) > 1 else PREDICTED: one
            for one in some
        }
        for actual, some in parts
    ]


def _only_column(file: SpanFile, name: str | None, side: str) -> int:
    """One side's column in a file that need not hold the other side."""
    table, indices = file.table, file.annotating
    if name is not None:
        return table.find(name)
    if isinstance(table, Conll) and not table.has_header:
        return table.width - 1
    rank = headings.actual_rank if side == ACTUAL else headings.predicted_rank
    best = max((rank(table.names[at]) for at in indices), default=0)
    indices = [at for at in indices if rank(table.names[at]) == best]
    if side == ACTUAL and len(indices) > 1:
        indices = [at for at in indices if not headings.predicted_rank(table.names[at])] or indices
    if len(indices) != 1:
        raise InputError(
            f"It is not clear which column of {file.name} holds the {side} spans.",
            f"Name it with {option(side)}. Tags or spans are in {table.titles(file.annotating)}.",
        )
    return indices[0]


def _models_alone(file: SpanFile, wanted: ReadOptions, is_only_file: bool) -> list[_SpanColumn]:
    if wanted.predicted:
        return [_SpanColumn(file, file.table.find(name)) for name in wanted.predicted]
    others = [at for at in file.annotating if headings.actual_rank(file.table.names[at]) < 2]
    if wanted.purpose == "compare" and is_only_file and len(others) > 1:
        return [_SpanColumn(file, at) for at in others]
    return [_SpanColumn(file, _only_column(file, None, PREDICTED))]


def _both_sides(file: SpanFile, wanted: ReadOptions) -> tuple[_SpanColumn, list[_SpanColumn]]:
    table = file.table
    models = [table.find(name) for name in wanted.predicted]
    if len({*file.annotating, *models}) < 2 and not (wanted.actual and models):
        raise InputError(
            f"{file.name} holds only one side's spans.",
            f"Name the file of the actual ones with {option('truth')}.",
        )
    if isinstance(table, Conll) and not (table.has_header or wanted.actual or models):
        # As conlleval has it.
        return _SpanColumn(file, table.width - 2), [_SpanColumn(file, table.width - 1)]
    free = [at for at in file.annotating if at not in models]
    is_clear = wanted.actual is None and len(free) == 1
    actual = free[0] if is_clear else _only_column(file, wanted.actual, ACTUAL)
    if not models:
        models = [at for at in free if at != actual]
        firm = [at for at in models if headings.predicted_rank(table.names[at])]
        models = firm or models
    if len(models) > 1 and wanted.purpose != "compare":
        names = [table.names[at] for at in models]
        raise InputError(
            f"{file.name} holds the spans of several models: {listed(names, 10)}.",
            f"Name one, as with {option('predicted', names[0])}, or compare them"
            + to_compare(wanted, "predicted", names),
        )
    return _SpanColumn(file, actual), [_SpanColumn(file, at) for at in models]


def _refuse_other_truth(first: _SpanColumn, other: _SpanColumn) -> None:
    """Files that each hold the truth beside one model must hold the same truth."""
    if first == other:
        return
    orders = _pair_sentences([first.file, other.file])
    one, two = (_reordered(file.annotation(at), orders[file]) for file, at in (first, other))

    def spelled(given: Tags | Spans) -> list[Array]:
        return [
            np.array(list(map(str, part.labels)), object)[part.codes]
            if isinstance(part, Key)
            else part
            for part in given
        ]

    if type(one) is not type(two) or not all(map(np.array_equal, spelled(one), spelled(two))):
        raise InputError(
            f"{first.file.name} and {other.file.name} differ in their actual spans.",
            f"Compare models on the same sentences, or name the truth with {option('truth')}.",
        )


def _pair_sentences(files: Sequence[SpanFile]) -> dict[SpanFile, Ints]:
    """For each file, the index in it of each sentence: by ids where all have them, else in order.

    A file with a row for each span lacks the sentences that have none, and gives -1 for them.
    """
    truth = files[0]
    by_id = {file: file.id_column for file in files if file.id_column is not None}
    if len(by_id) < len(files) or len(files) == 1:
        for file in files[1:]:
            if isinstance(file, SpanRows) or isinstance(truth, SpanRows) or file.size != truth.size:
                raise InputError(
                    f"{truth.name} has {counted(truth.size, 'sentence')} and {file.name} has "
                    f"{file.size:,}, and no id pairs them.",
                    "Give both files the same sentences in the same order, or name their ids "
                    f"with {option('on')}.",
                )
            _refuse_other_texts(truth, file)
        return dict.fromkeys(files, np.arange(truth.size))
    indices: dict[SpanFile, dict[object, int]] = {}
    for file, at in by_id.items():
        key = file.of_sentences(at)
        ids = [key.labels[code] for code in key.codes.tolist()]
        indices[file] = own = dict(zip(ids, range(file.size), strict=True))
        if len(own) < file.size:
            again = next(index for index, one in enumerate(ids) if own[one] != index)
            raise InputError(
                f"The id {quoted(ids[again])} {file.where(again)} is another sentence's too.",
                "Give each sentence an id of its own.",
            )
    every = list(dict.fromkeys(one for own in indices.values() for one in own))
    for file, own in indices.items():
        if isinstance(file, SpanRows) and not own.keys().isdisjoint(indices[truth]):
            continue
        if absent := [one for one in every if one not in own]:
            raise InputError(
                f"{file.name} has no sentence with the id {listed(absent, 3)}, which another file "
                "has.",
                "Give every file the same sentences. One with no spans has an empty list, or only "
                "the tag O.",
            )
    return {file: np.array([own.get(one, -1) for one in every]) for file, own in indices.items()}


def _refuse_other_texts(truth: SpanFile, file: SpanFile) -> None:
    """Sentences that pair by their order must not be the same texts in another order."""
    indices = [headings.matches("text", one.table.names) for one in (truth, file)]
    if not all(indices):
        return
    keys = [one.of_sentences(at[0]) for one, at in zip((truth, file), indices, strict=True)]
    mine, theirs = (np.array(key.labels, object)[key.codes] for key in keys)
    if (differs := mine != theirs).any():
        at = int(differs.argmax())
        raise InputError(
            f"The text {file.where(at)} is not the one {truth.where(at)}.",
            f"Put the sentences in the same order, or name their ids with {option('on')}.",
        )


def _reordered(given: Tags | Spans, order: Ints) -> Tags | Spans:
    """With sentence `order[i]` as sentence `i`."""
    if isinstance(given, Spans):
        moves = np.empty(len(order), np.int64)
        moves[order[order >= 0]] = (order >= 0).nonzero()[0]
        return given._replace(sentence=moves[given.sentence])
    lengths = given.lengths[order]
    shifts = (given.lengths.cumsum() - given.lengths)[order] - (lengths.cumsum() - lengths)
    return Tags(given.tags.take(np.arange(lengths.sum()) + shifts.repeat(lengths)), lengths)
