"""The command's flags, in the steps in which they apply."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import click


class Flag(click.Option):
    """An option that `--help` lists under a step. One that takes one value refuses two."""

    def __init__(self, step: str, *names: str, **details: Any) -> None:
        self.step = step
        self.is_single = not (details.get("multiple") or details.get("is_flag"))
        super().__init__(names, **(details | {"multiple": True} if self.is_single else details))

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        values = super().process_value(ctx, value)
        if not self.is_single:
            return values
        if isinstance(values, tuple) and len(set(values)) > 1:
            raise click.UsageError(f"{self.opts[-1]} is given twice, and takes one value.", ctx)
        return values[0] if isinstance(values, tuple) and values else None


class SteppedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        steps: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                steps.setdefault(getattr(parameter, "step", "Help"), []).append(record)
        for step, records in steps.items():
            with formatter.section(step):
                formatter.write_dl(records, col_max=26)


def _number(text: str) -> float:
    """A number, which may be written 90% or 10,000."""
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return float(text.replace(",", ""))
    try:
        return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)
    except (ArithmeticError, ValueError):
        raise ValueError(f"{text!r} is not a number such as 0.9, 90% or 10,000.") from None


def metric_names(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from unconfuse.metrics.registry import all_metrics

    names = ["all", "diagnostic"] * (parameter.name == "metrics")
    return [name for name in names + [one.name for one in all_metrics()] if name.startswith(start)]


_FILE = click.Path(readable=False)
_SWITCH: dict[str, Any] = {"is_flag": True}
_COLUMN: dict[str, Any] = {"metavar": "COL"}
_COLUMNS: dict[str, Any] = {"metavar": "COL", "multiple": True}
_LABELS: dict[str, Any] = {"metavar": "LABEL", "multiple": True}
_SHARE: dict[str, Any] = {"type": _number, "metavar": "X"}
_COUNT: dict[str, Any] = {"type": int, "metavar": "N"}
_PATH: dict[str, Any] = {"type": _FILE, "metavar": "FILE"}


def _flags(step: str, *rows: tuple[str, dict[str, Any], str]) -> Iterator[Flag]:
    return (Flag(step, *names.split(), help=text, **details) for names, details, text in rows)


def _choice(*choices: str) -> dict[str, Any]:
    return {"type": click.Choice(choices)}


def counts_flags() -> Sequence[click.Parameter]:
    return [
        *_flags(
            "Four counts, instead of a file",
            ("--tp", _COUNT, "True positives."),
            ("--fn", _COUNT, "False negatives: misses, Type II errors."),
            ("--fp", _COUNT, "False positives: false alarms, Type I errors."),
            ("--tn", _COUNT, "True negatives."),
        )
    ]


def goal_flags() -> Sequence[click.Parameter]:
    metric = {"metavar": "METRIC", "shell_complete": metric_names}
    return [
        *_flags(
            "Goal (or --cost-fn with --cost-fp; limits combine)",
            ("--min-recall", _SHARE, "Find at least this share of the positives."),
            ("--max-fpr", _SHARE, "Flag at most this share of the negatives."),
            ("--min-precision", _SHARE, "At least this share of alarms is real."),
            (
                "--max-false-alarms",
                {"type": _number, "metavar": "N"},
                "At most this many in --volume.",
            ),
            ("--maximize", metric, "Make this metric as good as it gets."),
            ("--assure", _SHARE, "Keep the limit on new data with this confidence."),
        )
    ]


def shared_flags() -> Sequence[click.Parameter]:
    per_class = {"multiple": True, "is_flag": False, "flag_value": "", "metavar": "[COLS]"}
    metrics = {"multiple": True, "metavar": "NAMES", "shell_complete": metric_names}
    return [
        *_flags(
            "Read",
            ("--actual", _COLUMN, "The true labels. Found by name if not given."),
            ("--predicted", _COLUMNS, "The predicted labels."),
            ("--score", _COLUMNS, "A score, where higher means positive."),
            ("--threshold", _SHARE | {"type": float}, "Cut the score: at or above is positive."),
            ("--lower-is-positive", _COLUMNS, "A score where lower means positive."),
            (
                "--class-scores",
                per_class,
                "A score for each class: found, or by names or a prefix.",
            ),
            ("--logits/--no-logits", _SWITCH | {"default": None}, "Class scores need a softmax."),
            ("--grid", _COUNT, "Count scores at N thresholds from 0 to 1."),
            ("--count", _COLUMN, "How many rows each row stands for; '' for none."),
            ("--weight", _COLUMN, "Sampling weights."),
            ("--cluster", _COLUMN, "The patient or host that several rows share."),
            ("--by", _COLUMNS, "Report each group. Repeat it to cross groups."),
            ("--rows", _choice("actual", "predicted"), "What lies on a table's rows."),
            (
                "--label-separator",
                {"metavar": "TEXT"},
                "Cells hold several labels, parted by this.",
            ),
            ("--sheet", {"metavar": "NAME"}, "A workbook's sheet."),
            ("--encoding", {"metavar": "NAME"}, "Such as cp1252 or utf-16. Default: UTF-8."),
        ),
        *_flags(
            "Clean",
            ("--na", {"multiple": True, "metavar": "TEXT"}, "This text means missing."),
            ("--no-na", _SWITCH, "NA, null and the like are labels."),
            ("--merge-lookalikes", _SWITCH, "Cat and cat are one class."),
            ("--exact-labels", _SWITCH, "Cat and cat are two classes."),
            ("--missing", _choice("drop", "wrong"), "What becomes of missing predictions."),
            ("--unknown", _choice("wrong", "keep"), "What becomes of answers that are no class."),
        ),
        *_flags(
            "Shape",
            ("--map", _PATH, "Two columns: a label, and the one to use instead."),
            ("--ignore", _LABELS, "Leave out rows with this actual label."),
            ("--labels", _LABELS | {"metavar": "A,B,..."}, "The classes, in order."),
            ("--positive", _LABELS, "The positive class; all others are negative."),
            ("--negative", _LABELS, "The negative class; all others are positive."),
            ("--background", _LABELS, "Keep this class out of averages."),
        ),
        *_flags(
            "Judge",
            ("--prevalence", _SHARE, "The real share of positives."),
            ("--volume", {"metavar": "N"}, "Real cases, such as 1000000 or '1M connections'."),
            ("--cost-fn", _SHARE, "The cost of a miss."),
            ("--cost-fp", _SHARE, "The cost of a false alarm."),
            ("--costs", _PATH, "A table with the cost of each confusion."),
            ("--top-k", _COUNT | {"multiple": True}, "Top-N accuracy, with --class-scores."),
            ("--reference", {"metavar": "GROUP"}, "Measure gaps against this group."),
            ("--level", _SHARE, "Of the intervals. Default: 0.95."),
            ("--interval", _choice("wilson", "exact"), "The method for proportions."),
            (
                "--require",
                {"multiple": True, "metavar": "RULE"},
                "Exit 1 unless, say, 'recall>=0.9'.",
            ),
        ),
        *_flags(
            "Show",
            ("--names", _PATH, "Two columns: a label, and its name."),
            ("--metrics", metrics, "Names with commas between, diagnostic, or all."),
            ("--normalize", _choice("actual", "predicted", "all"), "Show shares in the grid."),
            ("--layout", _choice("actual-rows", "predicted-rows"), "Turn the grid."),
            ("--top", _COUNT, "How many classes, confusions and groups. Default: 10."),
            (
                "--format",
                _choice("text", "json", "csv", "markdown", "latex", "html"),
                "Default: text.",
            ),
            ("-o --output", _PATH, "Write here, as the ending says; .png, .svg and .pdf too."),
            ("--plot", {"metavar": "KIND"}, "The picture for -o, such as matrix, roc or classes."),
            ("--save", _PATH, "Save the tally, to load or pool later."),
            ("--errors", _PATH, "Write the misclassified rows."),
        ),
        click.Argument(["files"], nargs=-1, type=_FILE),
    ]
