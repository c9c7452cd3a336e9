"""What every section of a report is."""

from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block
from unconfuse.analysis.pictures import Offer


class Finding(NamedTuple):
    """Something that a reader should not have to work out: a stable code, and a sentence."""

    code: str
    text: str


class Section:
    """One part of a report, for every format.

    A subclass raises any InputError while it is made. It leaves slow work to cached properties,
    since not every format needs all of it.
    """

    #: The kinds of picture that it can offer, each with what it needs.
    draws: ClassVar[Mapping[str, str]] = {}
    #: Whether a page, which is read from its top, shows it right after the findings.
    is_urgent: ClassVar[bool] = False

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.view, self.classes, self.settings = analysis.view, analysis.classes, analysis.settings

    def blocks(self) -> Iterable[Block]:
        """Its prose and tables."""
        return ()

    def in_full(self) -> Iterable[Block]:
        """What a page shows, which has room for more than a terminal."""
        return self.blocks()

    def data(self) -> Iterable[Block]:
        """What JSON and CSV hold. Override it where they hold more rows than people are shown."""
        return self.blocks()

    def findings(self) -> Iterable[Finding]:
        return ()

    def methods(self) -> Iterable[str]:
        """Sentences for a paper on what it did. The methods of its intervals are found for it."""
        return ()

    def pictures(self) -> Iterable[Offer]:
        return ()
