"""Predictions in one file, and their actual labels in another."""

import os
from collections.abc import Mapping, Sequence

from unconfuse.align.join.ids import by_position, find_ids, is_distinct, own_ids, pairing
from unconfuse.align.join.tables import Copy, Joined, JoinSide, Stored, Taken
from unconfuse.count.written_numbers import as_float
from unconfuse.errors import InputError, counted, listed, option, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.columns.candidates import LISTS, Columns
from unconfuse.files.columns.detect_actual import find_actual
from unconfuse.files.database import Engine
from unconfuse.files.formats.opening import open_table
from unconfuse.files.formats.source import STANDARD_INPUT
from unconfuse.files.options import ReadOptions, to_type_one_of
from unconfuse.files.paths import expand
from unconfuse.files.reading import Reading, add_path_columns, likely_columns
from unconfuse.files.stack import Stack, stacks_of
from unconfuse.files.table import FileTable
from unconfuse.tally.saved import is_saved
from unconfuse.tally.tally import LeftOut, Origin, Source

_TRUTH, _PREDICTIONS = 0, 1


class Parts:
    """Files that are one table between them, as the parts of a Spark job's output are."""

    def __init__(self, opened: Mapping[str, FileTable], wanted: ReadOptions) -> None:
        tables = list(opened.values())
        for file, table in opened.items():
            if table.names:
                table.check_sample()
                add_path_columns(table, file, wanted)
        stacks = stacks_of([table for table in tables if table.sample])
        if not stacks:
            raise InputError(f"{tables[0].name} has no rows.", "Check the export.")
        if len(stacks) > 1:
            raise InputError(
                f"{stacks[0].name} and {stacks[1].name} have different columns, so they are not "
                "parts of one table.",
                f"Name only one. The actual labels are named with {option_name('truth')}.",
            )
        _refuse_headless(stacks[0], wanted)
        self.table = Copy(stacks[0], wanted)
        sources = (
            Source(
                table.name,
                self.table.sizes.get(table.name, 0),
                None if file == STANDARD_INPUT else os.path.abspath(file),
            )
            for file, table in opened.items()
        )
        notes = tuple(note for table in tables for note in table.notes)
        self.origin = Origin(tuple(sources), notes=notes)


def _refuse_headless(table: FileTable, wanted: ReadOptions) -> None:
    """Joining files whose first rows were taken for headers would lose those rows."""
    names = table.names
    if not table.separator or len(names) == 1 or own_ids(table, wanted._replace(options={})):
        return
    if any(headings.actual_rank(name) or headings.predicted_rank(name) for name in names):
        return
    if names[-1] in table.values(len(names) - 1) or (
        "." in names[-1] and as_float(names[-1]) is not None
    ):
        raise InputError(
            f"{table.name} seems to have no header: its first row is {listed(names)}.",
            "Put a line above it that names the columns, such as id,label.",
        )


def read_truth(engine: Engine, files: Sequence[str], wanted: ReadOptions) -> Parts:
    """The rows of the truth, which must be none of the predictions' `files`."""
    own = expand([wanted.options["truth"]])
    for file in own:
        if file != STANDARD_INPUT and is_saved(file):
            raise InputError(
                f"{file} is a saved result, so it has no rows to join.",
                "Name the file of actual labels.",
            )
    if len(expand([*own, *files])) < len(own) + len(files):
        raise InputError(
            f"{option('truth', os.fspath(wanted.options['truth']))} is also named as predictions.",
            "Name the files of predictions one by one, without it.",
        )
    wanted = wanted._replace(predicted=(), scores=(), lower_is_positive=(), class_scores=None)
    return Parts({file: open_table(engine, file, wanted) for file in own}, wanted)


