"""How a classifier is wrong, how sure that is, and what to do about it.

import unconfuse as uc

print(uc.confusion_matrix(actual, predicted))
"""

from importlib import import_module
from typing import TYPE_CHECKING

from unconfuse.version import VERSION

if TYPE_CHECKING:
    from unconfuse.api.accumulator import Accumulator as Accumulator
    from unconfuse.api.boxes import BoxMatrix as BoxMatrix
    from unconfuse.api.class_scores import ClassScores as ClassScores
    from unconfuse.api.comparison import Comparison as Comparison
    from unconfuse.api.functions import boxes as boxes
    from unconfuse.api.functions import by_group as by_group
    from unconfuse.api.functions import compare as compare
    from unconfuse.api.functions import confusion_matrix as confusion_matrix
    from unconfuse.api.functions import multilabel as multilabel
    from unconfuse.api.functions import read as read
    from unconfuse.api.functions import sweep as sweep
    from unconfuse.api.groups import Groups as Groups
    from unconfuse.api.loading import load as load
    from unconfuse.api.matrix import ConfusionMatrix as ConfusionMatrix
    from unconfuse.api.matrix import Projection as Projection
    from unconfuse.api.multilabel import Multilabel as Multilabel
    from unconfuse.api.multilabel import MultilabelComparison as MultilabelComparison
    from unconfuse.api.multilabel import MultilabelGroups as MultilabelGroups
    from unconfuse.api.over_time import OverTime as OverTime
    from unconfuse.api.over_time import over_time as over_time
    from unconfuse.api.planning import Plan as Plan
    from unconfuse.api.planning import plan as plan
    from unconfuse.api.reports import Report as Report
    from unconfuse.api.scorer import scorer as scorer
    from unconfuse.api.slices import Slices as Slices
    from unconfuse.api.slicing import slices as slices
    from unconfuse.api.spans import spans as spans
    from unconfuse.api.sweeps import Choice as Choice
    from unconfuse.api.sweeps import GoalNotMet as GoalNotMet
    from unconfuse.api.sweeps import Sweep as Sweep
    from unconfuse.api.trainer import compute_metrics as compute_metrics
    from unconfuse.errors import InputError as InputError
    from unconfuse.intervals.estimate import Estimate as Estimate

__version__ = VERSION

# Each name is imported on first use, so that the command starts quickly.
_HOMES = {
    "api.accumulator": ("Accumulator",),
    "api.boxes": ("BoxMatrix",),
    "api.class_scores": ("ClassScores",),
    "api.comparison": ("Comparison",),
    "api.functions": (
        "boxes",
        "by_group",
        "compare",
        "confusion_matrix",
        "multilabel",
        "read",
        "sweep",
    ),
    "api.groups": ("Groups",),
    "api.multilabel": ("Multilabel", "MultilabelComparison", "MultilabelGroups"),
    "api.loading": ("load",),
    "api.matrix": ("ConfusionMatrix", "Projection"),
    "api.over_time": ("OverTime", "over_time"),
    "api.planning": ("Plan", "plan"),
    "api.reports": ("Report",),
    "api.scorer": ("scorer",),
    "api.spans": ("spans",),
    "api.slices": ("Slices",),
    "api.slicing": ("slices",),
    "api.sweeps": ("Choice", "GoalNotMet", "Sweep"),
    "api.trainer": ("compute_metrics",),
    "errors": ("InputError",),
    "intervals.estimate": ("Estimate",),
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"unconfuse.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'unconfuse' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
