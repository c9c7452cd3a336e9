"""What a section is made of. Values are typed and unformatted, so every format can take them.

People are shown the prose, and whatever has a title. JSON, CSV and frames hold whatever has a key.
A key is a path in the JSON report, with `/` between its steps.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from unconfuse.analysis.cells import Cells
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.intervals.estimate import Difference, Estimate
from unconfuse.tally.view import Classes

Tone = Literal["", "good", "bad", "quiet", "strong"]
ValueKind = Literal[
    "text",
    #: A label as it came, which JSON keeps as a number or a boolean if it is one.
    "label",
    #: Rows, or a sum of weights or costs.
    "amount",
    #: A proportion's part and whole.
    "counts",
    "decimal",
    "percent",
    "threshold",
    "p",
    #: An `Estimate`, in one cell with its interval.
    "figure",
    #: An `Estimate`, whose interval has a column of its own. A "gap" is signed, and "cases" whole.
    "interval",
    "gap",
    "cases",
    #: A `Difference`: a gap with a p value.
    "difference",
]
#: A column of the CSV report.
CsvField = Literal["model", "group", "actual", "predicted", "name", "metric", "value", "reason"]


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    tone: Tone = ""


class Bullets(NamedTuple):
    items: Sequence[str]


class Column(NamedTuple):
    #: None keeps it from people.
    title: str | None
    #: A list or an array. Figures are a list, where None is an empty cell, or `Estimates`.
    values: Any
    kind: ValueKind = "text"
    #: None keeps it from JSON, and "" puts a figure's keys in the record itself.
    key: str | None = None
    #: The CSV column that it fills, to say which row this is. Other columns each make a CSV row.
    field: CsvField | None = None
    #: The rows whose value gets an asterisk, which a paragraph should explain.
    starred: Sequence[int] = ()


class Table(NamedTuple):
    """In JSON, a list with a record for each row."""

    columns: Sequence[Column]
    key: str | None = None
    #: What CSV calls it, if not the last step of the key.
    section: str | None = None
    #: The rows that stand out, such as an average.
    strong: Sequence[int] = ()


class Figures(NamedTuple):
    """Figures by name. In JSON they join the object at the key. People see each `MetricValue`."""

    figures: Mapping[str, MetricValue | Difference | Estimate]
    key: str | None = None
    section: str | None = None
    #: Whether people are shown each interval's method.
    with_methods: bool = False


class Facts(NamedTuple):
    """Plain values by name, for data formats only. In JSON they join the object at the key."""

    values: Mapping[str, Any]
    key: str = ""
    #: What CSV calls them, if not the last step of the key. It leaves out those with no name.
    section: str | None = None


class Record(NamedTuple):
    #: The CSV columns that all its rows fill.
    fields: Mapping[CsvField, str]
    blocks: "Iterable[Block]"


class Records(NamedTuple):
    """In JSON, a list of objects that are each made of blocks, such as each group's report."""

    records: Iterable[Record]
    key: str


class Counts(NamedTuple):
    """The matrix itself, which each format lays out in its own way."""

    classes: Classes
    cells: Cells


Block = Heading | Paragraph | Bullets | Table | Figures | Facts | Records | Counts
