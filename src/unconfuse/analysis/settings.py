"""What a report is asked to judge and show."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from unconfuse.analysis.costs import Costs, costs_of
from unconfuse.analysis.words import in_sentence
from unconfuse.intervals.estimate import Confidence
from unconfuse.metrics.query import Average, Query
from unconfuse.metrics.registry import canonical
from unconfuse.option_kinds import Volume
from unconfuse.options import report_options

Normalize = Literal["actual", "predicted", "all"]
#: Up to this many classes or groups are all listed, whatever `top` is.
ALWAYS_LISTED = 20
_AVERAGES = get_args(Average)

#: Names in `metrics` that stand for several, each with the title that its field uses.
METRIC_SETS = {
    "diagnostic": {
        "recall": "Sensitivity",
        "specificity": "Specificity",
        "precision": "PPV",
        "npv": "NPV",
        "lr_positive": "LR+",
        "lr_negative": "LR-",
        "dor": "Diagnostic odds ratio",
        "prevalence": "Prevalence",
        "accuracy": "Accuracy",
    },
    "agreement": {
        "recall": "Positive percent agreement",
        "specificity": "Negative percent agreement",
        "accuracy": "Overall percent agreement",
        "kappa": "Cohen's kappa",
    },
}
#: More titles that a name in `metrics` brings, such as those of image segmentation.
_MORE_TITLES = {
    "agreement": METRIC_SETS["agreement"] | {"error_rate": "Disagreement rate"},
    **{name: {"jaccard": "IoU"} for name in ("miou", "mean_iou")},
    **{name: {"f1": "Dice"} for name in ("dice", "mean_dice")},
}


class Settings(NamedTuple):
    """The options that several sections share. A section reads its own from `options`."""

    metrics: tuple[str, ...] = ()
    confidence: Confidence = Confidence()
    costs: Costs | None = None
    prevalence: float | None = None
    volume: Volume | None = None
    reference: Any = None
    require: tuple[str, ...] = ()
    normalize: Normalize | None = None
    layout: Literal["actual-rows", "predicted-rows"] = "actual-rows"
    #: How many classes, confusions and groups to list where there are too many for all.
    top: int = 10
    #: Every option of a report, checked, by its keyword.
    options: Mapping[str, Any] = {}
    #: The average and the name of each of `metrics` that was asked for as in "macro.f1".
    averages: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """From the keywords of `report`, which it checks."""
        checked = report_options(options)
        shared = {key: checked[key] for key in cls._fields if key in checked}
        shared["confidence"] = Confidence(checked["level"], checked["method"])
        shared["costs"] = costs_of(checked)
        if names := shared["metrics"]:
            parts = [name.partition(".") for name in names]
            shared["averages"] = tuple(part[::2] for part in parts if part[0] in _AVERAGES)
            shared["metrics"] = tuple(
                rest if first in _AVERAGES else name
                for name, (first, _, rest) in zip(names, parts, strict=True)
            )
        return cls(**shared, options=checked)

    @property
    def vocabulary(self) -> dict[str, str]:
        """The titles that the field which was asked for gives to metrics."""
        known = METRIC_SETS | _MORE_TITLES
        sets = (known.get(canonical(name), {}) for name in self.metrics)
        return {key: title for titles in sets for key, title in titles.items()}

    def title(self, query: Query) -> str:
        """What the report calls a figure."""
        title = self.vocabulary.get(query.key, query.title) if self.metrics else query.title
        return f"{query.average.capitalize()} {in_sentence(title)}" if query.average else title

    def word(self, name: str) -> str:
        """A metric inside a sentence."""
        return in_sentence(self.title(Query.parse(name)))

    def a(self, name: str) -> str:
        """A metric after its article: "a recall", "an NPV"."""
        word = self.word(name)
        return f"{'an' if word[0] in 'aeiouFLMN' else 'a'} {word}"

    def of_group(self) -> "Settings":
        """For one group, without what a report says or checks only once."""
        return self.of_model()._replace(reference=None, require=())

    def of_model(self) -> "Settings":
        """For one of several models, which must itself meet the requirements on its figures."""
        own = tuple(rule for rule in self.require if not rule.startswith("diff."))
        options = {**self.options, "methods": False, "flagged": None}
        return self._replace(require=own, options=options)

    def lists_all(self, size: int) -> bool:
        return size <= max(self.top, ALWAYS_LISTED)
