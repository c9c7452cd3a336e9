"""Models whose answers lie in separate files, or one under another in a long file."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from unconfuse.align.join.ids import by_position, find_ids, own_ids, pairing
from unconfuse.align.join.tables import Joined, JoinSide, Stored, Taken, stored
from unconfuse.count.engines.sql_expressions import literal
from unconfuse.count.request import COUNTS, WEIGHTS
from unconfuse.errors import InputError, counted, joined, option, option_name, quoted
from unconfuse.files.columns.candidates import LISTS
from unconfuse.files.formats.archives import ENDINGS
from unconfuse.files.plan import ReadPlan
from unconfuse.files.reading import Reading
from unconfuse.files.table import column
from unconfuse.tally.models import refuse_number_of_models
from unconfuse.tally.spelling import likeness, tidy
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    PREDICTED,
    SCORE,
    LeftOut,
    Origin,
    model_key,
)


def model_names(files: Sequence[str]) -> list[str]:
    """Each file's name, without the folders and endings that do not tell it from the others."""
    refuse_number_of_models(len(files))
    paths = [PurePath(os.path.abspath(file)) for file in files]
    namings: list[Callable[[PurePath], str]] = [
        lambda path: PurePath(path.stem).stem if path.suffix[1:] in ENDINGS else path.stem,
        lambda path: path.name,
        lambda path: path.parent.name,
    ]
    each = ([*map(naming, paths)] for naming in namings)
    names = next((names for names in each if len(set(names)) == len(files)), list(files))
    return ["standard input" if name == "-" else name for name in names]


def split(table: Stored, name: str) -> dict[str, Stored]:
    """The rows of each model in a long table, in the order in which the models first come."""
    at = table.find(name)
    model = f"nullif(trim({table.label(at)}), '')"
    found = table.fetch(f"{model}, count(*) OVER ()", "GROUP BY 1 ORDER BY min(rowid) LIMIT 100")
    where = f"column {table.titles([at])} of {table.name}"
    if any(name is None for name, _ in found):
        raise InputError(f"Some rows have no model in {where}.", "Give every row its model.")
    try:
        refuse_number_of_models(found[0][1])
    except InputError as error:
        raise InputError(f"In {where}, {error.cause}", error.remedy) from None
    columns = [Taken(one, {0: index}) for index, one in enumerate(table.names) if index != at]
    return {
        name: Joined(
            f"{table.name} (model {name})",
            [JoinSide(table, None)],
            columns,
            where=f"{model} = {literal(name)}",
        )
        for name, _ in found
    }


