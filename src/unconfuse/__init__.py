"""How a classifier is wrong, how sure that is, and what to do about it.

import unconfuse as uc

print(uc.confusion_matrix(actual, predicted))
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unconfuse.api.accumulator import Accumulator as Accumulator
    from unconfuse.api.class_scores import ClassScores as ClassScores
    from unconfuse.api.comparison import Comparison as Comparison
    from unconfuse.api.comparison import compare as compare
    from unconfuse.api.groups import Groups as Groups
    from unconfuse.api.groups import by_group as by_group
    from unconfuse.api.label_sets import Multilabel as Multilabel
    from unconfuse.api.label_sets import multilabel as multilabel
    from unconfuse.api.loading import load as load
    from unconfuse.api.loading import read as read
    from unconfuse.api.matrix import ConfusionMatrix as ConfusionMatrix
    from unconfuse.api.matrix import confusion_matrix as confusion_matrix
    from unconfuse.api.projection import Projection as Projection
    from unconfuse.api.reports import Report as Report
    from unconfuse.api.scoring import scorer as scorer
    from unconfuse.api.sweeps import Choice as Choice
    from unconfuse.api.sweeps import GoalNotMet as GoalNotMet
    from unconfuse.api.sweeps import Sweep as Sweep
    from unconfuse.api.sweeps import sweep as sweep
    from unconfuse.errors import InputError as InputError
    from unconfuse.inference.estimate import Estimate as Estimate

__version__ = "0.1.0"

# Each name is imported on first use, so that the command starts quickly.
_HOMES = {
    "api.accumulator": ("Accumulator",),
    "api.class_scores": ("ClassScores",),
    "api.comparison": ("Comparison", "compare"),
    "api.groups": ("Groups", "by_group"),
    "api.label_sets": ("Multilabel", "multilabel"),
    "api.loading": ("load", "read"),
    "api.matrix": ("ConfusionMatrix", "confusion_matrix"),
    "api.projection": ("Projection",),
    "api.reports": ("Report",),
    "api.scoring": ("scorer",),
    "api.sweeps": ("Choice", "GoalNotMet", "Sweep", "sweep"),
    "errors": ("InputError",),
    "inference.estimate": ("Estimate",),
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
