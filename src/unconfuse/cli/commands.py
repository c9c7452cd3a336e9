"""The commands."""

from typing import Any

import click

from unconfuse import __version__
from unconfuse.cli.flags import FILES, StagedCommand, flags_of, metric_names
from unconfuse.cli.terminal import terminal_width
from unconfuse.errors import speaking_as_command
from unconfuse.options import CHOOSING, FLAGS, READING, REPORTING, Scope

_SHARED = (*READING, *REPORTING, "write")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="%(prog)s %(version)s")
def unconfuse() -> None:
    """How a classifier is wrong, how sure that is, and what to do about it.

    \b
    Example:
      unconfuse report predictions.csv

    Exit status: 0 done, 1 a requirement or goal not met, 2 bad input or usage.

    \b
    Shell completion (or zsh_source, fish_source):
      eval "$(_UNCONFUSE_COMPLETE=bash_source unconfuse)"
    """
    click.get_current_context().with_resource(speaking_as_command(FLAGS))


def _run(purpose: Any, flags: dict[str, Any], scope: Scope | None = None) -> int:
    from unconfuse.cli.job import run

    return run(purpose, flags, click.get_current_context().obj or (), scope)


@unconfuse.command(cls=StagedCommand, params=[*flags_of(*_SHARED, "four_counts"), FILES])
def report(**flags: Any) -> int:
    """Judge a model by its predictions, scores or counts.

    FILES are CSV, TSV, Parquet, JSON Lines, JSON or xlsx files, saved results, globs or folders,
    which are pooled. - is standard input.

    \b
    Examples:
      unconfuse report predictions.csv
      unconfuse report predictions.csv --by site --require 'recall>=0.9'
      unconfuse report matrix.csv --rows actual -o matrix.png
      unconfuse report --tp 100 --fn 5 --fp 10 --tn 50 --metrics diagnostic
    """
    return _run("report", flags)


@unconfuse.command(cls=StagedCommand, params=[*flags_of("goal", *_SHARED, scope=CHOOSING), FILES])
def threshold(**flags: Any) -> int:
    """Choose where to cut a score.

    \b
    Examples:
      unconfuse threshold study.csv --score marker --min-recall 0.9 --assure 0.95
      unconfuse threshold study.csv --score marker --cost-fn 10 --cost-fp 1
      unconfuse threshold alerts.csv --score risk --negative normal \\
          --prevalence 0.001 --volume 1M --max-false-alarms 1000
    """
    return _run("threshold", flags, CHOOSING)


@unconfuse.command(cls=StagedCommand, params=[*flags_of(*_SHARED), FILES])
def compare(**flags: Any) -> int:
    """Tell whether one model beats another.

    Each of several files is a model, unless each holds several models' columns. Rows are paired
    by id. Saved results, and files of different rows, are compared unpaired.

    \b
    Examples:
      unconfuse compare runs.csv --predicted old --predicted new
      unconfuse compare runs.csv --score old_score --score new_score
      unconfuse compare old.csv new.csv --truth solution.csv
      unconfuse compare old.json new.csv --require 'diff.macro.f1.low>-0.01'
      unconfuse compare runs.csv --require 'diff.accuracy.low>0'
    """
    return _run("compare", flags)


_NOT_FOR_SLICES = {"groups", "reference", "time", "every", "event", "model", "errors_by"}
_NOT_FOR_SLICES |= {"rows", "label_separator", "spans", "strict", "iou"}
_FOR_SLICES = [one for one in flags_of("slices", *_SHARED) if one.name not in _NOT_FOR_SLICES]


@unconfuse.command(cls=StagedCommand, params=[*_FOR_SLICES, FILES])
def slices(**flags: Any) -> int:
    """Find the kinds of row on which a model does worse than elsewhere.

    It searches combinations of the other columns, and allows for that search. --errors writes the
    rows of the slices.

    \b
    Examples:
      unconfuse slices predictions.csv
      unconfuse slices predictions.csv --features age,sex,site --metric fpr
      unconfuse slices predictions.csv --errors rows.csv
    """
    # With no names, every column that could be a feature is one.
    return _run("report", flags | {"features": flags["features"] or ("",)})


@unconfuse.command(
    cls=StagedCommand, params=flags_of("plan", "prevalence", "level", "method", "format", "output")
)
def plan(**flags: Any) -> int:
    """Say how many cases a study needs.

    \b
    Examples:
      unconfuse plan --recall 0.9 --width 0.1 --prevalence 0.15
      unconfuse plan --recall 0.9 --at-least 0.75 --power 0.8
      unconfuse plan --specificity 0.95 --n 200
    """
    from unconfuse.cli import job

    return job.plan(flags)


@unconfuse.command()
@click.argument("metric", nargs=-1, shell_complete=metric_names)
def explain(metric: tuple[str, ...]) -> None:
    """Say what a metric or term means, or list them all.

    \b
    Examples:
      unconfuse explain f1
      unconfuse explain type-1
    """
    from unconfuse.render.explain import explain as explanation

    print(explanation(" ".join(metric) or None, terminal_width()).rstrip("\n"))
