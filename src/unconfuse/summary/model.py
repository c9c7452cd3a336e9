"""Everything that a report says. Renderers read this and compute no statistics.

Classes are referred to by their place in `Summary.classes`. What only some outputs need, and
costs time, is a function that remembers its result.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from unconfuse.inference.estimate import Confidence, Difference, Estimate, Estimates
from unconfuse.metrics.table import Outcomes
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints
from unconfuse.tally.labels import Label
from unconfuse.tally.table import LeftOut, Origin
from unconfuse.tally.view import Classes

Normalize = Literal["actual", "predicted", "all"]
Group = tuple[Label, ...]


class Finding(NamedTuple):
    code: str
    text: str


class Figure(NamedTuple):
    title: str
    estimate: Estimate
    #: For a proportion, the part and the whole.
    counts: tuple[float, float] | None = None


class Column(NamedTuple):
    """One metric for every class or every group."""

    title: str
    estimates: Estimates
    lower_is_better: bool = False


class Cells(NamedTuple):
    """The cells that have rows, by actual and then predicted. The place past the last class is
    no answer."""

    actual: Codes
    predicted: Codes
    rows: Ints
    weight: Floats | None
    #: Each cell's share of its actual class, of its predicted class, or of all.
    shares: Callable[[Normalize], Floats]

    @property
    def mass(self) -> Array:
        return self.rows if self.weight is None else self.weight


class Confusion(NamedTuple):
    actual: int
    predicted: int
    rows: int
    #: Of the actual class.
    share: float
    #: Of all errors, or of all cost.
    part: float
    cost: float | None = None


class MatrixSummary(NamedTuple):
    cells: Cells
    errors: int
    #: Rows of each actual class, and the classes that have rows on either side.
    support: Ints
    present: Bools
    #: Of each class, weighted where there are weights.
    counts: Outcomes
    overall: Mapping[str, Figure]
    by_class: Mapping[str, Column]
    averages: Mapping[str, Mapping[str, Estimate]]
    #: The positive class's figures, if there is one.
    of_positive: Mapping[str, Figure]
    #: The metrics that pages for people show, in order. Data formats hold them all.
    shown: Sequence[str]
    shown_by_class: Sequence[str]
    #: Whether the user chose what is shown.
    is_chosen: bool
    is_diagnostic: bool
    #: The commonest first.
    confusions: Sequence[Confusion]
    #: The classes with actual rows, worst first by the metric `ranked_by`.
    worst: Sequence[int]
    ranked_by: str
    commonest: int
    no_information_rate: float
    p_above_no_information: float

    @property
    def has_no_answers(self) -> bool:
        return bool((self.cells.predicted == len(self.support)).any())


class Curve(NamedTuple):
    """The positive class at some thresholds, strictest first."""

    thresholds: Floats
    outcomes: Outcomes
    #: By name; "expected_cost" with costs, and "projected_precision" with a prevalence.
    metrics: Mapping[str, Floats]


class Bin(NamedTuple):
    """Rows of like probability, and how often they were positive."""

    rows: int
    lowest: float
    highest: float
    predicted: float
    observed: Estimate


class Benefit(NamedTuple):
    """Net benefit at each threshold probability. That of flagging nobody is 0."""

    thresholds: Floats
    model: Floats
    flag_all: Floats


class ScoreSummary(NamedTuple):
    #: "roc_auc", "average_precision" and "brier".
    figures: Mapping[str, Figure]
    lower_is_positive: bool
    positives: int
    negatives: int
    prevalence: float
    #: At most 500 thresholds, with the report's own among them.
    curve: Callable[[], Curve]
    #: Empty and None unless the scores are probabilities.
    reliability: Sequence[Bin]
    benefit: Benefit | None
    #: Whether the user asked for the score, so that its tables are worth their room.
    is_asked: bool


class ClassScoreSummary(NamedTuple):
    #: "roc_auc" (macro), "weighted_roc_auc" and "top_K_accuracy" for each K.
    figures: Mapping[str, Figure]
    roc_auc: Column


class CostSummary(NamedTuple):
    expected: Estimate
    total: float
    #: The classes that were priced, which are finer than the report's if those were folded.
    classes: Classes
    best_constant: int
    constant_cost: float
    dearest: Sequence[Confusion]


class Volume(NamedTuple):
    size: int
    unit: str = "cases"


class ProjectionSummary(NamedTuple):
    prevalence: float
    figures: Mapping[str, Figure]
    volume: Volume | None
    #: What is expected of that many cases: "tp", "fn", "fp" and "tn".
    expected: Mapping[str, Estimate]
    #: With costs: the cheapest class to answer always, and what that costs a row.
    best_constant: tuple[int, float] | None = None


class Gap(NamedTuple):
    """A group's rate, `b`, minus another's, `a`. Groups are places in `GroupsSummary.groups`."""

    metric: str
    a: int | None
    b: int | None
    estimate: Estimate


class GroupsSummary(NamedTuple):
    columns: Sequence[str]
    groups: Sequence[Group]
    rows: Ints
    #: A rate whose `rows` are under `small` is marked, and stays out of the gaps.
    rates: Mapping[str, Column]
    pooled: Mapping[str, Estimate]
    small: int
    gaps: Sequence[Gap]
    reference: int | None
    #: Places, the group that fares worst first.
    worst: Sequence[int]
    #: A group's own report.
    report: Callable[[int], "Summary"]


class Folded(NamedTuple):
    """One of the actual classes that were folded into the positive or the negative one."""

    label: Label
    title: str
    is_positive: bool
    rows: int
    errors: int
    error_rate: Estimate


class ChoiceSummary(NamedTuple):
    #: In words: "recall of at least 0.9".
    goal: str
    is_met: bool
    #: What the choice amounts to, or why the goal is out of reach.
    verdict: str
    assurance: float | None
    neighbours: Curve
    #: The place of the report's threshold among its neighbours.
    chosen: int


class Check(NamedTuple):
    requirement: str
    #: The group, model or pair that it was checked on, or "".
    subject: str
    value: float
    is_met: bool
    reason: str | None = None


class Basis(NamedTuple):
    """What was counted."""

    n: int
    left_out: LeftOut
    origin: Origin
    notes: Sequence[str]
    is_weighted: bool
    clusters: int | None
    confidence: Confidence


class Summary(NamedTuple):
    """One model's report."""

    basis: Basis
    classes: Classes
    #: None for scores with no threshold.
    matrix: MatrixSummary | None
    findings: Sequence[Finding] = ()
    threshold: float | None = None
    scores: ScoreSummary | None = None
    class_scores: ClassScoreSummary | None = None
    costs: CostSummary | None = None
    projection: ProjectionSummary | None = None
    groups: GroupsSummary | None = None
    choice: ChoiceSummary | None = None
    #: Most errors first.
    folded: Sequence[Folded] = ()
    checks: Sequence[Check] = ()

    def figures(self) -> dict[str, Figure]:
        """Every single figure of the rows as they are, by name. Averages read `macro.f1`."""
        figures = dict(self.scores.figures) if self.scores else {}
        if matrix := self.matrix:
            figures |= {**matrix.overall, **matrix.of_positive}
            for key, estimate in matrix.averages["macro"].items():
                figures[f"macro.{key}"] = Figure(f"Macro {matrix.by_class[key].title}", estimate)
        if self.costs:
            figures["expected_cost"] = Figure("Expected cost", self.costs.expected)
        return figures


class ClassChange(NamedTuple):
    place: int
    support: int
    fixed: int
    broken: int
    recall: Difference


class Pair(NamedTuple):
    """Model `b` against model `a`, on the same rows."""

    a: str
    b: str
    differences: Mapping[str, Difference]
    #: Rows that only `b` gets right, and rows that only `a` does. None for scores alone.
    fixed: int | None
    broken: int | None
    #: The classes with a changed row, most changed first.
    classes: Sequence[ClassChange]
    #: The difference in the leading metric within each group.
    groups: Sequence[tuple[Group, int, Difference]]
    verdict: str


class ComparisonSummary(NamedTuple):
    basis: Basis
    classes: Classes
    models: Mapping[str, Summary]
    #: The compared metrics that pages show, with their titles. The first leads the verdicts.
    titles: Mapping[str, str]
    #: Each model's figure for each of those metrics.
    figures: Mapping[str, Mapping[str, Estimate]]
    pairs: Sequence[Pair]
    findings: Sequence[Finding]
    checks: Sequence[Check] = ()
