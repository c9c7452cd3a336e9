"""One run of `report`, `threshold` or `compare`: read, judge, write."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from unconfuse.api.keywords import Pricing
from unconfuse.api.loading import Opened, opened
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.reports import Report, settings_of
from unconfuse.cli.terminal import has_colour, terminal_width
from unconfuse.cli.translation import Flags, declared_by, given, judging_by, wanted_by, with_files
from unconfuse.errors import InputError, joined, option, quoted
from unconfuse.output import refuse_unwritable, visible
from unconfuse.render.formats import PICTURES, format_for, render

NOT_MET = 1
_COUNTS = ("tp", "fn", "fp", "tn")
_GOALS = ("min_recall", "max_fpr", "min_precision", "max_false_alarms", "maximize", "assure")
_OF_FILES = (
    *("actual", "predicted", "score", "threshold", "lower_is_positive", "class_scores", "grid"),
    *("count", "weight", "cluster", "by", "label_separator", "sheet", "map", "errors"),
)


def run(purpose: str, flags: Flags, arguments: Sequence[str]) -> int:
    flags = with_files(flags)
    judging = judging_by(flags)
    # Mistakes in flags are told before the files are read, which may take minutes.
    settings_of(**judging)
    _check_outputs(flags, flags["files"])
    with _source(purpose, flags, arguments) as (result, reading):
        is_met = True
        if purpose == "threshold":
            result = _chosen(result, flags, judging)
            is_met = result.is_met
        elif purpose == "compare" and result._kind != "comparison":
            raise InputError("There is only one model here.", "Use `unconfuse report`.")
        report = result.report(**judging)
        _check_outputs(flags, list(report._inputs()))
        if flags["errors"]:
            if result._kind == "multilabel":
                raise InputError("--errors does not apply to sets of labels.", "Leave it out.")
            Opened(result, reading).write_errors(flags["errors"])
    if flags["save"]:
        result.save(flags["save"])
    _show(report, flags)
    if not is_met:
        _tell(f"goal not met: {result._choice.verdict}")
    if report.unmet:
        from unconfuse.render.sections.basis import check_line

        for check in report.unmet:
            _tell(check_line(check))
    return NOT_MET if report.unmet or not is_met else 0


@contextmanager
def _source(purpose: str, flags: Flags, arguments: Sequence[str]) -> Iterator[Opened]:
    counts = given(flags, *_COUNTS)
    if not counts:
        if not flags["files"]:
            raise InputError(
                "There is nothing to read.",
                "Name a file, or - for standard input"
                + (", or give --tp, --fn, --fp and --tn." if purpose == "report" else "."),
            )
        with opened(flags["files"], wanted_by(purpose, flags, arguments)) as found:
            yield found
        return
    if absent := [option(name) for name in _COUNTS if name not in counts]:
        raise InputError(f"The counts lack {joined(absent)}.", "Give all four; 0 is a count too.")
    if extra := [*map(quoted, flags["files"]), *map(option, given(flags, *_OF_FILES))]:
        raise InputError(f"Four counts do not go with {joined(extra)}.", "Give one or the other.")
    from unconfuse.counting.tables import count_outcomes

    yield Opened(ConfusionMatrix(count_outcomes(**counts, declared=declared_by(flags))), None)


def _chosen(result: Any, flags: Flags, judging: Flags) -> Any:
    from unconfuse.api.sweeps import Choice

    if list(result._tally.scores) != ["score"]:
        raise InputError("There is no one score to cut.", "Name its column with --score.")
    pricing = {key: value for key, value in judging.items() if key in Pricing.__annotations__}
    return Choice(result._tally, given(flags, *_GOALS) | pricing)


def _check_outputs(flags: Flags, inputs: Sequence[str]) -> None:
    outputs = given(flags, "output", "save", "errors")
    if outputs.get("output") == "-":
        del outputs["output"]
    if "-" in outputs.values():
        raise InputError("Only the report can go to standard output.", "Name a file, not -.")
    if len(set(map(os.path.realpath, outputs.values()))) < len(outputs):
        raise InputError("Two outputs have the same name.", "Give each its own.")
    for path in outputs.values():
        refuse_unwritable(path, [*inputs, *given(flags, "map", "names", "costs").values()])
    format = format_for(outputs["output"], flags["format"]) if "output" in outputs else None
    if flags["plot"] and format not in PICTURES:
        raise InputError("--plot picks a picture.", "Name its file with -o, as in -o roc.png.")


def _show(report: Report, flags: Flags) -> None:
    if flags["output"] not in (None, "-"):
        report.save(flags["output"], flags["format"], plot=flags["plot"])
        _tell(f"Wrote {flags['output']}")
        return
    format = flags["format"] or "text"
    display = report._display
    if format == "text":
        display = display._replace(width=terminal_width(), colour=has_colour())
    elif hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    text = render(report._summary, format, display)
    if format != "text" and sys.stdout.isatty():
        # In a file a label keeps its escape codes, but a terminal would obey them.
        text = "\n".join(map(visible, text.replace("\r\n", "\n").split("\n")))
    sys.stdout.write(text)
    sys.stdout.flush()


def _tell(line: str) -> None:
    print(visible(line), file=sys.stderr)
