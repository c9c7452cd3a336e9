"""A finished report, in any format."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from unconfuse.api.keywords import Judging
from unconfuse.api.sources import check_keywords
from unconfuse.errors import InputError
from unconfuse.inference.estimate import confidence
from unconfuse.output import PathLike
from unconfuse.render import formats
from unconfuse.render.document import Display, Layout, checked_choice
from unconfuse.summary.model import Check, Finding, Normalize
from unconfuse.summary.pricing import costs_of
from unconfuse.summary.settings import (
    Settings,
    checked_prevalence,
    checked_ranks,
    checked_volume,
    several,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def settings_of(**judging: Any) -> tuple[Settings, Display]:
    check_keywords(judging, Judging)
    get = judging.get
    given = get("require") or ()
    required = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(one, str) and several(one) for one in required):
        raise InputError("A requirement is empty, or not text.", "Write one such as 'recall>=0.9'.")
    checked_choice("normalize", get("normalize"), Normalize)
    checked_choice("layout", get("layout"), Layout)
    prevalence, (top,) = checked_prevalence(get("prevalence")), checked_ranks("top", get("top", 10))
    settings = Settings(
        metrics=several(get("metrics")),
        confidence=confidence(get("level", 0.95), get("method")),
        costs=costs_of(get("cost_fn"), get("cost_fp"), get("costs")),
        prevalence=prevalence,
        volume=checked_volume(get("volume"), prevalence),
        top_k=checked_ranks("top_k", get("top_k")),
        reference=get("reference"),
        require=several(required),
        top=top,
    )
    return settings, Display(get("normalize"), get("layout") or "actual-rows", top)


class Report:
    """What `result.report()` gives. Print it, save it, or read it as a dict."""

    __slots__ = ("_display", "_summary")

    def __init__(self, summary: formats.AnySummary, display: Display) -> None:
        self._summary = summary
        self._display = display

    @property
    def findings(self) -> list[Finding]:
        return list(self._summary.findings)

    @property
    def unmet(self) -> list[Check]:
        """The requirements, given as `require=`, that do not hold."""
        return [check for check in self._summary.checks if not check.is_met]

    def to_dict(self) -> dict[str, Any]:
        """The JSON report as plain Python objects."""
        return formats.data_of(self._summary)

    def to_json(self) -> str:
        return self._render("json")

    def to_text(self, width: int = 80, colour: bool = False) -> str:
        display = self._display._replace(width=width, colour=colour)
        return formats.render(self._summary, "text", display)

    def to_csv(self) -> str:
        return self._render("csv")

    def to_markdown(self) -> str:
        return self._render("markdown")

    def to_latex(self) -> str:
        return self._render("latex")

    def to_html(self) -> str:
        """One page that works offline."""
        return self._render("html")

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Axes":
        from unconfuse.render.plots import draw

        return draw(self._summary, kind, self._display, ax)

    def save(self, path: PathLike, format: str | None = None, *, plot: str | None = None) -> None:
        """Writes the format that the ending names. `plot` picks the picture for an image."""
        formats.save(self._summary, path, self._display, format, plot, self._inputs())

    def _inputs(self) -> Iterable[str]:
        return [one.path for one in self._summary.basis.origin.files if one.path]

    def _render(self, format: str) -> str:
        return formats.render(self._summary, format, self._display)

    def __str__(self) -> str:
        return self.to_text().rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from unconfuse.render.notebook import as_fragment

        return as_fragment(self._summary, self._display)
