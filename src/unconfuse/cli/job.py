"""One run of `report`, `threshold` or `compare`: read, judge, write."""

import csv
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from unconfuse.api.loading import Opened, opened
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import declared_by, read_options, with_maps_read
from unconfuse.cli.terminal import has_colour, terminal_width
from unconfuse.errors import InputError, joined, listed, option
from unconfuse.files.options import Purpose
from unconfuse.options import (
    FLAGS,
    FOUR_COUNTS,
    OPTIONS,
    READING,
    REPORTING,
    Option,
    Scope,
    checked,
    given,
    of_stages,
)
from unconfuse.output import refuse_unwritable, visible
from unconfuse.progress import progress
from unconfuse.render.formats import Subject, format_for, refuse_picture_options, render, save
from unconfuse.tally.labels import Text
from unconfuse.threads import blocks

Options = Mapping[str, Any]

NOT_MET = 1


def run(
    purpose: Purpose, flags: Options, arguments: Sequence[str], scope: Scope | None = None
) -> int:
    """Does what `uc.read` and `result.report` do, writes the outputs and gives the exit status."""
    files, options = files_and_options(flags, arguments)
    # Mistakes in flags are told before the files are read, which may take minutes.
    checked(options)
    if scope:
        scope.refuse(options)
    inputs = [flags[key] for key in of_stages(options, *READING, *REPORTING) if _is_path(key)]
    _check_outputs(options, [*files, *inputs])
    with progress("Working"):
        with _source(purpose, files, options, arguments) as (result, reading):
            with progress("Analysing"):
                result = _for_purpose(result, purpose, options)
                report = result.report(**of_stages(options, *REPORTING))
            _check_outputs(options, list(report._inputs()))
            if "errors" in options:
                Opened(result, reading).write_errors(options["errors"])
        with progress("Making the report"):
            if "save" in options:
                result.save(options["save"])
            text = _written(report._analysis, options, report._inputs())
    _show(text, options)
    if options.get("errors_by") == "confidence":
        _tell(
            f"Wrote the rows to review to {options['errors']}, with the most confident errors "
            "first. Some may have a wrong label, but check each one."
        )
    if missed := (chosen := report._analysis.chosen) and chosen.unmet:
        _tell(f"goal not met: {missed.verdict}")
    for check in report.unmet:
        _tell(str(check))
    return NOT_MET if report.unmet or missed else 0


def plan(flags: Options) -> int:
    """Does what `uc.plan` does, and writes the answer."""
    from unconfuse.analysis.plan import Study

    options = files_and_options(flags, ())[1]
    _check_outputs(options, ())
    with progress("Planning"):
        text = _written(Study(options), options)
    _show(text, options)
    return 0


@contextmanager
def _source(
    purpose: Purpose, files: Sequence[str], options: Options, arguments: Sequence[str]
) -> Iterator[Opened]:
    if of_stages(options, "four_counts"):
        yield Opened(_of_four_counts(files, options), None)
        return
    if not files:
        raise InputError(
            "There is nothing to read.",
            "Name a file, or - for standard input"
            + (", or give --tp, --fn, --fp and --tn." if purpose == "report" else "."),
        )
    command = shlex.join(["unconfuse", *arguments])
    wanted = read_options(of_stages(options, *READING, "slices", "write"), purpose, command)
    with opened(files, wanted) as found:
        yield found


def _of_four_counts(files: Sequence[str], options: Options) -> ConfusionMatrix:
    from unconfuse.count.tables.squares import count_outcomes

    counts = of_stages(options, "four_counts")
    if absent := [option(key) for key in ("tp", "fn", "fp") if key not in counts]:
        raise InputError(
            f"The counts lack {joined(absent)}.", "Only --tn may be left out; 0 is a count too."
        )
    counts.setdefault("tn", None)
    if files:
        raise InputError(f"Four counts do not go with {listed(files)}.", "Give one or the other.")
    FOUR_COUNTS.refuse(options)
    return ConfusionMatrix(count_outcomes(**counts, declared=declared_by(with_maps_read(options))))


def _for_purpose(result: Any, purpose: Purpose, options: Options) -> Any:
    if purpose == "compare" and result._kind not in ("comparison", "unpaired"):
        raise InputError("There is only one model here.", "Use `unconfuse report`.")
    return _chosen(result, options) if purpose == "threshold" else result


