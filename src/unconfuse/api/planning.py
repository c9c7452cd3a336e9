"""Planning a study, before there are any rows."""

from typing import Any

from unconfuse.analysis.plan import Study
from unconfuse.api.keywords import MethodName, takes_options
from unconfuse.intervals.estimate import Estimate
from unconfuse.options import given
from unconfuse.render.formats import render
from unconfuse.render.json_report import as_data


class Plan:
    """The size of a study. Print it for the whole answer."""

    def __init__(self, study: Study) -> None:
        self._study = study
        #: The cases of each class. It is None where the plan leaves that open.
        self.positives: int | None = study.positives
        self.negatives: int | None = study.negatives
        #: The people to enrol with a prevalence, and without one the cases that are needed.
        self.n: int = study.n
        #: The interval to expect for "recall", "specificity" or both.
        self.expected: dict[str, Estimate] = {key: arm.expected for key, arm in study.arms.items()}

    def to_dict(self) -> dict[str, Any]:
        """The JSON report as plain Python objects."""
        return as_data(self._study.blocks())

    def __str__(self) -> str:
        return render(self._study, "text").rstrip("\n")

    __repr__ = __str__


@takes_options()
def plan(
    *,
    recall: float | None = None,
    specificity: float | None = None,
    width: float | None = None,
    at_least: float | None = None,
    power: float | None = None,
    n: int | None = None,
    prevalence: float | None = None,
    level: float = 0.95,
    method: MethodName | None = None,
) -> Plan:
    """How many cases a study needs, for an interval's `width` or to show a rate `at_least` so high.

    Example:
        >>> import unconfuse as uc
        >>> study = uc.plan(recall=0.9, width=0.1, prevalence=0.15)
        >>> study.positives, study.n
        (141, 940)
    """
    return Plan(Study(given(locals())))
