"""What was counted, and whether it is enough."""

from collections.abc import Iterator

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.analysis.blocks import Block, Column, Facts, Paragraph, Table
from unconfuse.analysis.figures import needs_groups
from unconfuse.analysis.settings import ALWAYS_LISTED
from unconfuse.analysis.words import class_title, error_word, group_title, some, stretch_notes
from unconfuse.errors import InputError, counted, joined, listed, option, quoted
from unconfuse.intervals.estimate import SMALL
from unconfuse.intervals.reasons import mask_notes
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.tally import CLASS_SCORES, DETAIL

SCHEMA = 1


def listed_indices(analysis: Analysis) -> list[int]:
    """The classes that data formats list: all, or in a group only its own."""
    if analysis.is_group and analysis.has_predictions:
        indices: list[int] = analysis.present[analysis.classes.real].nonzero()[0].tolist()
        return indices
    return list(analysis.classes.real)


class Opening(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        # An option that no section would use is an error, so that none is passed over in silence.
        analysis.asked  # noqa: B018
        if self.settings.reference is not None and not self.view.groups:
            raise needs_groups(f"{option('reference')} names a group")
        if (
            self.settings.reference is not None
            and analysis.is_comparison
            and not self.view.predicted
        ):
            raise needs_predictions(option("reference"))
        if self.view.tally.declared.grid and not self.view.scores:
            raise InputError(
                f"{option('thresholds')} is for a score, and none is used.",
                f"Name its column with {option('score')}.",
            )

    def notes(self) -> list[str]:
        view = self.view
        notes = [*view.tally.origin.notes, *view.notes, *mask_notes(view.tally)]
        if grid := view.tally.declared.grid:
            notes.append(
                f"Scores were counted on a grid of {counted(len(grid), 'threshold')}. Counts at "
                "those are exact; the areas treat scores between two of them as tied."
            )
        notes += stretch_notes(view, self.classes)
        if view.groups and view.left_by_group:
            present = set(view.group_codes()[0])
            if gone := [group_title(group) for group in view.left_by_group if group not in present]:
                notes.append(
                    f"Every row of {listed(gone)} was left out, so there are no figures there."
                )
        return notes

    def blocks(self) -> Iterator[Block]:
        yield Paragraph(self._counted(), "strong")
        origin = self.view.tally.origin
        if files := origin.files:
            names = [f"{one.name} ({counted(one.rows, 'row')})" for one in files[:ALWAYS_LISTED]]
            if more := len(files) - len(names):
                names.append(f"{more:,} more files")
            yield Paragraph(f"Read {joined(names)}.", "quiet")
        roles: dict[str, list[str]] = {}
        for key, column in origin.columns:
            role = "class scores" if key == CLASS_SCORES else key.removeprefix(DETAIL).split(":")[0]
            roles.setdefault(role, []).append(quoted(column))
        if roles:
            used = (f"{role} {', '.join(names[:ALWAYS_LISTED])}" for role, names in roles.items())
            yield Paragraph(f"Columns: {'; '.join(used)}.", "quiet")
        yield from (Paragraph(note, "quiet") for note in self.notes())

    def findings(self) -> Iterator[Finding]:
        analysis, origin = self.analysis, self.view.tally.origin
        if (
            not (origin.found and self.classes.has_truth)
            or analysis.is_group
            or analysis.is_comparison
        ):
            return
        is_perfect = analysis.has_predictions and not analysis.errors
        if is_perfect or (
            not analysis.has_predictions and analysis.value(Query.parse("roc_auc")) == 1
        ):
            columns = listed([column for _, column in origin.columns])
            yield Finding(
                "no_errors",
                f"There are no errors, and the columns ({columns}) were found, not named. "
                "Check that one holds the truth and another the model's answers.",
            )

    def _counted(self) -> str:
        analysis, view = self.analysis, self.view
        parts = [counted(view.n, "row") + (", weighted" if analysis.is_weighted else "")]
        if view.cluster and not view.has_stretches:
            parts[0] += f" in {counted(len(view.cluster.pruned().labels), 'cluster')}"
        if self.classes.uncounted is not None and not self.classes.has_nothing:
            parts[0] += " besides the true negatives"
        parts.append(counted(len(self.classes.real), *analysis.nouns))
        if analysis.has_matrix:
            parts.append(counted(analysis.errors, error_word(self.classes)))
        left = view.left_out.phrases()
        text = f"{', '.join(parts)}. " + (
            f"Left out: {joined(left)}." if left else "None left out."
        )
        if (positive := self.classes.positive) is not None:
            text += f" Positive class: {class_title(self.classes, positive)}."
        return text

    def data(self) -> Iterator[Block]:
        analysis, view, classes = self.analysis, self.view, self.classes
        yield Facts(
            {"schema": SCHEMA, "kind": "comparison" if analysis.is_comparison else "report"}
        )
        facts = {
            "n": view.n,
            "labels": [classes.labels[index] for index in listed_indices(analysis)],
            "positive": None if classes.positive is None else classes.labels[classes.positive],
            "level": self.settings.confidence.level,
        }
        if analysis.has_predictions:
            facts["errors"] = analysis.errors
        if view.tally.declared.threshold is not None and not analysis.is_comparison:
            facts["threshold"] = float(view.tally.declared.threshold)
        yield Facts(facts, section="rows")
        yield Facts(view.left_out.by_reason(), "left_out")
        answers = view.unknown_answers
        labels = Column(None, [answer for answer, _ in answers], "label", "answer", "predicted")
        rows = Column(None, [rows for _, rows in answers], "amount", "count")
        yield Table([labels, rows], "unknown_answers")
        if analysis.is_group:
            yield Facts({"files": [], "columns": [], "notes": []})
            return
        origin = view.tally.origin
        files = [{"name": one.name, "rows": one.rows} for one in origin.files]
        columns = [{"part": key, "column": column} for key, column in origin.columns]
        yield Facts({"files": files, "columns": columns, "notes": self.notes()})


class SampleSize(Section):
    def findings(self) -> Iterator[Finding]:
        support, rows = self.analysis.support.copy(), self.view.n
        if self.classes.uncounted is not None:
            support[self.classes.uncounted] = 0
        few = ((support > 0) & (support < SMALL)).nonzero()[0]
        if rows < SMALL:
            yield Finding(
                "few_rows",
                f"With {counted(rows, 'row')} there are too few to say much: read the intervals, "
                "not the values.",
            )
        elif len(few):
            titles = [class_title(self.classes, index) for index in few[:3].tolist()]
            classes = some(titles, len(few), *self.analysis.nouns)
            yield Finding(
                "few_rows",
                f"There are fewer than {SMALL} rows of {classes}, "
                f"too few to say much about {'it' if len(few) == 1 else 'them'}.",
            )
