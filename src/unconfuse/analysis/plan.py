"""A study's plan: the cases that it needs, and what they can be expected to show."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from unconfuse.analysis.blocks import Block, Facts, Figures, Heading, Paragraph
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import exact_percent, percent
from unconfuse.errors import InputError, counted, joined, option
from unconfuse.intervals import sample_size
from unconfuse.intervals.estimate import Confidence, Estimate
from unconfuse.options import checked, of_stages

_SIDES = {"recall": "positive", "specificity": "negative"}


class Arm(NamedTuple):
    """The cases of one class, and the rate that is measured on them."""

    cases: int
    expected: Estimate
    #: With a limit to beat: the chance of doing so, and the most errors with which a study does.
    power: float | None
    allowed: int | None


class Study:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options = checked(options)
        self.settings = Settings.of(of_stages(options, "price", "judge"))
        rates = {name: options[name] for name in _SIDES if name in options}
        _refuse_unclear(options, rates)
        level, prevalence = self.settings.confidence.level, self.settings.prevalence
        self.limit = options.get("at_least")
        self.confidence = Confidence(level, "exact") if self.limit else self.settings.confidence
        shares = {} if prevalence is None else {"recall": prevalence, "specificity": 1 - prevalence}
        if "n" in options:
            self.n: int = options["n"]
            cases = {name: _floor(self.n * shares.get(name, 1)) for name in rates}
        else:
            cases = {name: self._needed(rate) for name, rate in rates.items()}
            people = (-_floor(-cases[name] / shares[name]) for name in rates)
            self.n = max(people) if shares else sum(cases.values())
        if not all(cases.values()):
            raise InputError("So few people hold no case of a class.", f"Raise {option('n')}.")
        self.arms = {name: self._arm(rate, cases[name]) for name, rate in rates.items()}
        # The other class's cases come with those that were needed.
        rest = self.n - sum(cases.values()) if shares else None
        self.positives, self.negatives = (cases.get(name, rest) for name in _SIDES)

    def _needed(self, rate: float) -> int:
        if self.limit is None:
            return sample_size.cases_for_width(rate, self.options["width"], self.confidence)
        power = self.options.get("power", 0.8)
        return sample_size.cases_for_power(rate, self.limit, power, self.confidence.level)

    def _arm(self, rate: float, cases: int) -> Arm:
        expected = sample_size.expected_interval(rate, cases, self.confidence)
        if self.limit is None:
            return Arm(cases, expected, None, None)
        found = sample_size.exact_power(rate, self.limit, np.array(cases), self.confidence.level)
        return Arm(cases, expected, float(found[0]), int(found[1]))

    def blocks(self) -> Iterator[Block]:
        sizes = joined([counted(arm.cases, _SIDES[name]) for name, arm in self.arms.items()])
        prevalence = self.settings.prevalence
        if "n" not in self.options:
            yield Paragraph(f"The study needs {sizes}.", "strong")
        elif prevalence is None:
            yield Paragraph(f"The study has {sizes}.", "strong")
        if prevalence is not None:
            yield Paragraph(
                f"At a prevalence of {exact_percent(prevalence)}, "
                f"{counted(self.n, 'person', 'people')} hold that many on average. Go on "
                "enrolling until you have them."
                if "n" not in self.options
                else f"At a prevalence of {exact_percent(prevalence)}, "
                f"{counted(self.n, 'person', 'people')} hold {sizes} on average."
            )
        yield from (Paragraph(self._test(name)) for name in self.arms if self.limit)
        facts = {"positives": self.positives, "negatives": self.negatives, "n": self.n}
        yield Facts({"schema": 1, "kind": "plan", "level": self.confidence.level})
        yield Facts(facts | {"prevalence": prevalence}, section="plan")
        if self.limit:
            yield Facts({name: arm.power for name, arm in self.arms.items()}, "power")
        yield Heading("The interval to expect, if the study observes what you expect")
        figures = {name: MetricValue(name.title(), arm.expected) for name, arm in self.arms.items()}
        yield Figures(figures, "expected", with_methods=True)

    def _test(self, name: str) -> str:
        cases, expected, power, allowed = self.arms[name]
        claim = f"that {name} is above {self.limit:g}"
        if power is None or allowed is None or allowed < 0:
            return f"No result of {counted(cases, _SIDES[name])} can show {claim}."
        return (
            f"If {name} is {expected.value:g}, the study has a chance of {percent(power)} to show "
            f"{claim}, by an exact one-sided test at "
            f"{exact_percent(round((1 - self.confidence.level) / 2, 12))}. It does so with at most "
            f"{counted(allowed, 'error')} among the {counted(cases, _SIDES[name])}."
        )


def _floor(value: float) -> int:
    # 141 / 0.15 is 940, whatever its last binary digit says.
    return math.floor(round(value, 6))


def _refuse_unclear(options: Mapping[str, Any], rates: Mapping[str, float]) -> None:
    if not rates:
        raise InputError(
            "There is no rate to plan for.",
            f"Say what you expect, with {option('recall')} or {option('specificity')}.",
        )
    if not options.keys() & {"width", "at_least", "n"}:
        aims = joined([option("width"), option("at_least"), option("n")], "or")
        raise InputError("There is nothing that the study is to achieve.", f"Pass {aims}.")
    if "n" in options and len(rates) > 1 and "prevalence" not in options:
        raise InputError(
            f"It is not known how {option('n', options['n'])} divides into the two classes.",
            f"Pass {option('prevalence')}.",
        )
    if "at_least" in options and options.get("method") == "wilson":
        raise InputError("Power is that of the exact test.", f"Leave out {option('method')}.")
    for name, rate in rates.items():
        if rate <= options.get("at_least", 0):
            raise InputError(
                f"No study can show that a {name} of {rate:g} is above {options['at_least']:g}.",
                f"{option(name)} is the rate that you expect, and must be the higher one.",
            )
