"""Reading files of predictions or counts into one tally.

    with read_files(paths, wanted) as reading:
        tally = reading.tally

Opening finds each file's columns; rows are counted when `tally` is first asked for. Where
`is_multilabel` is true there is no tally: `multilabel` counts from `plans` instead, each of which
has a table and the index of each chosen column, and `origin` then describes the files.
"""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from unconfuse.count.engines.sql_expressions import one_of
from unconfuse.count.multilabel.written_lists import are_lists
from unconfuse.errors import InputError, listed, option, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.columns.candidates import LISTS, Candidates, Columns
from unconfuse.files.columns.choose import choose
from unconfuse.files.columns.detect_actual import find_actual
from unconfuse.files.columns.detect_count import with_count
from unconfuse.files.columns.detect_score import with_unasked_score, with_usual_cut
from unconfuse.files.database import Engine
from unconfuse.files.formats.opening import open_table
from unconfuse.files.formats.source import STANDARD_INPUT
from unconfuse.files.headings import added_columns, rows_held
from unconfuse.files.options import ReadOptions
from unconfuse.files.paths import expand, partitions
from unconfuse.files.plan import ReadPlan
from unconfuse.files.stack import Stack, stacks_of
from unconfuse.files.table import FileTable
from unconfuse.files.tables.squares import find_square
from unconfuse.output import PathLike
from unconfuse.tally.adding import merge
from unconfuse.tally.tally import ACTUAL, PREDICTED, LeftOut, Origin, Source, Tally, is_prediction
from unconfuse.tally.view import View

if TYPE_CHECKING:
    from unconfuse.files.export_errors import SliceRules

__all__ = ["Reading", "expand", "read_files"]

_MOST_SOUGHT = 1000
_COCO_DETECTION = {"image_id", "category_id", "bbox", "score"}


#: The column that holds the name of each row's file, where the user groups by it.
SOURCE_FILE = "source_file"

ReadFiles = Callable[[Engine, Sequence[str], ReadOptions, bool], "Reading"]


def read_files(
    paths: Sequence[PathLike],
    wanted: ReadOptions,
    *,
    pooled: bool = False,
    reader: ReadFiles | None = None,
) -> "Reading":
    """`pooled`: the rows will be added to others. `reader` makes another kind of `Reading`."""
    if wanted.rows not in (None, ACTUAL, PREDICTED):
        raise InputError(
            f"rows={quoted(wanted.rows)} is not understood.", "Use 'actual' or 'predicted'."
        )
    files, engine = expand(paths), Engine()
    try:
        return (reader or Reading)(engine, files, wanted, pooled or len(files) > 1)
    except BaseException:
        engine.close()
        raise