class ModelsReading(Reading):
    """Each model's own reading, joined into one table with a column for each.

    Models that have no rows in common are left apart, as `samples`.
    """

    def __init__(self, models: Mapping[str, Reading], origin: Origin | None = None) -> None:
        self._models, self._origin = models, origin
        first = next(iter(models.values()))
        super().__init__(first._engine, (), first.wanted._replace(purpose="compare"), False)

    def _find_plans(self) -> None:
        plans = [plan for reading in self._models.values() for plan in reading.plans]
        with self._engine.progress("Joining"):
            plan = self._paired(plans) if len(plans) == len(self._models) else None
        if plan is None:
            self.samples = dict(self._models)
            return
        self.plans = [plan]
        for reading in self._models.values():
            self.left_out: LeftOut = self.left_out.plus(reading.left_out)

    def origin(self, rows: Sequence[int]) -> Origin:
        origin = Origin()
        for reading, side in zip(self._models.values(), self._sides, strict=True):
            origin = origin.plus(reading.origin([side.table.size]))
        files = tuple(dict.fromkeys((self._origin or origin).files))
        own = self.plans[0].origin()
        return Origin(files, own.columns, origin.notes + own.notes, found=origin.found)

    def locate(self, error: InputError) -> InputError:
        located = super().locate(error)
        table = self.plans[0].table
        has_gaps = any(side.table.size < getattr(table, "size", 0) for side in self._sides)
        if not has_gaps or "on" in self.wanted.options or "missing" in self.wanted.options:
            return located
        return InputError(located.cause, f"{located.remedy} {by_position(self.wanted)}")

    def _paired(self, plans: Sequence[ReadPlan]) -> ReadPlan | None:
        """The plan of the joined table, or None if the models' rows are not the same ones."""
        wanted, tables = self.wanted, [plan.table for plan in plans]
        has_truth = "truth" in wanted.options
        if has_truth:
            ids = [at for table in tables for at in getattr(table, "ids", [])[:1]]
            ids = ids if len(ids) == len(tables) else []
        else:
            judged = {plan.table.names[at] for plan in plans for at in _judged(plan)}
            ids = find_ids(tables, wanted._replace(predicted=tuple(judged))) or []
            are_counts = any(plan.counts is not None for plan in plans)
            if not ids and (are_counts or any(own_ids(table, wanted) for table in tables)):
                return None
        each = zip(tables, ids or [None] * len(tables), strict=True)
        self._sides = sides = [JoinSide(stored(table, wanted), at) for table, at in each]
        if not ids and len({side.table.size for side in sides}) > 1:
            return None
        if not has_truth:
            self._sides = sides = [side.checked(by_position(wanted)) for side in sides]
        shared = _shared_parts(plans)
        checked = [] if has_truth else [one for one in shared.values() if len(one.indices) > 1]
        hidden = [Taken("", {side: at}) for one in checked for side, at in one.indices.items()]
        answers, are_scores = self._answers(plans)
        columns = [*self._id(), *shared.values(), *answers.values()]
        name = joined([side.table.name for side in sides])
        table = Joined(name, sides, columns + self._rest(columns), hidden=hidden, every_id=True)
        if ids and (table.size == sum(table.matched) or (has_truth and _are_apart(table, answers))):
            return None
        for number, taken in enumerate(checked):
            if error := self._disagreement(table, taken, number * len(sides)):
                if ids:
                    raise error
                return None
        indices = dict(zip([*shared, *answers], range(len(self._id()), len(columns)), strict=True))
        scores = {key: indices.pop(key) for key in answers if are_scores}
        counts, weights = indices.pop(COUNTS, None), indices.pop(WEIGHTS, None)
        turned = zip(answers, plans, strict=True)
        declared = wanted.declared._replace(
            lower_is_positive=tuple(key for key, plan in turned if plan.declared.lower_is_positive)
        )
        how = pairing(table, 0 if ids else None)
        notes = () if has_truth else (f"The models' rows were paired by {how}.",)
        return ReadPlan(table, indices, scores, (), counts, weights, declared, notes)

    def _id(self) -> list[Taken]:
        indices = {at: side.id for at, side in enumerate(self._sides) if side.id is not None}
        return [Taken(self._sides[0].table.names[indices[0]], indices)] if indices else []

    def _answers(self, plans: Sequence[ReadPlan]) -> tuple[dict[str, Taken], bool]:
        """Each model's column by its key, and whether those are scores."""
        predicts = [PREDICTED in plan.keys or bool(plan.class_scores) for plan in plans]
        scored = [SCORE in plan.scores for plan in plans]
        are_scores = all(scored)
        if not (are_scores or all(predicts)):
            one, other = (plans[has.index(False)].table.name for has in (scored, predicts))
            raise InputError(
                f"{one} has predictions, but {other} has only scores.",
                "Add its predictions to that file, or name a score that all the files have with "
                f"{option_name('score')}.",
            )
        answers = {}
        for side, (name, plan) in enumerate(zip(self._models, plans, strict=True)):
            if plan.class_scores:
                taken = Taken(f"{name}.highest", {side: plan.class_scores[0]}, _highest(plan))
            else:
                at = plan.scores[SCORE] if are_scores else plan.keys[PREDICTED]
                taken = Taken(f"{name}.{plan.table.names[at]}", {side: at})
            answers[model_key(name)] = taken
        return answers, are_scores

    def _rest(self, columns: Sequence[Taken]) -> list[Taken]:
        """The first table's other columns, which only the file of misclassified rows has."""
        table, used = self._sides[0].table, {taken.indices.get(0) for taken in columns}
        rest = [Taken(name, {0: at}) for at, name in enumerate(table.names) if at not in used]
        return rest if table.has_sources else []

    def _disagreement(self, table: Joined, taken: Taken, first: int) -> InputError | None:
        """The error for rows on whose actual label, group or weight two models' files differ."""
        sides, meaning = self._sides, self._meaning
        text = [
            _as_text(f"h{first + n}", sides[n].table.kinds[at]) for n, at in taken.indices.items()
        ]
        for later in range(1, len(sides)):
            # A row is set against the first model that has it.
            choices = " ".join(f"WHEN position{n} >= 0 THEN {text[n]}" for n in range(later))
            is_earlier = " OR ".join(f"position{n} >= 0" for n in range(later))
            pairs = table.fetch(
                f"CASE {choices} END AS one, {text[later]} AS other, count(*), min(rowid)",
                f"WHERE position{later} >= 0 AND ({is_earlier}) AND one IS DISTINCT FROM other "
                "GROUP BY 1, 2 ORDER BY 4",
            )
            if pairs := [pair for pair in pairs if meaning(pair[0]) != meaning(pair[1])]:
                (one, other, _, row), rows = pairs[0], sum(pair[2] for pair in pairs)
                files = joined([side.table.name for side in sides[: later + 1]])
                return InputError(
                    f"{files} disagree about column {quoted(taken.name)} in "
                    f"{counted(rows, 'row')}. The first is {table.location(row + 1)}: "
                    f"{quoted(_shown(one))} against {quoted(_shown(other))}.",
                    "The same id must be the same case in each: correct the files. "
                    + by_position(self.wanted),
                )
        return None

    def _meaning(self, texts: Sequence[str | None] | None) -> Hashable:
        """What a cell says, however it is spelled. A set of labels has no order."""
        separator, is_exact = self.wanted.label_separator, self.wanted.declared.exact_labels
        cells = [text for text in texts or () if text]
        labels = (tidy(one) for cell in cells for one in cell.split(separator or "\0"))
        return frozenset(label if is_exact else likeness(label) for label in labels if label)


