"""Models side by side: the verdicts, each model's figures, and their differences."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis, Pair
from unconfuse.analysis.blocks import (
    Block,
    Bullets,
    Column,
    Facts,
    Figures,
    Heading,
    Paragraph,
    Record,
    Records,
    Table,
    ValueKind,
)
from unconfuse.analysis.comparison import ClassChanges, Compared
from unconfuse.analysis.pictures import Chart, Forest, Matrices, Offer, Panel, drawn_rows, overlaid
from unconfuse.analysis.words import (
    brief,
    decimal,
    exact_percent,
    group_title,
    in_sentence,
    p_phrase,
    positive_note,
    threshold_text,
    with_interval,
)
from unconfuse.errors import counted, joined, option
from unconfuse.intervals.estimate import Estimate
from unconfuse.sections import data_of, findings_of, sections_of
from unconfuse.sections.matrix import cells_of, class_column
from unconfuse.sections.prevalence import AtPrevalence
from unconfuse.sections.section import Finding, Section

#: With more pairs than this, each gets one line.
_PAIRS_IN_FULL = 3
_FINDINGS_OF_MODELS = (
    "no_better_than_majority",
    "auc_below_half",
    "no_answers",
    "unknown_answers",
    "no_errors",
)
_PROJECTED = ("precision", "npv", "accuracy", "expected_cost")


class _OfModels(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.models = analysis.models
        self.compared = analysis.once(Compared)
        self.titles = {key: analysis.title(query) for key, query in self.compared.shown.items()}


class Verdicts(_OfModels):
    def blocks(self) -> Iterator[Block]:
        pairs = self.compared.pairs
        if len(pairs) > _PAIRS_IN_FULL:
            pairs = pairs[: len(self.models) - 1]
        yield Heading("Verdict" if self.compared.is_paired else "Verdict (unpaired)")
        yield Bullets(list(map(self.verdict, pairs)))
        if not self.compared.is_paired:
            yield Paragraph(
                "The models are compared as independent samples, so a difference may come from "
                "their rows as well as from the models. If they answered the same rows, compare "
                "files that have those rows' ids, which finds smaller differences.",
                "quiet",
            )

    def data(self) -> Iterator[Block]:
        yield Facts({"paired": self.compared.is_paired}, section="rows")

    def verdict(self, pair: Pair) -> str:
        (a, b), differences, lead = pair, self.compared.differences[pair], self.compared.lead_key
        standing = partial(self.compared.standing, pair)
        (estimate, _, p), name = differences[lead], in_sentence(self.titles[lead])
        test = "" if math.isnan(p) else f", {p_phrase(p)}"
        if standing(lead):
            word = "better" if standing(lead) > 0 else "worse"
            text = (
                f"{b} is {word} than {a} in {name}: {with_interval(estimate, signed=True)}{test}."
            )
        elif math.isnan(estimate.low):
            text = f"These rows cannot rank {a} and {b} by {name}: {estimate.reason}."
        else:
            low, high = (decimal(end, signed=True) for end in estimate[1:3])
            text = (
                f"These rows do not show whether {b} or {a} is better in {name}{test}. A real "
                f"difference is not ruled out: {b} minus {a} could be anywhere from {low} to "
                f"{high}."
            )
            if not estimate.low <= 0 <= estimate.high:
                text += " That range is for this pair alone, while the test allows for every pair."
        for word, side in (("better", 1), ("worse", -1)):
            names = [
                in_sentence(title) for key, title in self.titles.items() if standing(key) == side
            ]
            if names and side != standing(lead):
                text += f" {b} is clearly {word} in {joined(names[:4])}."
        return text + self._unranked(pair)

    def _unranked(self, pair: Pair) -> str:
        """What a verdict under a prevalence leaves out."""
        if self.settings.prevalence is None:
            return ""
        text = " Figures that move with the prevalence are not ranked."
        if self.settings.costs:
            projections = (self.models[name].once(AtPrevalence) for name in pair)
            a, b = (decimal(one.figures["expected_cost"].estimate.value) for one in projections)
            share = exact_percent(self.settings.prevalence)
            text += f" At {share}, {pair[1]} would cost {b} a row, and {pair[0]} {a}."
        return text


class Models(_OfModels):
    draws: ClassVar = {"models": "several models"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        for model in self.models.values():
            sections_of(model)

    @cached_property
    def figures(self) -> list[list[Estimate]]:
        """For each model, those that are shown."""
        return [
            model.estimates(list(self.compared.shown.values())) for model in self.models.values()
        ]

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Models, with {exact_percent(self.settings.confidence.level)} intervals")
        rows, columns = list(self.titles.values()), list(self.models)
        figures: Sequence[Sequence[Estimate]] = self.figures
        if len(columns) > len(rows):
            rows, columns, figures = columns, rows, list(zip(*figures, strict=True))
        yield _grid(rows, columns, figures)
        if own := dict(self.view.tally.declared.own_thresholds):
            cuts = [f"{name} at {threshold_text(own[name])}" for name in self.models]
            yield Paragraph(f"The thresholds: {joined(cuts)}.", "quiet")
        if (prevalence := self.settings.prevalence) is not None:
            projections = {name: model.once(AtPrevalence) for name, model in self.models.items()}
            yield Heading(f"At a prevalence of {exact_percent(prevalence)}")
            yield Bullets([f"{name}: {one.sentence()}" for name, one in projections.items()])
            each = [one.figures for one in projections.values()]
            asked = [query.key for query in self.analysis.asked if query.metric.better]
            wanted = dict.fromkeys([*_PROJECTED, *(key for key in asked if key not in self.titles)])
            keys = [key for key in wanted if key in each[0]]
            estimates = [[one[key].estimate for one in each] for key in keys]
            yield _grid(list(projections), [each[0][key].title for key in keys], estimates)

    def data(self) -> Iterator[Block]:
        records = (
            Record({"model": name}, chain([Facts({"name": name})], data_of(model)))
            for name, model in self.models.items()
        )
        yield Records(records, "models")

    def findings(self) -> Iterator[Finding]:
        for name, model in self.models.items():
            for code, text in findings_of(model):
                if code in _FINDINGS_OF_MODELS or (
                    code == "few_rows" and not self.compared.is_paired
                ):
                    yield Finding(code, f"{name}: {text}")
        if self.compared.is_paired:
            yield from (one for one in findings_of(model) if one.code == "few_rows")

    def pictures(self) -> Iterator[Offer]:
        yield Offer("models", self._forest, rank=1)
        offers: dict[str, dict[str, Offer]] = {}
        for name, model in self.models.items():
            for offer in (one for section in sections_of(model) for one in section.pictures()):
                if offer.is_on_page:
                    offers.setdefault(offer.kind, {})[name] = offer
        for each in offers.values():
            yield next(iter(each.values()))._replace(make=partial(_overlaid, each))

    def _forest(self) -> Forest:
        panels = list(map(Panel, self.titles.values(), zip(*self.figures, strict=True)))
        note = "The models share their rows, so two" if self.compared.is_paired else "Unpaired. Two"
        note += " whose intervals overlap may still differ clearly."
        return Forest(
            "By model", "Model", list(self.models), (), panels, [positive_note(self.classes), note]
        )


def _grid(rows: list[str], columns: list[str], figures: Sequence[Sequence[Estimate]]) -> Table:
    each = zip(columns, figures, strict=True)
    return Table([Column("", rows), *(Column(title, values, "figure") for title, values in each)])


def _overlaid(offers: dict[str, Offer]) -> Chart:
    charts = {name: offer.make() for name, offer in offers.items()}
    return overlaid({name: chart for name, chart in charts.items() if isinstance(chart, Chart)})


class Differences(_OfModels):
    draws: ClassVar = {"difference": "two models' predictions", "pairs": "several models"}

    def blocks(self) -> Iterator[Block]:
        pairs, differences = self.compared.pairs, self.compared.differences
        if len(pairs) <= _PAIRS_IN_FULL:
            yield from chain.from_iterable(map(self._shown_pair, pairs))
        else:
            lead = self.compared.lead_key
            yield Heading(f"{self.titles[lead]}, pair by pair")
            values = Column("difference", [differences[pair][lead] for pair in pairs], "difference")
            yield Table([Column("", [f"{b} minus {a}" for a, b in pairs]), values])
        if len(pairs) > 1:
            yield Paragraph(
                f"Each p allows for all {len(pairs)} pairs (Holm); each interval is for its own "
                "pair.",
                "quiet",
            )

    def methods(self) -> Iterator[str]:
        if not self.compared.is_paired:
            yield "The models were judged on different cases, and compared as independent samples."
        if len(self.compared.pairs) > 1:
            yield "P values were adjusted for all pairs of models (Holm 1979)."
        pairs = self.compared.pairs if len(self.compared.pairs) <= _PAIRS_IN_FULL else []
        changed = (len(self.compared.class_changes(pair).indices) for pair in pairs)
        parts = [self.analysis.nouns[1]] if self.view.predicted and any(changed) else []
        for part in parts + ["groups"] * bool(pairs and self.view.groups):
            yield f"P values within {part} were adjusted for all {part} (Holm 1979)."

    def _shown_pair(self, pair: Pair) -> Iterator[Block]:
        (a, b), differences, top = pair, self.compared.differences[pair], self.settings.top
        ratios = self.compared.ratios
        titles = {key: title for key, title in self.titles.items() if key not in ratios}
        if titles:
            yield Heading(f"{b} minus {a}")
            values = Column("difference", [differences[key] for key in titles], "difference")
            yield Table([Column("", list(titles.values())), values])
        if ratios:
            yield Heading(f"{b} divided by {a}")
            values = Column("ratio", [one[pair] for one in ratios.values()], "interval")
            p = Column("p", [differences[key].p_adjusted for key in ratios], "p")
            yield Table([Column("", [self.titles[key] for key in ratios]), values, p])
        if self.view.predicted:
            if self.compared.is_paired:
                fixed, broken = self.analysis.fixed_and_broken(pair)
                yield Paragraph(
                    f"{b} fixes {counted(fixed, 'row')} that {a} gets wrong, and breaks "
                    f"{broken:,} that it gets right."
                    if self.classes.has_truth
                    else f"Only {b} agrees with the comparator on {counted(fixed, 'row')}, and "
                    f"only {a} on {broken:,}."
                )
            changes = self.compared.class_changes(pair)
            if changed := len(changes.indices):
                yield self._class_table(ClassChanges._make(part[:top] for part in changes))
                noun = self.analysis.nouns[1]
                text = f"Each p allows for all {noun} (Holm)."
                if changed > top:
                    text += f" These are {top:,} of the {changed:,} {noun} that changed"
                    text += f"; for all of them pass {option('top', changed)}."
                yield Paragraph(text, "quiet")
        if size := len(self.compared.group_differences[pair]):
            shown = range(size) if self.settings.lists_all(size) else self._clearest(pair)[:top]
            yield self._group_table(pair, shown)
            more = f" For all of them pass {option('top', size)}." if len(shown) < size else ""
            yield Paragraph(f"Each p allows for all groups (Holm).{more}", "quiet")

    @property
    def _share_right(self) -> str:
        """Any class's recall. Words such as sensitivity belong to the positive class alone."""
        if not self.classes.has_truth:
            return "agreement"
        return "share right" if "recall" in self.settings.vocabulary else "recall"

    def _class_table(self, changes: ClassChanges) -> Table:
        is_paired = self.compared.is_paired
        kind: ValueKind = "amount" if is_paired else "label"
        fixed, broken = ("fixed", "broken") if self.classes.has_truth else ("gained", "lost")
        columns = [
            class_column("most changed", self.classes, changes.indices),
            class_column(None, self.classes, changes.indices, "label"),
            Column("rows", self.analysis.support[changes.indices], "amount", "support"),
            Column(fixed if is_paired else None, changes.fixed, kind, "fixed"),
            Column(broken if is_paired else None, changes.broken, kind, "broken"),
            Column(
                f"in {self._share_right}",
                changes.recall,
                "difference",
                "differences/recall",
            ),
        ]
        return Table(columns, "classes", "difference")

    def _clearest(self, pair: Pair) -> list[int]:
        order = np.argsort([one.p for one in self.compared.group_differences[pair]], kind="stable")
        return list(order.tolist())

    def _group_table(self, pair: Pair, shown: Sequence[int]) -> Table:
        parts = list(self.analysis.groups.items()) if shown else []
        differences, lead = self.compared.group_differences[pair], self.compared.lead_key
        columns = [
            Column("group", [group_title(parts[at][0]) for at in shown], field="group"),
            Column(None, [parts[at][0] for at in shown], "label", "group"),
            Column("rows", [parts[at][1].view.n for at in shown], "amount", "n"),
            Column(
                f"in {in_sentence(self.titles[lead])}",
                [differences[at] for at in shown],
                "difference",
                "difference",
            ),
        ]
        return Table(columns, "groups", "group_difference")

    def data(self) -> Iterator[Block]:
        pairs = self.compared.pairs
        yield Records(
            (Record({"model": f"{b} minus {a}"}, self._pair((a, b))) for a, b in pairs), "pairs"
        )

    def _pair(self, pair: Pair) -> Iterator[Block]:
        yield Facts(
            {"a": pair[0], "b": pair[1], "verdict": self.analysis.once(Verdicts).verdict(pair)}
        )
        yield Figures(self.compared.differences[pair], "differences", "difference")
        ratios = {
            key: self.compared.differences[pair][key]._replace(estimate=one[pair])
            for key, one in self.compared.ratios.items()
        }
        yield Figures(ratios, "ratios", "ratio")
        has_changes = self.view.predicted and self.compared.is_paired
        fixed, broken = self.analysis.fixed_and_broken(pair) if has_changes else (None, None)
        yield Facts({"fixed": fixed, "broken": broken}, section="difference")
        yield (
            self._class_table(self.compared.class_changes(pair))
            if self.view.predicted
            else Facts({"classes": []})
        )
        yield self._group_table(pair, range(len(self.compared.group_differences[pair])))

    def pictures(self) -> Iterator[Offer]:
        first, *_, last = self.models
        yield Offer("pairs", self._pairs_forest)
        # Counts of different rows cannot be subtracted.
        if self.models[first].has_matrix and self.compared.is_paired:
            yield Offer("difference", lambda: self._heatmap(first, last), rank=2)
        if self.view.predicted and len(
            (changes := self.compared.class_changes((first, last))).indices
        ):
            yield Offer("classes", lambda: self._class_forest(first, last, changes))
        if self.view.groups:
            yield Offer("groups", lambda: self._group_forest(first, last))

    def _pairs_forest(self) -> Forest:
        """Each later model against the first."""
        first, *later = self.models
        each = [self.compared.differences[first, model] for model in later]
        panels = [
            Panel(title, [one[key].estimate for one in each], Estimate(0))
            for key, title in self.titles.items()
        ]
        return Forest(
            f"Each model minus {brief(first)}",
            "Model",
            later,
            (),
            panels,
            [positive_note(self.classes)],
        )

    def _heatmap(self, a: str, b: str) -> Matrices:
        fixed, broken = self.analysis.fixed_and_broken((a, b))
        gains, loses = ("fixes", "breaks") if self.classes.has_truth else ("gains", "loses")
        title = f"{brief(b)} minus {brief(a)}: {gains} {counted(fixed, 'row')}, {loses} {broken:,}"
        earlier, later = (self.models[name].once(cells_of) for name in (a, b))
        return Matrices(title, self.classes, later, earlier)

    def _class_forest(self, a: str, b: str, changes: ClassChanges) -> Forest:
        size = len(changes.indices)
        shown = drawn_rows(size, range(size), self.settings.top)
        indices, (noun, plural) = changes.indices[shown], self.analysis.nouns
        return Forest(
            f"{brief(b)} minus {brief(a)}, in the {plural} that changed most",
            noun.capitalize(),
            class_column("", self.classes, indices).values,
            self.analysis.support[indices],
            [
                Panel(
                    f"Change in {self._share_right}",
                    [changes.recall[at].estimate for at in shown],
                    Estimate(0),
                )
            ],
        )

    def _group_forest(self, a: str, b: str) -> Forest:
        clearest = self._clearest((a, b))
        shown = drawn_rows(len(clearest), clearest, self.settings.top)
        names, _, rows, differences = (
            one.values for one in self._group_table((a, b), shown).columns
        )
        title = f"Difference in {self.titles[self.compared.lead_key]}"
        notes = [f"The {len(shown):,} clearest of {len(clearest):,} groups."]
        return Forest(
            f"{brief(b)} minus {brief(a)}, by group",
            "Group",
            names,
            rows,
            [Panel(title, [one.estimate for one in differences], Estimate(0))],
            notes if len(shown) < len(clearest) else [],
        )
