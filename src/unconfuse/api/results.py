"""What every result can do: report, draw, add up and be saved."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, Unpack

from unconfuse.api.keywords import Judging
from unconfuse.api.pooling import pooled
from unconfuse.output import PathLike
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.reshaping import settled
from unconfuse.tally.table import Tally
from unconfuse.tally.view import View
from unconfuse.tally.viewing import view

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from unconfuse.api.reports import Report
    from unconfuse.render.formats import AnySummary
    from unconfuse.summary.settings import Settings


class Result:
    """A tally with its cleaned view. It never changes."""

    __slots__ = ("_tally", "_view")
    #: What a saved file calls this kind of result.
    _kind: ClassVar[str]

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._view = view(tally)

    @classmethod
    def _of_view(
        cls, part: View, declared: Declared = NOTHING_DECLARED, *, whole: bool = False
    ) -> Self:
        """A result of cells that have been cleaned already."""
        return cls(settled(part, whole=whole).declaring(declared))

    @property
    def labels(self) -> list[Label]:
        """The classes, in the order of the matrix's rows and columns."""
        return list(self._view.classes.labels)

    @property
    def positive(self) -> Label:
        """The positive class, or None if there is none."""
        classes = self._view.classes
        return None if classes.positive is None else classes.labels[classes.positive]

    @property
    def n(self) -> int:
        """The rows that were judged, whatever their weights."""
        return self._view.n

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that are not in `n`, by reason."""
        return self._view.left_out._asdict()

    def report(self, **judging: Unpack[Judging]) -> "Report":
        """Findings, metrics and intervals, to print, save or read as a dict."""
        from unconfuse.api.reports import Report, settings_of

        settings, display = settings_of(**(self._defaults() | judging))
        return Report(self._summarise(settings), display)

    def plot(
        self, kind: str | None = None, ax: "Axes | None" = None, **judging: Unpack[Judging]
    ) -> "Axes":
        """Draws on `ax`, or on a new figure. docs/pictures.md lists the kinds."""
        return self.report(**judging).plot(kind, ax)

    def save(self, path: PathLike) -> None:
        """Writes the whole tally, for `uc.load` or for pooling with other results."""
        from unconfuse.tally.saved import ROWS, save_result

        save_result(path, self._kind, {ROWS: self._tally}, self._saved_settings())

    def _defaults(self) -> dict[str, Any]:
        """The keywords of `report` that this result has settled."""
        return {}

    def _saved_settings(self) -> Mapping[str, Any]:
        return self._defaults()

    def _summarise(self, settings: "Settings") -> "AnySummary":
        from unconfuse.summary.building import summarise

        return summarise(self._view, settings)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Result) or type(other) is not type(self):
            return NotImplemented
        return type(self)(pooled([self._tally, other._tally], of_score=self._kind == "sweep"))

    def __radd__(self, other: int) -> Self:
        """`sum` starts from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same classes, in the same order, and the same cells."""
        if not isinstance(other, Result) or type(other) is not type(self):
            return NotImplemented
        return self._defaults() == other._defaults() and self._view.says_the_same_as(other._view)

    def __hash__(self) -> int:
        return hash((self._view.classes.labels, self.n))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally,)

    def __str__(self) -> str:
        return str(self.report())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n:,} rows, {self._view.size:,} classes>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()