def _are_apart(table: Joined, answers: Mapping[str, Taken]) -> bool:
    """Whether no row of the truth has an answer from more than one model."""
    own = (column(table.names.index(taken.name)) for taken in answers.values())
    given = " + ".join(f"({one} IS NOT NULL)::INTEGER" for one in own)
    return not table.fetch("1", f"WHERE {given} > 1 LIMIT 1")


def _judged(plan: ReadPlan) -> list[int]:
    keys = [at for part, at in plan.keys.items() if part in (ACTUAL, PREDICTED)]
    return [*keys, *plan.scores.values(), *plan.class_scores]


def _shared_parts(plans: Sequence[ReadPlan]) -> dict[str, Taken]:
    """The columns that describe a case and not a model, such as its actual label and its group."""
    each = [
        [(part, at) for part, at in plan.parts() if part not in (PREDICTED, SCORE, CLASS_SCORES)]
        for plan in plans
    ]
    if len({len(parts) for parts in each}) > 1:
        raise InputError(
            "Only some of the models' files have a column of counts.",
            f"Name it with {option_name('counts')}, or pass {option('counts', '')}.",
        )
    return {
        same[0][0]: Taken(plans[0].table.names[same[0][1]], dict(enumerate(at for _, at in same)))
        for same in zip(*each, strict=True)
    }


def _highest(plan: ReadPlan) -> str:
    """SQL for the class with the highest score, which is missing if any score is."""
    scores = f"[{', '.join(plan.table.score(at, plan.declared.na) for at in plan.class_scores)}]"
    classes = f"[{', '.join(literal(str(label)) for label in plan.declared.score_classes)}]"
    is_known = f"list_count({scores}) = {len(plan.class_scores)} AND NOT isnan(list_max({scores}))"
    return f"CASE WHEN {is_known} THEN {classes}[list_position({scores}, list_max({scores}))] END"


def _as_text(value: str, kind: str) -> str:
    """SQL for a cell as a list of texts, whether it holds one label or several."""
    return f"{value}::VARCHAR[]" if kind in LISTS else f"[{value}::VARCHAR]"


def _shown(texts: Any) -> str:
    return ", ".join(filter(None, texts or ()))
