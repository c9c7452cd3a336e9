"""The findings of all the other sections, gathered near the top."""

from collections.abc import Iterator

from unconfuse.analysis.blocks import Block, Bullets, Column, Heading, Table
from unconfuse.sections import findings_of
from unconfuse.sections.section import Section


class Findings(Section):
    def blocks(self) -> Iterator[Block]:
        if findings := findings_of(self.analysis):
            yield Heading("Findings")
            yield Bullets([finding.text for finding in findings])

    def data(self) -> Iterator[Block]:
        findings = findings_of(self.analysis)
        codes = Column(None, [one.code for one in findings], key="code", field="metric")
        texts = Column(None, [one.text for one in findings], key="text", field="reason")
        yield Table([codes, texts], "findings", "finding")