class TruthReading(Reading):
    """A table of predictions joined to the truth. Rows come in the order of the truth."""

    def __init__(
        self,
        predictions: Stored,
        origin: Origin,
        truth: Parts,
        wanted: ReadOptions,
        *,
        is_one_of_several: bool = False,
    ) -> None:
        self._is_one_of_several = is_one_of_several
        self._predictions, self._truth = predictions, truth.table
        self._origin = origin.plus(truth.origin)
        super().__init__(predictions.engine, (), wanted, False)

    def _find_plans(self) -> None:
        with self._engine.progress("Joining"):
            self._join()
            self.table.extend_sample(likely_columns(self.table, self.wanted))
        table, wanted = self.table, self._with_joined_names(self.wanted)
        stack, of_truth = Stack([table]), self._indices[_TRUTH].values()
        columns = Columns(stack, wanted)
        answers = [at for at in self._indices[_PREDICTIONS].values() if at in columns.free]
        answers = [at for at in answers if at not in (*columns.groups, *self._other_ids)]
        # A file of predictions may carry actual labels of its own, which the truth overrules.
        answers = [at for at in answers if len(answers) == 1 or not _is_actual(table.names[at])]
        if wanted.actual is None:
            wanted = wanted._replace(actual=table.names[self._find_actual(stack, wanted, answers)])
        wanted = self._with_answer(Columns(stack, wanted), answers)
        others = [at for at in range(len(table.names)) if at in of_truth or at not in answers]
        self._choose(stack, wanted, others)

    def origin(self, rows: Sequence[int]) -> Origin:
        chosen = super().origin(rows)
        return self._origin.plus(chosen)._replace(found=chosen.found)

    # Joining

    def _join(self) -> None:
        tables, wanted = (self._truth, self._predictions), self.wanted
        ids = find_ids(tables, wanted)
        sides = list(map(JoinSide, tables, ids or (None, None)))
        if ids is None:
            self._refuse_position()
        columns = self._columns(sides)
        self.table = table = self._joined(sides[_TRUTH], sides[_PREDICTIONS], columns)
        #: For each side, the index in the joined table of each of its columns but the id.
        self._indices: list[dict[int, int]] = [{}, {}]
        for at, taken in enumerate(columns):
            ((side, own),) = taken.indices.items()
            if own != sides[side].id:
                self._indices[side][own] = at
        #: Such as the index that pandas writes beside the id.
        self._other_ids = [
            indices[at]
            for side, indices in zip(sides, self._indices, strict=True)
            for at in own_ids(side.table, wanted._replace(options={}))
            if at in indices and len(indices) > 1 and is_distinct(side.table, at)
        ]
        matched = table.matched[_PREDICTIONS]
        if ids and not matched:
            truth, predictions = (listed(side.table.values(side.id or 0)[:3]) for side in sides)
            raise InputError(
                f"No id of {self._predictions.name} is in {self._truth.name}: the first are "
                f"{predictions} in one, and {truth} in the other.",
                "Ids are compared as text. Write them the same way in both, or name their "
                f"columns as in {option('on', 'custom_id=id')}.",
            )
        self.left_out = LeftOut(unmatched_predictions=self._predictions.size - matched)
        how = pairing(self._truth, ids[_TRUTH] if ids else None)
        note = f"Predictions were paired with {self._truth.name} by {how}."
        self._origin = self._origin.plus(Origin(notes=(note,)))

    def _joined(self, truth: JoinSide, answers: JoinSide, columns: Sequence[Taken]) -> Joined:
        """The join, once the ids of both sides are known to be there and to differ."""
        truth, name = truth.checked(self._without_ids(truth)), answers.table.name
        guess = answers._replace(is_tidy=answers.seems_tidy)
        table = Joined(name, [truth, guess], columns)
        # Ids that pair off one to one with sound ones are sound too.
        if table.size == truth.table.size == answers.table.size == table.matched[_PREDICTIONS]:
            return table
        answers = answers.checked(self._without_ids(answers))
        is_wrong = guess.is_tidy and not answers.is_tidy
        return Joined(name, [truth, answers], columns) if is_wrong else table

    def _without_ids(self, side: JoinSide) -> str:
        if isinstance(side.table, Copy) and len(side.table.sizes) > 1:
            return "If each file is a model of its own, use `unconfuse compare`."
        if self._truth.size == self._predictions.size:
            return by_position(self.wanted)
        return f"Or name another column with {option_name('on')}."

    def _refuse_position(self) -> None:
        truth, predictions, wanted = self._truth, self._predictions, self.wanted
        if truth.size != predictions.size:
            raise InputError(
                f"{predictions.name} has {counted(predictions.size, 'row')} and {truth.name} has "
                f"{truth.size:,}, and no column of ids pairs them.",
                "Give both a column named id, or the same rows in the same order.",
            )
        for table, other in ((truth, predictions), (predictions, truth)):
            if ids := own_ids(table, wanted):
                raise InputError(
                    f"{table.name} has ids in column {table.titles(ids[:1])}, but {other.name} "
                    "does not, so nothing shows that their rows are in the same order.",
                    f"Add the ids to {other.name}. {by_position(wanted)}",
                )

    def _columns(self, sides: Sequence[JoinSide]) -> list[Taken]:
        """The id, the predictions' columns and the truth's, each with a name of its own."""
        wanted, (truth, predictions) = self.wanted, sides
        named = [*wanted.groups, wanted.clusters, wanted.weights, wanted.counts]
        of_cases = {headings.folded(name) for name in (*named, *wanted.details.values()) if name}
        names = [{headings.folded(name) for name in side.table.names} for side in sides]
        # The name of a column that both have stays with the one that an option would mean.
        of_truth = names[_TRUTH] & names[_PREDICTIONS] & of_cases - {"sourcefile"}
        of_predictions = names[_TRUTH] & names[_PREDICTIONS] - of_truth
        columns = []
        # Ids are often most of the bytes, so they stay only where something will read them.
        if truth.id is not None:
            name = truth.table.names[truth.id]
            if (
                self._is_one_of_several
                or truth.table.has_sources
                or headings.folded(name) in of_cases
            ):
                columns.append(Taken(name, {_TRUTH: truth.id}))
        for number, side, prefix, shared in (
            (_PREDICTIONS, predictions, "predictions.", of_truth),
            (_TRUTH, truth, "truth.", of_predictions),
        ):
            for at, name in enumerate(side.table.names):
                is_id = truth.id is not None and name == truth.table.names[truth.id]
                if at != side.id:
                    is_shared = is_id or headings.folded(name) in shared
                    columns.append(Taken(prefix + name if is_shared else name, {number: at}))
        return columns

    # Choosing the columns

    def _with_joined_names(self, wanted: ReadOptions) -> ReadOptions:
        def name_of(side: int, name: str) -> str:
            own, indices = self.table.sides[side].table, self._indices[side]
            if name in (self.table.names[at] for at in indices.values()):
                return name
            if (at := own.find(name)) not in indices:
                raise InputError(
                    f"Column {quoted(name)} of {own.name} is the id that pairs the rows.",
                    "Name another column.",
                )
            return self.table.names[indices[at]]

        def of_model(names: Sequence[str]) -> tuple[str, ...]:
            return tuple(name_of(_PREDICTIONS, name) for name in names)

        return wanted._replace(
            actual=None if wanted.actual is None else name_of(_TRUTH, wanted.actual),
            predicted=of_model(wanted.predicted),
            scores=of_model(wanted.scores),
            lower_is_positive=of_model(wanted.lower_is_positive),
        )

    def _own_names(self, side: int) -> Mapping[int, str]:
        """What its file calls each of a side's columns, by its index in the joined table."""
        names = self.table.sides[side].table.names
        return {at: names[own] for own, at in self._indices[side].items()}

    def _find_actual(self, stack: Stack, wanted: ReadOptions, answers: Sequence[int]) -> int:
        columns, names = Columns(stack, wanted), self._own_names(_TRUTH)
        free = columns.without_groups(
            at for at in names if at in columns.free and at not in self._other_ids
        )
        if len(free) == 1:
            return free[0]
        firm = [at for at in free if _is_actual(names[at])]
        loose = [at for at in free if headings.actual_rank(names[at]) == 2]
        # A submission heads its answers as the solution heads the actual labels.
        theirs = self._own_names(_PREDICTIONS)
        judged = [*map(stack.find, wanted.predicted + wanted.scores)] or answers
        headed = {headings.folded(theirs[at]) for at in judged}
        shared = [at for at in free if headings.folded(names[at]) in headed]
        if len(judged) > 1:
            shared = [at for at in shared if at in loose]
        if len(found := firm or shared) == 1:
            return found[0]
        if len(free) > 1 and not found:
            others = [at for at in columns.free if at not in free and at not in answers]
            # Where the model's column is named, its other columns say nothing of the truth's.
            is_named = bool(wanted.predicted or wanted.scores)
            others += [at for at in answers if is_named or headings.actual_rank(stack.names[at])]
            try:
                found = [find_actual(Columns(stack, wanted, others))]
            except InputError:
                found = []
            if found and found[0] in free:
                return found[0]
        likely = [at for at in found or loose if at in free] or _likeliest(columns, free, judged)
        offers = [{"actual": names[at]} for at in likely[:3]]
        raise InputError(
            f"It is not clear which column of {self._truth.name} holds the actual labels. "
            + self._truth.listing(),
            "Name it" + to_type_one_of(wanted, offers) if offers else "Add a column of them.",
        )

    def _with_answer(self, columns: Columns, answers: list[int]) -> ReadOptions:
        """Names the model's column where its own name, such as `label`, would not be evidence."""
        wanted, table, names = columns.wanted, columns.table, self._own_names(_PREDICTIONS)
        if wanted.predicted or wanted.scores or wanted.class_scores is not None:
            return wanted
        if wanted.purpose == "compare":
            return wanted
        actual, needs_score = table.find(wanted.actual or ""), wanted.purpose == "threshold"
        needs_score = needs_score or wanted.declared.threshold is not None
        found = answers
        if len(answers) > 1:
            if any(headings.predicted_rank(names[at]) == 2 for at in answers):
                return wanted
            heading = headings.folded(self._own_names(_TRUTH)[actual])
            found = [at for at in answers if headings.folded(names[at]) == heading] or [
                at for at in answers if headings.actual_rank(names[at]) == 2
            ]
        if len(found) != 1:
            return wanted
        (at,) = found
        if headings.is_score(names[at]):
            return wanted
        is_score = table.kinds[at] not in LISTS and columns.holds_scores(at)
        if len(answers) > 1 and not is_score:
            # Beside a column that could be the answer, a copy of the truth is just that.
            others = [other for other in answers if other != at]
            has_rival = any(map(columns.is_fractional, others)) or columns.alike(actual, others)
            if needs_score or (has_rival and columns.agreements.of([at], actual)[at].is_copy):
                answers.remove(at)
                return wanted
        if needs_score or (is_score and not columns.is_fractional(actual)):
            return wanted._replace(scores=(table.names[at],))
        return wanted._replace(predicted=(table.names[at],))


def _is_actual(name: str) -> bool:
    return headings.is_firm_actual(name, ())


def _likeliest(columns: Columns, indices: Sequence[int], answers: Sequence[int]) -> list[int]:
    """For advice: the columns that agree best with the answers, or else have the fewest values."""
    table: FileTable = columns.table
    alike = [at for answer in answers[:1] for at in columns.alike(answer, indices)]
    return alike or sorted(indices, key=lambda at: len(set(table.values(at))))
