"""The keywords that several public functions share. docs/python.md describes each."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from unconfuse.tally.labels import Label

#: A list, an array, a tensor, a frame's column; or a column's name, with `data=`.
Column = Any
Labels = Label | Iterable[Label]
Method = Literal["wilson", "exact"]


class Declarations(TypedDict, total=False):
    labels: Iterable[Label] | None
    names: Mapping[Any, str] | None
    positive: Labels
    negative: Labels
    ignore: Labels
    background: Labels
    missing: Literal["drop", "wrong"] | None
    unknown: Literal["wrong", "keep"] | None
    logits: bool | None
    relabel: Mapping[Any, Label] | None


class FileOptions(Declarations, total=False):
    counts: Column
    weights: Column
    clusters: Column
    na: str | Iterable[str] | None
    no_na: bool
    merge_lookalikes: bool
    exact_labels: bool
    sheet: str | None
    encoding: str | None


class Options(FileOptions, total=False):
    data: Any


class Pricing(TypedDict, total=False):
    cost_fn: float | None
    cost_fp: float | None
    costs: Mapping[tuple[Any, Any], float] | None
    prevalence: float | None
    volume: float | str | None


class Judging(Pricing, total=False):
    metrics: str | Iterable[str] | None
    level: float
    method: Method | None
    top_k: int | Iterable[int] | None
    reference: Any
    require: str | Iterable[str] | None
    normalize: Literal["actual", "predicted", "all"] | None
    layout: Literal["actual-rows", "predicted-rows"]
    top: int
