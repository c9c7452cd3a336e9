"""A result's figures without their intervals, in the shapes that other tools take."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.analysis.figures import own_estimate
from unconfuse.analysis.scorecard import averaged, held_queries
from unconfuse.analysis.words import group_title
from unconfuse.metrics.query import FigureName, Query
from unconfuse.metrics.registry import usual_score_metrics
from unconfuse.metrics.scores import why_undefined

# MLflow is the strictest: it takes these characters, 250 of them, and no step of dots alone.
_UNSAFE = re.compile(r"[^\w.\- ]|^\.|^$")
_LONGEST_STEP = 60


def _steps(names: Iterable[str]) -> list[str]:
    """Each name as one step of a key. Names that would become the same are numbered."""
    steps: dict[str, None] = {}
    for name in names:
        step = safe = _UNSAFE.sub("_", name[:_LONGEST_STEP])
        number = 1
        while step in steps:
            number += 1
            step = f"{safe}_{number}"
        steps[step] = None
    return list(steps)


def flat_figures(analysis: Analysis) -> Iterator[tuple[str, float]]:
    """Such as `accuracy`, `macro.f1`, `recall/dog`, `new/accuracy` and `by/north/accuracy`."""
    if analysis.is_comparison:
        parts = dict(zip(_steps(analysis.models), analysis.models.values(), strict=True))
    else:
        yield from _own_figures(analysis)
        groups = analysis.groups if analysis.view.groups else {}
        steps = _steps(map(group_title, groups))
        parts = {f"by/{step}": part for step, part in zip(steps, groups.values(), strict=True)}
    for step, part in parts.items():
        yield from ((f"{step}/{key}", value) for key, value in flat_figures(part))


def _own_figures(analysis: Analysis) -> Iterator[tuple[str, float]]:
    yield "n", float(analysis.view.n)
    positive, is_projected = analysis.classes.positive, analysis.settings.prevalence is not None
    overall, by_class = held_queries(analysis) if analysis.has_predictions else ([], [])
    queries = [*overall, *(one for query in by_class for one in averaged(analysis, query))]
    queries += [query for query in by_class if query.metric.scope == "boxes"]
    by_class = [query for query in by_class if query.metric.is_of_matrix]
    if positive is not None:
        queries += [query.at(positive) for query in by_class]
    if analysis.has_scores and not is_projected:
        known = (one for one in usual_score_metrics() if not why_undefined(one, analysis.scores))
        asked = [query for query in analysis.asked if query.metric.is_of_scores]
        of_scores = (analysis.ask(FigureName(query)) for query in (*map(Query, known), *asked))
        queries += [query for query in of_scores if not query.average]
    for query in queries:
        value = own_estimate(analysis, query, with_interval=False).value
        yield _UNSAFE.sub("_", query.full_key), value
    if not is_projected:
        steps = _steps(map(analysis.classes.title, analysis.classes.real))
        for query in by_class:
            key, values = _UNSAFE.sub("_", query.key), analysis.class_values(query).tolist()
            yield from (
                (f"{key}/{step}", value) for step, value in zip(steps, values, strict=False)
            )


def class_columns(analysis: Analysis) -> dict[str, Any]:
    """A row for each class, or in a comparison for each model and class."""
    if analysis.is_comparison:
        tables = [
            {"model": [name] * len(analysis.classes.real)} | class_columns(model)
            for name, model in analysis.models.items()
        ]
        return {key: [value for table in tables for value in table[key]] for key in tables[0]}
    if not analysis.has_predictions:
        raise needs_predictions("A table of classes")
    classes, indices = analysis.classes, analysis.classes.real
    columns: dict[str, Any] = {"label": [classes.labels[index] for index in indices]}
    if classes.names:
        columns["name"] = list(map(classes.title, indices))
    is_projected = analysis.settings.prevalence is not None
    if not is_projected:
        columns |= analysis.class_counts(indices)
    for query in held_queries(analysis)[1]:
        if query.metric.is_of_matrix and not is_projected:
            columns[query.key] = analysis.class_values(query)[indices]
        else:
            each = (own_estimate(analysis, query.at(at), with_interval=False) for at in indices)
            columns[query.key] = [one.value for one in each]
    return columns
