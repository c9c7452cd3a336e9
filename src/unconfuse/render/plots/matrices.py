"""The matrix, its worst blocks, and the difference between two models' matrices."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from unconfuse.analysis import pictures
from unconfuse.analysis.cells import Cells, cell_name
from unconfuse.analysis.neighbourhoods import ConfusedBlock, neighbourly_order, worst_blocks
from unconfuse.analysis.pictures import MANY
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import amount, error_word, percent, positive_note
from unconfuse.errors import counted
from unconfuse.render.plots.heatmap import MOST_NAMED, MOST_NUMBERED, ShadedGrid, draw_heatmap
from unconfuse.render.plots.shades import BLUES, ORANGES, Scale
from unconfuse.render.plots.sheet import Sheet
from unconfuse.tally.arrays import Array, Codes, Floats, sum_by
from unconfuse.tally.view import Classes

_MOST_WITH_ZEROS = 12
_NO_SHARE = "\N{EN DASH}"
_CELL_NAMES = {"tp": "TP", "fn": "FN (Type II)", "fp": "FP (Type I)", "tn": "TN", "": ""}
_WHOLES = {"actual": "the actual class", "predicted": "the predicted class", "all": "all rows"}


class _Values(NamedTuple):
    """What is shown of some cells. A difference's amounts and shares have signs."""

    actual: Codes
    predicted: Codes
    amount: Array
    share: Floats
    is_difference: bool = False


def draw_matrix(sheet: Sheet, picture: pictures.Matrices, settings: Settings) -> None:
    if picture.earlier:
        _draw_difference(sheet, picture, picture.earlier, settings)
    elif picture.only_blocks:
        _draw_blocks(sheet, picture, settings)
    else:
        _draw_whole(sheet, picture, settings)


def _draw_whole(sheet: Sheet, picture: pictures.Matrices, settings: Settings) -> None:
    classes, cells = picture.classes, picture.cells
    indices: Sequence[int] = range(cells.size)
    order = ""
    if len(indices) > MANY:
        ordered = np.array(indices)
        if classes.ordering != "declared":
            ordered[classes.real] = neighbourly_order(cells, len(classes.real))
            order = "Classes that are confused with each other sit together."
        indices = ordered[np.isin(ordered, np.append(cells.actual, cells.predicted))].tolist()
        if empty := len(ordered) - len(indices):
            order += f" Not shown: {counted(empty, 'class', 'classes')} with no rows."
    legend = _draw(sheet, picture, _values(cells, settings), indices, settings)
    sheet.explain(picture.title, positive_note(classes), legend, order.strip())


def _draw_blocks(sheet: Sheet, picture: pictures.Matrices, settings: Settings) -> None:
    cells, size = picture.cells, len(picture.classes.real)
    worst = _blocks(cells, size, settings)
    indices = [index for block in worst for index in block.indices]
    drawn = [*indices, *range(size, cells.size)]
    legend = _draw(sheet, picture, _values(cells, settings), drawn, settings, worst)
    part = (
        sum(block.errors for block in worst)
        / cells.weight_or_rows[cells.actual != cells.predicted].sum()
    )
    sheet.explain(
        f"The worst block{'s' * (len(worst) > 1)}: {len(indices):,} of {size:,} classes",
        "Each frame holds classes that are confused with each other.",
        f"The frames hold {percent(part)} of all errors.",
        legend,
    )


def _draw_difference(
    sheet: Sheet, picture: pictures.Matrices, old: Cells, settings: Settings
) -> None:
    size = len(picture.classes.real)
    change = _subtracted(_values(picture.cells, settings), _values(old, settings), old.size + 1)
    indices: Sequence[int] = range(size)
    worst: list[ConfusedBlock] = []
    scope = ""
    if size > MANY:
        moved = old._replace(
            actual=change.actual, predicted=change.predicted, weight=np.abs(change.amount)
        )
        worst = _blocks(moved, size, settings)
        indices = [index for block in worst for index in block.indices] or np.argsort(
            -sum_by(moved.actual, moved.weight_or_rows, old.size)[:size], kind="stable"
        )[:MANY].tolist()
        scope = f"Shown: {len(indices):,} of {size:,} classes, where the matrices differ most."
    if picture.classes.has_nothing and settings.normalize in (None, "actual"):
        # As shares of each model's own total, a count could rise while its share fell.
        is_spurious = change.actual == size
        most = max(cells.totals("actual")[size] for cells in (old, picture.cells))
        change.share[is_spurious] = change.amount[is_spurious] / most
        scope += " The spurious row's shares are of the larger of its two totals."
    legend = _draw(sheet, picture, change, [*indices, *range(size, old.size)], settings, worst)
    sheet.explain(picture.title, scope.strip(), positive_note(picture.classes), legend)