class Reading:
    """Open files, and the columns chosen in them. `opened` has any tables that are open already."""

    def __init__(
        self,
        engine: Engine,
        files: Sequence[str],
        wanted: ReadOptions,
        pooled: bool,
        opened: Mapping[str, FileTable] = {},
    ) -> None:
        self._opened = opened
        self._pooled = pooled
        self._engine = engine
        self.wanted = wanted
        self._files = files
        #: The files that have a row for each case, or for each pair of labels.
        self.plans: list[ReadPlan] = []
        #: The names of the first file's columns that may be a score.
        self._scores: list[str] = []
        self._counted: dict[str, Tally] = {}
        self._tables: list[FileTable] = []
        #: Each model's own reading, where the models have different rows. There is then no tally.
        self.samples: dict[str, Reading] = {}
        #: The rows that left before they were counted.
        self.left_out = LeftOut()
        self._find_plans()

    def _find_plans(self) -> None:
        wanted = self.wanted
        with self._engine.progress("Reading"):
            tables = [table for file in self._files if (table := self._open(file))]
            for stack in stacks_of(tables):
                self._choose(stack, wanted)
        order = {id(table): at for at, table in enumerate(tables)}
        self.plans.sort(key=lambda plan: order[id(plan.table)])
        if not (self.plans or self._counted):
            names = [table.name for table in self._tables]
            what = f"{names[0]} has" if len(names) == 1 else f"{listed(names)} have"
            raise InputError(f"{what} no rows.", "Check the export.")
        named = [wanted.counts, *wanted.predicted, *wanted.scores]
        if not self.plans and (any(named) or wanted.label_separator):
            raise InputError(
                f"{next(iter(self._counted))} is a table of counts, so it has no columns to name.",
                "Leave those options out.",
            )
        if self._counted and self.is_multilabel:
            raise InputError(
                f"{next(iter(self._counted))} is a table of counts, not of sets of labels.",
                "Judge it on its own.",
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def _open(self, file: str) -> FileTable | None:
        """The file's table, if it has rows whose columns must be chosen."""
        wanted = self.wanted
        table = self._opened.get(file) or open_table(self._engine, file, wanted)
        self._tables.append(table)
        if not table.names:
            return None
        if (tally := _counted_already(table, wanted)) is not None:
            self._counted[table.name] = tally.declaring(wanted.declared)
            return None
        if _COCO_DETECTION.issubset(table.names) and wanted.actual is None:
            raise InputError(
                f"{table.name} holds a detector's boxes, which are judged against the true ones.",
                f"Name COCO's file of those with {option_name('truth')}.",
            )
        table.check_sample()
        if not table.sample:
            return None
        add_path_columns(table, file, wanted)
        table.extend_sample(likely_columns(table, wanted))
        if added_columns(table.names):
            if self._pooled:
                raise InputError(
                    f"{table.name} is a file of misclassified rows that unconfuse wrote, so "
                    "pooling it would count them twice.",
                    "Move it out of the folder, or name only the other files.",
                )
            table.notes += (f"{table.name} holds only {rows_held(table.names)}.",)
        return table

    def _choose(self, stack: Stack, wanted: ReadOptions, passed_over: Collection[int] = ()) -> None:
        columns = Columns(stack, wanted, [*added_columns(stack.names), *passed_over])
        found = Candidates(columns, find_actual(columns))
        for table, indices in stack.files:
            table.check_labels(indices[found.actual])
            _refuse_written_lists(table, indices[found.actual], wanted)
        plan = choose(found)
        if wanted.counts is None and not _has_sets(plan, wanted):
            plan = with_count(plan, found)
        if self.plans:
            _refuse_unlike(self.plans[0], plan)
        elif not plan.class_scores:
            used = {at for _, at in plan.parts()}
            self._scores = [stack.names[at] for at in found.scores if at not in used]
        self.plans += [plan.for_file(table, indices) for table, indices in stack.files]

    @property
    def is_multilabel(self) -> bool:
        return any(_has_sets(plan, self.wanted) for plan in self.plans)

    def origin(self, rows: Sequence[int]) -> Origin:
        """Where the rows came from, given how many each plan's file had."""
        sizes = {plan.table.name: size for plan, size in zip(self.plans, rows, strict=True)}
        origin = Origin(found=bool(self.plans) and not _names_both_sides(self.wanted))
        for plan in self.plans:
            origin = origin.plus(plan.origin()._replace(files=()))
        for name, tally in self._counted.items():
            sizes[name] = _rows(tally)
            origin = origin.plus(tally.origin)
        paths = [None if file == STANDARD_INPUT else os.path.abspath(file) for file in self._files]
        sources = [
            Source(table.name, sizes.get(table.name, 0), path)
            for table, path in zip(self._tables, paths, strict=True)
        ]
        sheets = [note for table in self._tables for note in table.notes]
        return origin.plus(Origin(tuple(sources), notes=tuple(sheets)))

    @cached_property
    def tally(self) -> Tally:
        if self.wanted.options.get("features") and self.plans:
            from unconfuse.files.columns.features import with_features

            self.plans, self._scores = with_features(self.plans, self.wanted), []
        with self._engine.progress("Counting"):
            tallies = [plan.tally() for plan in self.plans]
            tally = merge([*tallies, *self._counted.values()])
            notes = [note for one in tallies for note in one.origin.notes]
            if self._scores and PREDICTED in tally.keys and not (tally.scores or self._counted):
                scored, note = with_unasked_score(self.plans, self._scores, tally)
                notes.append(note)
                if scored:
                    self.plans = scored
                    tally = merge([plan.tally() for plan in scored])
        origin = self.origin(list(map(_rows, tallies))).plus(Origin(notes=tuple(notes)))
        return with_usual_cut(tally._replace(origin=origin, left_out=self.left_out), self.plans)

    def locate(self, error: InputError) -> InputError:
        """An error from viewing, with the first row at fault where a file has one."""
        if error.culprit is None:
            return error
        for plan in self.plans:
            with suppress(InputError, OSError):
                if row := _first_row(plan, *error.culprit):
                    return error.first_at(plan.table.location(row))
        return error

    def write_errors(self, view: View, path: PathLike, slices: "SliceRules | None" = None) -> None:
        """Writes the misclassified rows, or else the rows of slices, with all their columns."""
        if self._counted:
            raise InputError(
                f"{next(iter(self._counted))} is a table of counts, so it has no rows to write.",
                f"Use the predictions themselves, or leave {option_name('errors')} out.",
            )
        with self._engine.progress("Writing"):
            inputs = [file.path for file in view.tally.origin.files if file.path]
            from unconfuse.files.export_errors import write_mistakes

            write_mistakes(self.plans, view, path, inputs, self.wanted, slices)


def _counted_already(table: FileTable, wanted: ReadOptions) -> Tally | None:
    """The tally of a file that is a table of counts, and not rows."""
    named = wanted.judged_columns()
    if named and any(headings.matches(name, table.names) for name in named):
        return None
    answers = [one for one in table.names if headings.predicted_rank(one) or headings.is_score(one)]
    has_roles = bool(answers) and any(map(headings.actual_rank, table.names))
    if has_roles and not table.is_whole and any(map(headings.is_probability, answers)):
        return None
    if not has_roles:
        from unconfuse.files.tables.count_files import tally_of_outcomes

        if tally := tally_of_outcomes(table, wanted):
            return tally
    if (square := find_square(table)) is None:
        return None
    from unconfuse.files.tables.count_files import tally_of_square

    # With no class on both sides, a corner named `actual` may as well head a column of labels.
    # So may a column of ids, beside two columns of numbered classes.
    is_long = len(square.rows) > len(square.columns) + 1
    heads_rows = is_long or headings.actual_rank(table.names[0]) == 2
    may_be_rows = named or has_roles or (heads_rows and not wanted.rows)
    return tally_of_square(square, table, wanted) if square.is_plain or not may_be_rows else None


def _names_both_sides(wanted: ReadOptions) -> bool:
    model = wanted.predicted or wanted.scores or wanted.lower_is_positive or wanted.class_scores
    return wanted.actual is not None and bool(model)


def likely_columns(table: FileTable, wanted: ReadOptions) -> Iterator[int]:
    """Those that the user has named, or that are named like a label, a prediction or a score."""
    named = wanted.judged_columns()
    for at, name in enumerate(table.names) if not table.is_whole else ():
        is_likely = headings.actual_rank(name) or headings.predicted_rank(name)
        if is_likely or headings.is_score(name) or name in named:
            yield at


def add_path_columns(table: FileTable, file: str, wanted: ReadOptions) -> None:
    """The file's name, or a folder such as `site=north`, where the user names such a column."""
    named = wanted.named_columns()
    if SOURCE_FILE in named and not headings.matches(SOURCE_FILE, table.names):
        table.add_constant(SOURCE_FILE, table.name)
    for name, value in partitions(file).items():
        if name in named and not headings.matches(name, table.names):
            table.add_constant(name, value)
            table.notes += (f"Column {quoted(name)} was taken from the folders' names.",)


def _has_sets(plan: ReadPlan, wanted: ReadOptions) -> bool:
    return wanted.label_separator is not None or any(
        plan.table.kinds[at] in LISTS
        for name, at in plan.keys.items()
        if name == ACTUAL or is_prediction(name)
    )


def _refuse_written_lists(table: FileTable, at: int, wanted: ReadOptions) -> None:
    if wanted.label_separator or wanted.declared.exact_labels or wanted.declared.labels:
        return
    values = set(table.values(at))
    if table.kinds[at] not in LISTS and are_lists(values):
        raise InputError(
            f"Column {table.titles([at])} in {table.name} holds lists written as text, such as "
            f"{quoted(max(values, key=len))}.",
            f"Pass {option('label_separator', ',')} if they are sets of labels, "
            f"or {option('exact_labels', True)} if each is one class.",
        )


def _refuse_unlike(first: ReadPlan, plan: ReadPlan) -> None:
    """Pooled files must have the same columns, though one in long form may name them its way."""

    def judged(one: ReadPlan) -> set[tuple[str, str]]:
        named = first.counts is None and plan.counts is None
        return {
            (part, headings.folded(one.table.names[at]) if named else "")
            for part, at in one.parts()
            if at != one.counts
        }

    if judged(first) != judged(plan):
        columns = [
            one.table.titles([at for _, at in one.parts()]) + f" in {one.table.name}"
            for one in (first, plan)
        ]
        raise InputError(
            f"Files are pooled by their columns' names, and these differ: {columns[0]}, "
            f"but {columns[1]}.",
            "Give the columns the same names, or judge the files one at a time.",
        )


def _rows(tally: Tally) -> int:
    return int(tally.measures.rows.sum())


def _first_row(plan: ReadPlan, part: str, values: Sequence[object]) -> int | None:
    table = plan.table
    if part in plan.keys:
        spelled = ["" if one is None else str(one) for one in values[:_MOST_SOUGHT]]
        tests = [one_of(f"coalesce({table.label(plan.keys[part])}, '')", spelled)]
    else:
        indices = [at for name, at in plan.parts() if name == part]
        tests = [f"isnan({table.score(at, plan.declared.na)})" for at in indices]
    test = f"({' OR '.join(tests or ['false'])})"
    if part != ACTUAL:
        # A row with no actual label leaves, whatever else it holds.
        test += f" AND {table.label(plan.keys[ACTUAL])} IS NOT NULL"
    order = f"ORDER BY {table.order}, 1" if table.order else ""
    found = table.query("row_number() OVER ()", f"QUALIFY {test} {order} LIMIT 1")
    return found[0][0] if found else None
