"""Where answers are free text: the commonest ones, and the class that each became."""

from collections.abc import Iterator

from unconfuse.analysis.blocks import Block, Column, Heading, Paragraph, Table
from unconfuse.errors import counted
from unconfuse.sections.section import Section
from unconfuse.tally.tally import name_of
from unconfuse.tally.view import RawAnswer

_LONGEST_ANSWER = 48


def _short(answer: str) -> str:
    text = " ".join(answer.split(maxsplit=_LONGEST_ANSWER))
    return text if len(text) <= _LONGEST_ANSWER else text[: _LONGEST_ANSWER - 3] + "..."


class ExtractedAnswers(Section):
    """The answers that gave no class get rows of their own, since they show what to mend."""

    def blocks(self) -> Iterator[Block]:
        shown: list[RawAnswer] = []
        models: list[str] = []
        for key, answers in self.view.raw_answers.items():
            shown += [one for one in answers if one.label is not None][: self.settings.top]
            shown += [one for one in answers if one.label is None][: self.settings.top]
            models += [name_of(key)] * (len(shown) - len(models))
        names = (self.view.unfolded or self.view).classes.names
        became = [
            "(no answer)" if one.label is None else names.get(one.label) or str(one.label)
            for one in shown
        ]
        columns = [
            Column("answer", [_short(one.text) or "(empty)" for one in shown]),
            Column(None, [_short(one.text) for one in shown], "text", "answer", "name"),
            Column("read as", became),
            Column(None, [one.label for one in shown], "label", "label", "predicted"),
            Column("rows", [one.rows for one in shown], "amount", "count"),
        ]
        if self.analysis.is_comparison:
            columns.insert(0, Column("model", models, "text", "model", "model"))
        yield Heading("The commonest answers, and how each was read")
        yield Table(columns, "extracted_answers")
        if not self.analysis.is_comparison:
            rows = self.view.n + self.view.left_out.missing_predicted
            if others := rows - sum(one.rows for one in shown):
                yield Paragraph(
                    f"{counted(others, 'row has', 'rows have')} other answers.", "quiet"
                )