def _blocks(cells: Cells, size: int, settings: Settings) -> list[ConfusedBlock]:
    most = min(max(settings.top * 3, 6), MOST_NAMED - 1 - (cells.size - size))
    return worst_blocks(cells, size, most)[: settings.top]


def _values(cells: Cells, settings: Settings) -> _Values:
    shares = np.where(cells.weight_or_rows == 0, 0, cells.shares(settings.normalize or "actual"))
    return _Values(cells.actual, cells.predicted, cells.weight_or_rows, shares)


def _summed(codes: Array, width: int, amounts: Array, shares: Floats) -> _Values:
    cells, at = np.unique(codes, return_inverse=True)
    sums = (sum_by(at, values, len(cells)) for values in (amounts, shares))
    return _Values(cells // width, cells % width, next(sums), next(sums))


def _subtracted(new: _Values, old: _Values, width: int) -> _Values:
    codes = [one.actual.astype(np.int64) * width + one.predicted for one in (new, old)]
    amounts, shares = np.append(new.amount, -old.amount), np.append(new.share, -old.share)
    change = _summed(np.concatenate(codes), width, amounts, shares)
    # Weights summed in another order differ by rounding, which is no change.
    whole = _summed(np.concatenate(codes), width, np.abs(amounts), np.abs(shares))
    if amounts.dtype.kind == "f":
        change.amount[np.abs(change.amount) < 1e-12 * whole.amount] = 0
    change.share[np.abs(change.share) < 1e-12 * whole.share] = 0
    return change._replace(is_difference=True)


def _draw(
    sheet: Sheet,
    picture: pictures.Matrices,
    values: _Values,
    indices: Sequence[int],
    settings: Settings,
    frames: Sequence[ConfusedBlock] = (),
) -> str:
    """Draws the rows of those classes, and gives the sentence that says what the cells hold."""
    classes, size = picture.classes, picture.cells.size
    position = np.full(size + 1, -1)
    position[indices] = np.arange(len(indices))
    kept = (position[values.actual] >= 0) & ((values.amount != 0) | (values.share != 0))
    columns = list(indices)
    if (values.predicted[kept] == size).any():
        position[size] = len(columns)
        columns.append(size)
    row, column = position[values.actual[kept]], position[values.predicted[kept]]
    # One more column takes the classes that are not shown, so that each row is whole.
    has_rest = bool((column < 0).any())
    width = len(columns) + has_rest
    shares = values.share[kept]
    if settings.normalize == "predicted":
        # Shares of different classes do not add.
        shares = np.where(column < 0, np.nan, shares)
    shown = _summed(row * width + column % width, width, values.amount[kept], shares)
    is_filled = (shown.amount != 0) | (np.nan_to_num(shown.share) != 0)
    shown = _Values._make([*(part[is_filled] for part in shown[:4]), values.is_difference])

    titles = list(map(classes.answer_title, columns)) if len(indices) <= MOST_NAMED else []
    many = "" if titles else f" ({len(indices) - classes.has_nothing:,} classes)"
    is_good, scales = _shading(shown, classes, settings, is_fine=not titles)
    whole = values.predicted if settings.normalize == "predicted" else values.actual
    filled = position[whole[values.amount != 0]]
    lengths = [len(block.indices) for block in frames]
    heat = ShadedGrid(
        shape=(len(indices), width),
        sides=(f"Actual{many}", f"Predicted{many}"),
        names=(
            list(map(classes.title, indices)) if titles else [],
            titles + ["(any other)"] * bool(has_rest and titles),
        ),
        row=shown.actual,
        column=shown.predicted,
        share=np.abs(np.nan_to_num(shown.share)),
        is_good=is_good,
        scales=scales,
        words=_words(classes, shown, (len(indices), width), settings, filled),
        frames=list(zip(accumulate([0, *lengths]), lengths, strict=False)),
    )
    figures = draw_heatmap(sheet, heat.turned() if settings.layout == "predicted-rows" else heat)
    return _legend(figures, picture.cells.weight is not None, values.is_difference, settings)


def _shading(
    shown: _Values, classes: Classes, settings: Settings, *, is_fine: bool
) -> tuple[Array, tuple[Scale, Scale]]:
    """Errors have a scale of their own, so that the diagonal cannot hide them."""
    is_right, sizes = shown.actual == shown.predicted, np.abs(np.nan_to_num(shown.share))
    if shown.is_difference:
        better = Scale.reaching("better", BLUES, sizes, 0.01)
        gain = (shown.share if settings.normalize == "predicted" else shown.amount) > 0
        return is_right == gain, (better, better._replace(title="worse", stops=ORANGES))
    least = (0.01, 0.01) if settings.normalize == "all" else (1, 0.1)
    right = Scale.reaching(
        "correct" if classes.has_truth else "agreements", BLUES, sizes[is_right], least[0]
    )
    # The darkest shades are kept for errors that really are most of their class.
    errors = sizes[~is_right] * 1.4
    if is_fine and len(errors):
        # Specks need all their colour to be seen, so the darkest few go off the scale.
        errors = np.quantile(sizes[~is_right], [0.9])
    wrong = Scale.reaching(f"{error_word(classes)}s", ORANGES, errors, least[1])
    return is_right, (right, wrong._replace(is_exceeded=bool((sizes[~is_right] > wrong.top).any())))


def _words(
    classes: Classes, shown: _Values, shape: tuple[int, int], settings: Settings, filled: Codes
) -> dict[tuple[int, int], tuple[str, str, str]]:
    """`filled` holds the rows or columns of which a share can be taken."""

    def signed(write: Callable[[float], str], value: float) -> str:
        sign = "+\N{MINUS SIGN}"[value < 0] if shown.is_difference and value else ""
        return sign + write(abs(value)) if value == value else _NO_SHARE

    if shape[0] > MOST_NUMBERED:
        return {}
    figures = dict.fromkeys(np.ndindex(shape), ("0", "")) if shape[0] <= _MOST_WITH_ZEROS else {}
    if settings.normalize in ("actual", "predicted") and not shown.is_difference:
        # A share of no rows is not 0.
        side = int(settings.normalize == "predicted")
        empty = np.bincount(filled[filled >= 0], minlength=shape[side]) == 0
        figures |= {cell: (_NO_SHARE, "") for cell in figures if empty[cell[side]]}
    for row, column, weight, share in zip(*(part.tolist() for part in shown[:4]), strict=True):
        both = signed(amount, weight), signed(_short_percent, share)
        figures[row, column] = both[::-1] if settings.normalize else both
    if classes.uncounted is not None and shape[0] <= _MOST_WITH_ZEROS:
        at = shape[0] - 1 if classes.has_nothing else classes.uncounted
        figures[at, at] = _NO_SHARE, ""
    return {
        (row, column): (_CELL_NAMES[cell_name(classes, row, column)], *both)
        for (row, column), both in figures.items()
    }


def _short_percent(share: float) -> str:
    """One long share would widen every cell."""
    return "<0.01%" if 0 < share < 0.0001 else ">99.99%" if 0.9999 < share < 1 else percent(share)


def _legend(figures: int, is_weighted: bool, is_difference: bool, settings: Settings) -> str:
    weight = "summed weight" if is_weighted else "count"
    share = f"{'weighted ' * is_weighted}share of {_WHOLES[settings.normalize or 'actual']}"
    change = "change in " * is_difference
    if figures == 2:
        both = (share, weight) if settings.normalize else (weight, share)
        return f"Cells: {change}{both[0]}; below it, {change}{both[1]}."
    if figures and not settings.normalize:
        return f"Cells: {change}{weight}. Shade: {change}{share}."
    return f"{'Cells' if figures else 'Shade'}: {change}{share}."