def _chosen(result: Any, options: Options) -> Any:
    from unconfuse.api.sweeps import Choice

    if result._tally.boxes and result._kind != "comparison":
        from unconfuse.api.boxes import BoxChoice

        return BoxChoice(result._tally, of_stages(options, "goal", "price"))
    if list(result._tally.scores) != ["score"]:
        raise InputError("There is no one score to cut.", "Name its column with --score.")
    return Choice(result._tally, of_stages(options, "goal", "price"))


def _is_path(keyword: str) -> bool:
    return OPTIONS[keyword].kind.metavar == "FILE"


def _check_outputs(options: Options, inputs: Sequence[str]) -> None:
    outputs = {key: path for key, path in of_stages(options, "write").items() if _is_path(key)}
    if outputs.get("output") == "-":
        del outputs["output"]
    if "-" in outputs.values():
        raise InputError("Only the report can go to standard output.", "Name a file, not -.")
    if len(set(map(os.path.realpath, outputs.values()))) < len(outputs):
        raise InputError("Two outputs have the same name.", "Give each its own.")
    for path in outputs.values():
        refuse_unwritable(path, inputs)
    format = format_for(outputs["output"], options.get("format")) if "output" in outputs else None
    refuse_picture_options(format, options.get("plot"), options.get("dpi"))


def _written(subject: Subject, options: Options, inputs: Iterable[str] = ()) -> str | None:
    """The text for standard output, or None once the report has gone to its file."""
    if options.get("output") not in (None, "-"):
        format, plot, dpi = map(options.get, ("format", "plot", "dpi"))
        save(subject, options["output"], format, plot, dpi, inputs)
        return None
    format = options.get("format") or "text"
    if format == "text":
        return render(subject, format, terminal_width(), has_colour())
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    text = render(subject, format)
    if sys.stdout.isatty():
        # In a file a label keeps its escape codes, but a terminal would obey them.
        return "\n".join(map(visible, text.replace("\r\n", "\n").split("\n")))
    return text


def _show(text: str | None, options: Options) -> None:
    if text is None:
        _tell(f"Wrote {options['output']}")
    else:
        # In parts, since encoding it all at once would hold a long report twice.
        sys.stdout.writelines(text[part] for part in blocks(slice(0, len(text)), 1 << 20))
        sys.stdout.flush()


def _tell(line: str) -> None:
    print(visible(line), file=sys.stderr)


def files_and_options(
    flags: Mapping[str, Any], arguments: Sequence[str]
) -> tuple[list[str], dict[str, Any]]:
    """The files that were named, and the flags that were used, as keywords in the table's order."""
    files, options = list(flags.get("files", ())), {}
    for keyword, value in given({keyword: flags.get(keyword) for keyword in OPTIONS}).items():
        row = OPTIONS[keyword]
        if row.kind.typed == "column_list" and value:
            # A flag whose value is optional takes a file that follows it for that value.
            taken = [one for one in value if one == "-" or os.path.isfile(one)]
            value = ["" if one in taken else one for one in value]
            files += taken
        if value != ():
            options[keyword] = _converted(row, value, flags)
    if "score" in options:
        scores = {*options["score"], *options.get("lower_is_positive", ())}
        options["score"] = sorted(scores, key=lambda name: _typed_at(name, arguments))
    return files, options


def _converted(row: Option, value: Any, flags: Mapping[str, Any]) -> Any:
    match row.kind.typed:
        case "label":
            return list(map(Text, value)) if row.kind.repeats else Text(value)
        case "label_list":
            return list(map(Text, _with_commas(value)))
        case "column_list":
            return list(filter(None, _with_commas(value))) or True
        case "cuts":
            cuts = dict(value)
            if len(cuts) < len(set(value)) or ("" in cuts and len(cuts) > 1):
                raise InputError(
                    f"{row.flag} is given twice.",
                    f"Give one, or one for each score: {row.flag} A=2.",
                )
            return cuts.get("", cuts)
        case "costs":
            from unconfuse.files.label_maps import read_costs

            return read_costs(value, flags.get("rows"), flags.get("encoding"))
    return value


def _with_commas(values: Sequence[str]) -> list[str]:
    """One value is a list with commas; several are each whole, so that they may hold commas."""
    return next(csv.reader(values, skipinitialspace=True)) if len(values) == 1 else list(values)


def _typed_at(score: str, arguments: Sequence[str]) -> int:
    """Models are compared in the order typed, whichever flag names them."""
    spellings = [f"{FLAGS[keyword]}={score}" for keyword in ("score", "lower_is_positive")]
    pairs = ["=".join(arguments[at : at + size]) for at in range(len(arguments)) for size in (1, 2)]
    return min(at for at, pair in enumerate(pairs) if pair in spellings)
