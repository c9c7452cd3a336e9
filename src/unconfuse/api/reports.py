"""A finished report, in any format."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from unconfuse.analysis.analysis import Analysis
from unconfuse.output import PathLike
from unconfuse.render import formats
from unconfuse.sections import data_of, findings_of, sections_of
from unconfuse.sections.section import Finding

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.axes import Axes

    from unconfuse.sections.requirements import Check


class Report:
    """What `result.report()` gives. Print it, save it, or read it as a dict or a frame."""

    __slots__ = ("_analysis",)

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        # An option that cannot be met is an error now, and not when the report is shown.
        sections_of(analysis)

    @property
    def findings(self) -> list[Finding]:
        """What stands out, each with a stable `code` and its `text`."""
        return list(findings_of(self._analysis))

    @property
    def unmet(self) -> "list[Check]":
        """The requirements, given as `require=`, that do not hold."""
        if not self._analysis.settings.require:
            return []
        from unconfuse.sections.requirements import Requirements

        return [check for check in self._analysis.once(Requirements).checks if not check.is_met]

    def to_dict(self) -> dict[str, Any]:
        """The JSON report as plain Python objects."""
        from unconfuse.render.json_report import as_data

        return as_data(data_of(self._analysis))

    def to_json(self) -> str:
        """Strict JSON, in which an undefined number is null."""
        return formats.render(self._analysis, "json")

    def to_text(self, width: int = 80, colour: bool = False) -> str:
        """What `print` shows, for a terminal that is so many characters wide."""
        return formats.render(self._analysis, "text", width, colour)

    def to_csv(self) -> str:
        """One long table, with a row for each cell and figure of every section."""
        return formats.render(self._analysis, "csv")

    def to_pandas(self) -> "pandas.DataFrame":
        """The CSV report as a pandas frame. A value that is text stands in the column `name`.

        Example:
            >>> import unconfuse as uc
            >>> rows = uc.confusion_matrix([1, 1, 0, 0], [1, 0, 0, 0]).report().to_pandas()
            >>> rows.query("section == 'overall' and metric == 'accuracy'").value.item()
            0.75
        """
        import pandas

        from unconfuse.render.csv_report import NUMBERS, as_columns

        frame = pandas.DataFrame(as_columns(data_of(self._analysis)))
        return frame.astype(dict.fromkeys(NUMBERS, float))

    def to_polars(self) -> "polars.DataFrame":
        """The CSV report as a Polars frame. A value that is text stands in the column `name`."""
        import polars

        from unconfuse.render.csv_report import COLUMNS, NUMBERS, as_columns

        schema = {name: float if name in NUMBERS else str for name in COLUMNS}
        return polars.DataFrame(as_columns(data_of(self._analysis)), schema)

    def to_markdown(self) -> str:
        """What the text report says, as Markdown."""
        return formats.render(self._analysis, "markdown")

    def to_latex(self) -> str:
        r"""What the text report says, as a LaTeX fragment to `\input`."""
        return formats.render(self._analysis, "latex")

    def to_html(self) -> str:
        """One page that works offline."""
        return formats.render(self._analysis, "html")

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draws the picture of that kind, or the one that suits, on `ax` or on a new figure."""
        from unconfuse.render.plots import draw

        return draw(self._analysis, kind, ax)

    def save(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        plot: str | None = None,
        dpi: int | None = None,
    ) -> None:
        """Writes the format that the ending names. For an image, `plot` picks the picture, and
        `dpi` its dots an inch."""
        formats.save(self._analysis, path, format, plot, dpi, self._inputs())

    def _inputs(self) -> Iterable[str]:
        return self._analysis.view.tally.origin.paths

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._analysis,)

    def __str__(self) -> str:
        return self.to_text().rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from unconfuse.render.html import as_fragment

        return as_fragment(self._analysis)
