"""A report's JSON as one long CSV table: a row for each figure."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import Any

from unconfuse.output import as_spreadsheet_text
from unconfuse.render.data import Json

_COLUMNS = (
    *("section", "model", "group", "actual", "predicted", "name", "metric"),
    *("value", "low", "high", "p", "method", "reason"),
)


def as_csv(data: Json) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for row in _rows(data):
        cells = (row.get(column) for column in _COLUMNS)
        writer.writerow(
            [as_spreadsheet_text(one) if isinstance(one, str) else one for one in cells]
        )
    return out.getvalue()


def _section(section: str, figures: Mapping[str, Any], **where: Any) -> Iterator[Json]:
    for metric, figure in figures.items():
        row = {"section": section, "metric": metric, **where}
        if isinstance(figure, Mapping):
            yield row | dict(figure) | {"p": figure.get("p_adjusted")}
        elif not isinstance(figure, list):
            yield row | {"value": figure}


def _group(values: list[Any] | None) -> str:
    return " / ".join("(missing)" if value is None else str(value) for value in values or ())


def _pick(data: Json, *keys: str) -> Json:
    return {key: data[key] for key in keys if key in data}


def _rows(data: Json) -> Iterator[Json]:
    yield from _section("rows", _pick(data, "n", "errors", "positive", "threshold", "level"))
    yield from _section("left_out", data["left_out"])
    yield from _section("choice", _pick(data.get("choice", {}), "goal", "met"))
    for cell in data.get("cells", ()):
        yield from _section(
            "cell", _pick(cell, "count", "weight"), **_pick(cell, "actual", "predicted")
        )
    for section in ("overall", "scores"):
        yield from _section(section, data.get(section, {}))
    for average, figures in data.get("averages", {}).items():
        yield from _section(average, figures)
    for one in data.get("classes", ()):
        figures = _pick(one, "support", "tp", "fn", "fp", "tn") | one["metrics"]
        yield from _section("class", figures, actual=one["label"], name=one.get("name"))
    for pair in data.get("missed_with_spurious", ()):
        where = {"actual": pair["missed"], "predicted": pair["spurious"]}
        yield from _section("missed_with_spurious", _pick(pair, "count"), **where)
    for one in data.get("folded", ()):
        figures = _pick(one, "support", "errors", "error_rate")
        yield from _section("folded", figures, actual=one["label"])
    if projection := data.get("projection"):
        figures = _pick(projection, "prevalence", "volume") | projection.get("expected", {})
        yield from _section("projection", figures | projection["metrics"])
    for report in data.get("groups", ()):
        yield from (row | {"group": _group(report["group"])} for row in _rows(report))
    for gap in data.get("gaps", ()):
        pair = gap["a"] and f"{_group(gap['b'])} minus {_group(gap['a'])}"
        yield from _section("gap", {gap["metric"]: gap}, group=pair)
    for report in data.get("models", ()):
        yield from (row | {"model": report["name"]} for row in _rows(report))
    for pair in data.get("pairs", ()):
        model = f"{pair['b']} minus {pair['a']}"
        yield from _section(
            "difference", pair["differences"] | _pick(pair, "fixed", "broken"), model=model
        )
        for one in pair["classes"]:
            yield from _section("difference", one["differences"], model=model, actual=one["label"])
    for check in data.get("requirements", ()):
        outcome = check["reason"] or ("met" if check["met"] else "not met")
        figure = {"value": check["value"], "reason": outcome}
        yield from _section("requirement", {check["requirement"]: figure}, group=check["subject"])
