"""What was counted, how, and whether the requirements hold."""

from collections.abc import Iterator, Sequence

from unconfuse.errors import counted, joined, quoted
from unconfuse.render.document import Block, Bullets, Heading, Paragraph
from unconfuse.summary.model import Basis, Check, Finding
from unconfuse.summary.words import class_title
from unconfuse.tally.table import CLASS_SCORES
from unconfuse.tally.view import Classes

_MOST_LISTED = 20
_LEFT_OUT = ("with no actual label", "with no prediction", "ignored")


def opening(
    basis: Basis,
    classes: Classes,
    errors: int | None = None,
    nouns: tuple[str, str] = ("class", "classes"),
) -> Paragraph:
    parts = [counted(basis.n, "row") + (", weighted" if basis.is_weighted else "")]
    if basis.clusters:
        parts[0] += f" in {counted(basis.clusters, 'cluster')}"
    parts.append(counted(len(classes.labels), *nouns))
    if errors is not None:
        parts.append(counted(errors, "error"))
    text = ", ".join(parts) + "."
    left = [f"{rows:,} {why}" for rows, why in zip(basis.left_out, _LEFT_OUT, strict=True) if rows]
    text += f" Left out: {joined(left)}." if left else " None left out."
    if classes.positive is not None:
        text += f" Positive class: {class_title(classes, classes.positive)}."
    return Paragraph(text, "strong")


def sources(basis: Basis) -> Iterator[Block]:
    files, columns = basis.origin.files, basis.origin.columns
    if files:
        names = [f"{one.name} ({counted(one.rows, 'row')})" for one in files[:_MOST_LISTED]]
        more = [f"{len(files) - _MOST_LISTED:,} more files"] * (len(files) > _MOST_LISTED)
        yield Paragraph(f"Read {joined(names + more)}.", "quiet")
    parts: dict[str, list[str]] = {}
    for key, column in columns:
        part = "class scores" if key == CLASS_SCORES else key.partition(":")[0]
        parts.setdefault(part, []).append(quoted(column))
    if parts:
        used = "; ".join(
            f"{part} {', '.join(names[:_MOST_LISTED])}" for part, names in parts.items()
        )
        yield Paragraph(f"Columns: {used}.", "quiet")
    yield from (Paragraph(note, "quiet") for note in basis.notes)


def findings_section(findings: Sequence[Finding]) -> Iterator[Block]:
    if findings:
        yield Heading("Findings")
        yield Bullets([finding.text for finding in findings])


def check_line(check: Check) -> str:
    subject = f" ({check.subject})" if check.subject else ""
    value = f"{check.value:.6g}" if check.value == check.value else f"undefined: {check.reason}"
    return f"{'met' if check.is_met else 'NOT MET'}: {check.requirement}{subject} is {value}"


def checks_section(checks: Sequence[Check]) -> Iterator[Block]:
    if not checks:
        return
    unmet = [check for check in checks if not check.is_met]
    yield Heading(
        f"Requirements: {len(unmet):,} of {len(checks):,} not met"
        if unmet
        else "Requirements: all met"
    )
    shown = checks if len(checks) <= _MOST_LISTED else unmet
    if shown:
        yield Bullets(list(map(check_line, shown)))
