"""Writing out the misclassified rows, or the rows of slices, so that a user can look at them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import duckdb
import numpy as np

from unconfuse.count.engines.sql_expressions import identifier, literal, one_of
from unconfuse.errors import InputError, option, option_name, quoted
from unconfuse.files.columns.candidates import Candidates, Columns
from unconfuse.files.columns.detect_class_scores import find_family
from unconfuse.files.headings import (
    COUNTED_AS,
    IN_SLICE,
    MARGIN,
    MARKS,
    added_columns,
    is_confidence,
    is_probability,
)
from unconfuse.files.options import ReadOptions
from unconfuse.files.plan import ReadPlan
from unconfuse.files.stack import Stack
from unconfuse.files.table import FileTable, column
from unconfuse.output import FORMULA, SIGNED_NUMBER, PathLike, as_spreadsheet_text, whole_file
from unconfuse.tally.labels import NOTHING, Label
from unconfuse.tally.ranges import feature_key
from unconfuse.tally.spelling import tidy
from unconfuse.tally.tally import ACTUAL, CLASS_SCORES, MODEL, PREDICTED, SCORE, name_of
from unconfuse.tally.view import View
from unconfuse.tally.viewing import class_indices

_FORMATS = {
    "": "csv",
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "csv, DELIMITER '\t'",
    ".parquet": "parquet",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json, ARRAY true",
}


#: A feature's name, then its labels as they came, or else None and the ends of a range.
CountedCondition = tuple[str, Sequence[Label] | None, float | None, float | None]
#: Each slice in words, with its conditions.
SliceRules = Sequence[tuple[str, Sequence[CountedCondition]]]
#: For each label key, the index of the class that each label belongs to.
ClassIndices = Mapping[str, Mapping[Label, int | None]]


class RowWriter:
    """Keeps some rows of each file, and then writes them with all their columns."""

    def __init__(
        self, plans: Sequence[ReadPlan], path: PathLike, inputs: Iterable[PathLike]
    ) -> None:
        ending = os.path.splitext(path)[1].lower()
        if ending not in _FORMATS:
            raise InputError(
                f"Misclassified rows cannot be written as {quoted(ending)}.",
                "End the name in .csv, .tsv, .parquet, .jsonl or .json.",
            )
        self._plans, self._path, self._inputs = plans, path, inputs
        self._format, self._engine = _FORMATS[ending], plans[0].table.engine
        self._names: dict[str, str] = {}

    def keep(self, rows: Callable[[ReadPlan, list[str]], str]) -> None:
        """`rows` gives SQL for a file's origin, position, cases, p0, p1, ... and `columns`."""
        engine, names = self._engine, self._names
        # DuckDB cannot tell that rows outnumber labels, and would hold the rows to join them.
        engine.rows("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        for number, plan in enumerate(self._plans):
            columns = [
                f"{column(at)} AS {names.setdefault(name, f'n{len(names)}')}"
                for at, name in _carried(plan.table).items()
            ]
            chosen = f"SELECT {number} AS file, * FROM {rows(plan, columns)}"
            keep = f"CREATE OR REPLACE TEMP TABLE mistakes_{number} AS {chosen}"
            plan.table.attempt(partial(engine.rows, keep))

    def write(
        self,
        sides: Sequence[str],
        values: Sequence[str],
        more: Sequence[str] = (),
        first: str = "m.size DESC",
    ) -> None:
        """`values` is SQL for what each side was counted as, and then for `more` columns."""
        engine, names = self._engine, self._names
        parts = [f"mistakes_{number}" for number in range(len(self._plans))]
        added = [*(COUNTED_AS + side.removeprefix(MODEL) for side in sides), *more]
        values = ["origin", "position", *values, *names.values()]
        headings = _distinct([*MARKS, *added, *names])
        if self._format.startswith("csv"):
            values = list(map(_as_spreadsheet_text, values))
            headings = _distinct(list(map(as_spreadsheet_text, headings)))
        chosen = ", ".join(
            f"{value} AS {identifier(name)}" for value, name in zip(values, headings, strict=True)
        )
        confusion = ", ".join(f"p{at}" for at in range(len(sides)))
        pooled = " UNION ALL BY NAME ".join(f"FROM {part}" for part in parts)
        sizes = f"SELECT {confusion}, sum(cases) AS size FROM ({pooled}) GROUP BY ALL"
        ordered = (
            f"SELECT {chosen} FROM (FROM ({pooled}) JOIN ({sizes}) USING ({confusion})) AS m "
            f"ORDER BY {first}, {confusion.replace('p', 'm.p')}, m.file, m.origin, m.position"
        )
        with whole_file(self._path, self._inputs) as draft:
            options = f"FORMAT {self._format}, USE_TMP_FILE false"
            copy = f"COPY ({ordered}) TO {literal(os.fspath(draft))} ({options})"
            try:
                engine.run(partial(engine.rows, copy))
            except duckdb.Error as error:
                raise OSError(0, str(error).split("\n")[0].split(": ")[-1]) from None


def write_mistakes(
    plans: Sequence[ReadPlan],
    view: View,
    path: PathLike,
    inputs: Iterable[PathLike],
    wanted: ReadOptions | None = None,
    slices: SliceRules | None = None,
) -> None:
    """Writes the errors, with the commonest confusion first unless `wanted` asks for the surest.

    With `slices` it writes all their rows instead: slice by slice, and the errors of each first.
    """
    writer = RowWriter(plans, path, inputs)
    if not view.predicted:
        raise InputError(
            "No row is misclassified until the score is cut.", f"Pass {option('threshold')}."
        )
    indices, sides = class_indices(view), [ACTUAL, *view.predicted]
    by_margin = wanted if wanted and wanted.options.get("errors_by") == "confidence" else None

    def rows(plan: ReadPlan, columns: list[str]) -> str:
        if by_margin:
            columns.append(f"{margin_sql(plan, view, indices, by_margin)} AS margin")
        if slices is not None:
            tests = (" AND ".join(_holds(plan, one) for one in rule) for _, rule in slices)
            columns.append(
                f"{_list(f'coalesce({test}, false)' for test in tests)}::BOOL[] AS slices"
            )
        is_wrong = " OR ".join(f"p{at} <> p0" for at in range(1, len(sides)))
        return _rows(plan, view, indices, columns, is_wrong if slices is None else "true IN slices")

    writer.keep(rows)
    titles = _list(literal(view.classes.title(index)) for index in range(view.size))
    answers = _list(literal(view.classes.answer_title(index)) for index in range(view.size))
    values = [f"{titles}[p0 + 1]"]
    # Where there is nothing, a model that found nothing has missed nothing.
    nothing = view.classes.uncounted if view.classes.has_nothing else -1
    values += [
        f"CASE WHEN p0 <> {nothing} OR p{at} <> p0 THEN {answers}[p{at} + 1] END"
        for at in range(1, len(sides))
    ]
    first, added = "m.size DESC", []
    if by_margin:
        first = "isnan(m.margin), m.margin DESC"
        values.append("nullif(margin, 'nan'::DOUBLE)")
        added.append(MARGIN)
    if slices is not None:
        first = "list_position(m.slices, true), m.p0 = m.p1, m.size DESC"
        titles = _list(literal(words) for words, _ in slices)
        values.append(f"array_to_string(list_where({titles}::VARCHAR[], slices), '; ')")
        added.append(IN_SLICE)
    writer.write(sides, values, added, first)


def _carried(table: FileTable) -> dict[int, str]:
    """The file's own columns, each under a name of its own."""
    own = [at for at in range(len(table.names)) if at not in added_columns(table.names)]
    return dict(zip(own, _distinct([table.names[at] for at in own]), strict=True))


def _distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        name = name.replace("\0", "") or "unnamed"
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = name
    return list(taken.values())


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _rows(
    plan: ReadPlan, view: View, indices: ClassIndices, columns: Sequence[str], test: str
) -> str:
    """SQL for one file's rows that pass a test, with each side's class as p0, p1, ..."""
    table, joins, sides = plan.table, [], []
    for at, name in enumerate([ACTUAL, *view.predicted]):
        score = plan.scores.get(SCORE if name == PREDICTED else name)
        if name != ACTUAL and plan.class_scores:
            sides.append(_highest(plan, view, indices))
        elif name != ACTUAL and score is not None and view.tally.declared.threshold is not None:
            sides.append(_cut(plan, view, score, SCORE if name == PREDICTED else name))
        else:
            text = table.label(plan.keys[name])
            known = ", ".join(
                f"({literal(_spelled(label))}, {'NULL' if index is None else index})"
                for label, index in indices[name].items()
            )
            joins.append(
                f"JOIN (VALUES {known}) AS j{at}(l{at}, q{at}) ON l{at} = coalesce({text}, '')"
            )
            sides.append(f"q{at}")
    stays = [f"p{at} IS NOT NULL" for at in range(len(sides))] + ["cases > 0"]
    if view.tally.declared.missing == "drop":
        stays += [
            f"NOT isnan({plan.table.score(at, plan.declared.na)})" for at in plan.scores.values()
        ]
    cases = "1" if plan.counts is None else table.count(plan.counts)
    chosen = [f"({side})::INTEGER AS p{at}" for at, side in enumerate(sides)]
    origin, index = literal(table.name), table.numbering
    if getattr(table, "has_sources", False):
        origin, index = MARKS
    return (
        f"(SELECT {origin} AS origin, position, {cases} AS cases, {', '.join([*chosen, *columns])} "
        f"FROM (SELECT {index} AS position, * FROM {table.sql()}) {' '.join(joins)} "
        f"WHERE {' AND '.join(stays)} "
        f"AND ({test}))"
    )


def _holds(plan: ReadPlan, condition: CountedCondition) -> str:
    """SQL for whether a row meets a condition."""
    feature, labels, low, high = condition
    at = plan.keys[feature_key(feature)]
    if labels is not None:
        return one_of(f"coalesce({plan.table.label(at)}, '')", map(_spelled, labels))
    number = plan.table.score(at, plan.declared.na)
    if plan.table.kinds[at] == "float":
        # Through text, a float32 0.7 stays 0.7.
        number = f"({number})::FLOAT::VARCHAR::DOUBLE"
    ends = ((">=", low), ("<", high))
    tests = [f"{number} {sign} '{end!r}'::DOUBLE" for sign, end in ends if end is not None]
    return " AND ".join([f"isfinite({number})", *tests])


def _spelled(label: Label) -> str:
    return "" if label is None or label is NOTHING else str(label)


def _no_answer(view: View) -> str:
    return str(view.size) if view.tally.declared.missing == "wrong" else "NULL"


def _cut(plan: ReadPlan, view: View, at: int, name: str) -> str:
    declared, score = view.tally.declared, plan.table.score(at, plan.declared.na)
    positive = view.classes.need_positive("A threshold")
    flags = "<=" if name in declared.lower_is_positive else ">="
    cut = float(declared.threshold_of(name_of(name)) or 0)
    return (
        f"CASE WHEN isnan({score}) THEN {_no_answer(view)} "
        f"WHEN {score} {flags} '{cut!r}'::DOUBLE THEN {positive} "
        f"ELSE {1 - positive} END"
    )


def _highest(plan: ReadPlan, view: View, indices: ClassIndices) -> str:
    """SQL for the class with the highest score. A tie goes to the first column, and NaN wins."""
    columns = dict(zip(plan.declared.score_classes, plan.class_scores, strict=True))
    ordered = [
        (indices[CLASS_SCORES][label] or 0, columns[label])
        for label in view.tally.declared.score_classes
    ]
    scores = _list(plan.table.score(at, plan.declared.na) for _, at in ordered)
    return (
        f"CASE WHEN isnan(list_max({scores})) THEN {_no_answer(view)} ELSE "
        f"{_list(str(index) for index, _ in ordered)}[list_position({scores}, list_max({scores}))] "
        "END"
    )


def _as_spreadsheet_text(value: str) -> str:
    text = f"({value})::VARCHAR"
    number = f"regexp_full_match(replace({text}, ',', '.'), {literal(SIGNED_NUMBER)})"
    is_formula = f"regexp_matches({text}, {literal(FORMULA)}) AND NOT {number}"
    return f"CASE WHEN {is_formula} THEN '''' || {text} ELSE {text} END"


def margin_sql(plan: ReadPlan, view: View, indices: ClassIndices, wanted: ReadOptions) -> str:
    """SQL for a row's margin, given its actual class `p0` and its predicted class `p1`.

    It says how sure the model was, and the surest errors are the likeliest to have a wrong label.
    With a score for each class, that is the predicted class's score less the actual class's. With
    one score, it is how far that lies on the wrong side of the cut. With only the model's
    confidence in its answer, it is that. It is NaN with no answer.
    """
    if list(view.predicted) != [PREDICTED]:
        raise InputError(
            f"{option('errors_by', 'confidence')} is for one model, and there are several.",
            "Judge one at a time.",
        )
    if boxes := view.tally.boxes:
        score = plan.table.score(plan.scores[SCORE], ())
        return f"{score} - '{boxes.threshold!r}'::DOUBLE"
    if SCORE in plan.scores:
        return _from_cut(plan, view)
    found = Candidates(Columns(Stack([plan.table]), wanted), plan.keys[ACTUAL])
    scores = _class_scores(plan, indices, found)
    if len(scores) < 2:
        names = plan.table.names
        # Among several classes, a lone probability can only be that of the answer.
        is_lone = not scores and len((view.unfolded or view).classes.labels) > 2
        fits = [is_confidence, is_probability] if is_lone else [is_confidence]
        sure = [at for at in found.scores if any(test(names[at]) for test in fits)]
        if len(sure) == 1:
            return plan.table.score(sure[0], plan.declared.na)
        raise InputError(
            f"{option('errors_by', 'confidence')} needs the model's scores, and none is used.",
            f"Name the positive class's score with {option_name('score')}, or a score for "
            f"each class with {option_name('class_scores')}.",
        )
    best = (f"greatest({', '.join(scores.get(index, ['NULL']))})" for index in range(view.size))
    listed = f"[{', '.join(best)}]"
    return f"coalesce({listed}[p1 + 1] - {listed}[p0 + 1], 'nan'::DOUBLE)"


def _from_cut(plan: ReadPlan, view: View) -> str:
    declared, positive = view.tally.declared, view.classes.need_positive("A margin")
    sign = -1 if SCORE in declared.lower_is_positive else 1
    cut = declared.threshold
    if cut is None:
        # The model's own cut lies between the scores of the rows that it flags and clears.
        scores, answers = sign * view.scores[SCORE], view.predicted[PREDICTED]
        flagged, cleared = (scores[answers == side] for side in (positive, 1 - positive))
        ends = [np.fmin.reduce(flagged, initial=np.nan), np.fmax.reduce(cleared, initial=np.nan)]
        cut = sign * np.nanmean(ends)
    score = plan.table.score(plan.scores[SCORE], declared.na)
    return f"({score} - '{float(cut)!r}'::DOUBLE) * if(p0 = {positive}, {-sign}, {sign})"


def _class_scores(plan: ReadPlan, indices: ClassIndices, found: Candidates) -> dict[int, list[str]]:
    """SQL for the scores of each class. Beside a column of predictions, they are found by name."""
    if plan.class_scores:
        classes = map(indices[CLASS_SCORES].get, plan.declared.score_classes)
        columns = dict(zip(plan.class_scores, classes, strict=True))
    else:
        known = {tidy(one): at for key in (ACTUAL, PREDICTED) for one, at in indices[key].items()}
        columns = {at: known.get(label) for at, label in find_family(found).items()}
    scores: dict[int, list[str]] = {}
    for at, index in columns.items():
        if index is not None:
            scores.setdefault(index, []).append(plan.table.score(at, plan.declared.na))
    return scores
