"""The matrix as shaded cells, each with its meaning in words."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.cells import OUTCOMES, SHARES, cell_name
from unconfuse.analysis.settings import Normalize
from unconfuse.analysis.words import amount, percent, total_text
from unconfuse.errors import counted
from unconfuse.render.html.parts import Heatmap, ShowMenu, Tile
from unconfuse.sections.matrix import cells_of
from unconfuse.tally.arrays import Array, Bools, Floats, Ints
from unconfuse.tally.view import Classes

_DEEPEST = 9
# The share of errors that gets the deepest shade: the worst one's, unless even that is rare.
_LEAST_GRAVEST = 0.1
_FIXED_GRAVEST = 0.5
_LONGEST_TITLE = 80


def short_title(classes: Classes, index: int, side: str) -> str:
    """For where a class is named over and over: a free-text answer may fill a page."""
    title = classes.title(index) if side == "actual" else classes.answer_title(index)
    half = _LONGEST_TITLE // 2
    return title if len(title) <= _LONGEST_TITLE else f"{title[:half]}…{title[1 - half :]}"


def show_menu(analysis: Analysis) -> ShowMenu:
    views = {"counts": "weights" if analysis.is_weighted else "counts", **SHARES}
    return ShowMenu(views, analysis.settings.normalize or "counts")


def heatmap(
    analysis: Analysis,
    among: Sequence[int] | None = None,
    *,
    fixed_scale: bool = False,
) -> Heatmap:
    """The whole matrix, or the rows and columns of some classes with shares of their whole.

    Matrices that lie side by side need a fixed scale, so that their shades compare.
    """
    classes, cells, size = analysis.classes, analysis.once(cells_of), analysis.view.size
    actuals = list(range(size) if among is None else among)
    answers = actuals + [size] * (among is None and cells.has_no_answers)
    position = np.full(size + 1, -1)
    position[answers] = np.arange(len(answers))
    row, column = position[cells.actual], position[cells.predicted]
    inside = (row >= 0) & (column >= 0)

    def dense(values: Array) -> Array:
        grid = np.zeros((len(actuals), len(answers)), values.dtype)
        grid[row[inside], column[inside]] = values[inside]
        return grid

    rows, weights = dense(cells.rows), dense(cells.weight_or_rows)
    wholes = {
        "actual": cells.totals("actual")[actuals, None],
        "predicted": cells.totals("predicted")[None, answers],
        "all": cells.totals("all")[0],
    }
    shares = {
        side: np.where(wholes[side] > 0, dense(cells.shares(side)), np.nan)
        for side in get_args(Normalize)
    }
    is_right = np.eye(*weights.shape, dtype=np.bool_)
    shades = {
        side: _shades(share, is_right, fixed_scale=fixed_scale) for side, share in shares.items()
    }

    def tile(i: int, j: int) -> Tile:
        of = {side: float(share[i, j]) for side, share in shares.items()}
        views = {"counts": (amount(weights[i, j].item()), int(shades["actual"][i, j]))} | {
            side: ("-" if share != share else percent(share), int(shades[side][i, j]))
            for side, share in of.items()
        }
        if actuals[i] == answers[j] == classes.uncounted:
            return Tile(dict.fromkeys(views, ("-", 0)), True, "True negatives were not counted.")
        weight = float(weights[i, j]) if analysis.is_weighted else None
        meaning = _meaning(classes, actuals[i], answers[j], int(rows[i, j]), weight, of)
        return Tile(views, i == j, meaning, cell_name(classes, actuals[i], answers[j]))

    tiles = [[tile(i, j) for j in range(len(answers))] for i in range(len(actuals))]
    axes, indices = ("actual", "predicted"), (actuals, answers)
    if analysis.settings.layout == "predicted-rows":
        tiles = [list(line) for line in zip(*tiles, strict=True)]
        axes, indices = axes[::-1], indices[::-1]
    down, across = (wholes[axis].ravel() for axis in axes)
    totals = ([], []) if among else (down, [*across, wholes["all"]])
    row_titles, column_titles = (
        [short_title(classes, one, axis) for one in side]
        for axis, side in zip(axes, indices, strict=True)
    )
    row_totals, column_totals = ([total_text(one.item()) for one in side] for side in totals)
    menu = show_menu(analysis)
    return Heatmap(axes, row_titles, column_titles, tiles, row_totals, column_totals, menu)


def _shades(shares: Floats, is_right: Bools, *, fixed_scale: bool) -> Ints:
    """Right and wrong cells have a scale each, so that neither washes the other out."""
    shares = np.nan_to_num(shares)
    gravest = _FIXED_GRAVEST if fixed_scale else shares[~is_right].max(initial=_LEAST_GRAVEST)
    depth = np.where(is_right, shares, (shares / gravest) ** 0.7)
    return np.asarray(np.ceil(depth * _DEEPEST).clip(0, _DEEPEST), np.int64)


def _meaning(
    classes: Classes,
    actual: int,
    predicted: int,
    rows: int,
    weight: float | None,
    shares: dict[str, float],
) -> str:
    truth, answer = (
        "nothing"
        if classes.has_nothing and index == classes.uncounted
        else short_title(classes, index, side)
        for index, side in ((actual, "actual"), (predicted, "predicted"))
    )
    has_answer = predicted < len(classes.labels)
    given = f"predicted {answer}" if has_answer else f"with {answer}"
    text = f"Actual {truth}, {given}: {counted(rows, 'row')}"
    if weight is not None and rows:
        text += f" of weight {amount(weight)}"
    if name := cell_name(classes, actual, predicted):
        text += f", the {OUTCOMES[name][0]}s ({OUTCOMES[name][1]})"
    if not shares["all"] > 0:
        return f"{text}."
    return (
        f"{text}. {'That' if weight is None else 'By weight, that'} is "
        f"{percent(shares['actual'])} of actual {truth}, {percent(shares['predicted'])} of those "
        f"{given} and {percent(shares['all'])} of all."
    )
