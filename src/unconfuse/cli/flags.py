"""The command's flags and their help, made from the table of options."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

import click

from unconfuse.option_kinds import Typed
from unconfuse.options import OPTIONS, Option, Scope, Stage

_HEADINGS: dict[Stage, str] = {
    "goal": "Goal (or --cost-fn with --cost-fp; limits combine)",
    "four_counts": "Four counts, instead of a file",
}


class Flag(click.Option):
    """An option's flag. One that takes one value refuses two."""

    def __init__(self, row: Option, *, hidden: bool) -> None:
        kind = row.kind
        details = dict(_DETAILS.get(kind.typed, {}))
        if kind.choices:
            details["type"] = click.Choice(kind.choices)
        names = row.flags or (row.flag,)
        if kind.typed == "yes_or_no":
            names = (f"{row.flag}/--no-{row.flag[2:]}",)
        default = f"Default: {row.default}." if row.default else ""
        self.heading = _HEADINGS.get(row.stage, row.stage.title())
        self.is_single = not (kind.repeats or details.get("is_flag"))
        super().__init__(
            [*names, row.keyword],
            help=" ".join(filter(None, [row.help, kind.hint, default])),
            metavar=kind.metavar or None,
            multiple=not details.get("is_flag"),
            hidden=hidden,
            **details,
        )

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        values = super().process_value(ctx, value)
        if not self.is_single:
            return values
        if isinstance(values, tuple) and len(set(values)) > 1:
            raise click.UsageError(f"{self.opts[-1]} is given twice, and takes one value.", ctx)
        return values[0] if isinstance(values, tuple) and values else None


class StagedCommand(click.Command):
    """A command whose help lists the flags under the stages in which they apply."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        stages: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                stages.setdefault(getattr(parameter, "heading", "Help"), []).append(record)
        for heading, records in stages.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)


def _number(text: str) -> float:
    """A number, which may be written 90% or 10,000."""
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return float(text.replace(",", ""))
    try:
        return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)
    except (ArithmeticError, ValueError):
        raise ValueError(f"{text!r} is not a number such as 0.9, 90% or 10,000.") from None


def _cut(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name, float(number)
    except ValueError:
        raise ValueError(f"{text!r} is not a number, or a score's name with = and one.") from None


def metric_names(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """Completes a metric's name in the shell."""
    from unconfuse.metrics.registry import all_metrics

    names = ["all", "diagnostic", "agreement"] if parameter.name == "metrics" else []
    return [name for name in names + [one.name for one in all_metrics()] if name.startswith(start)]


_FILE = click.Path(readable=False)
_DETAILS: dict[Typed, dict[str, Any]] = {
    "number": {"type": _number},
    "cuts": {"type": _cut},
    "int": {"type": int},
    "switch": {"is_flag": True},
    "yes_or_no": {"is_flag": True, "default": None},
    "path": {"type": _FILE},
    "costs": {"type": _FILE},
    "column_list": {"is_flag": False, "flag_value": ""},
    "metric": {"shell_complete": metric_names},
}

FILES = click.Argument(["files"], nargs=-1, type=_FILE)


@cache
def _flag(keyword: str, *, hidden: bool) -> Flag:
    """The commands share most of their flags, and every start makes them all."""
    return Flag(OPTIONS[keyword], hidden=hidden)


def flags_of(*wanted: str, scope: Scope | None = None) -> list[click.Parameter]:
    """The flags of some stages or keywords, in the table's order.

    Those that `scope` does not take are left out of the help, but still parse, so that the command
    can say why they do not apply.
    """
    return [
        _flag(row.keyword, hidden=scope is not None and not scope.takes(row.keyword))
        for row in OPTIONS.values()
        if row.stage in wanted or row.keyword in wanted
    ]
