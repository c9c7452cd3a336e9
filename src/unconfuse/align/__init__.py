"""Inputs that must be aligned before they are (actual, predicted) pairs.

After that they are ordinary rows, and get every feature of a report.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Protocol

from unconfuse.errors import InputError, option
from unconfuse.files.options import ReadOptions
from unconfuse.options import Scope
from unconfuse.output import PathLike
from unconfuse.tally.tally import Tally
from unconfuse.tally.view import View

#: Modules of this package, each with the options that make it worth asking. The first whose
#: `takes(paths, wanted)` is true reads the files, through its `read(paths, wanted)`.
ALIGNERS: dict[str, tuple[str, ...]] = {
    "spans": ("spans",),
    "boxes": ("truth",),
    "masks": ("truth",),
}


class Aligned(Protocol):
    """Open files whose rows have been aligned."""

    @property
    def tally(self) -> Tally: ...

    def locate(self, error: InputError) -> InputError:
        """An error from viewing, with the first place at fault if that is known."""

    def write_errors(self, view: View, path: PathLike) -> None: ...


def aligned(
    paths: Sequence[PathLike], wanted: ReadOptions
) -> AbstractContextManager[Aligned] | None:
    """The files as the first aligner that takes them reads them, if one does."""
    for name, keywords in ALIGNERS.items():
        if any(wanted.options.get(keyword) for keyword in keywords):
            aligner = import_module(f"{__name__}.{name}")
            if aligner.takes(paths, wanted):
                opened: AbstractContextManager[Aligned] = aligner.read(paths, wanted)
                return opened
    return None


def refuse_outside(wanted: ReadOptions, scope: Scope) -> None:
    """Stops at an option or a command that does not apply to files which have no scores."""
    scope.refuse(wanted.options)
    if wanted.options.get("errors_by") == "confidence":
        raise InputError(
            f"{option('errors_by', 'confidence')} does not apply to {scope.name}, which have no "
            "scores.",
            "Leave it out.",
        )
    if wanted.purpose not in ("report", "compare"):
        raise InputError(
            f"`unconfuse {wanted.purpose}` does not apply to {scope.name}.",
            "Use `unconfuse report`.",
        )
