"""Reading a drawn picture back, as a person would."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from support import ROOT, data_file

import unconfuse as uc

CANCER = ROOT / "examples" / "breast_cancer.csv"


@cache
def frame(name="cancer"):
    return pd.read_csv(CANCER if name == "cancer" else data_file(name))


def cancer(**options):
    return uc.confusion_matrix("actual", "predicted", data=frame(), **options)


def cancer_scores():
    return uc.sweep("actual", "probability", data=frame())


def imagenet():
    names = dict(frame("models/imagenet_class_names.csv").to_numpy().tolist())
    rows = frame("models/imagenet_val.csv")
    return uc.confusion_matrix("actual", "predicted", data=rows, names=names)


def noisy(labels, /, rows=2000, **options):
    random = np.random.default_rng(0)
    actual = random.integers(len(labels), size=rows)
    predicted = (actual + random.geometric(0.7, rows) - 1) % len(labels)
    sides = ([labels[place] for place in side] for side in (actual, predicted))
    return uc.confusion_matrix(*sides, **options)


def pixels(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255


def subplot(*size, **options):
    return Figure(size or None, **options).subplots()


def names(axis):
    return [label.get_text().replace("\n", " ") for label in axis.get_ticklabels()]


def cell_texts(ax):
    """By (row, column), the texts from the top down."""
    cells = {}
    inside = [text for text in ax.texts if all(isinstance(at, int) for at in text.get_position())]
    for text in sorted(inside, key=lambda text: -text.get_transform().transform((0, 0))[1]):
        x, y = text.get_position()
        cells.setdefault((round(y), round(x)), []).append(text)
    return cells


def cells(ax):
    """By the names of row and column, the lines of each cell."""
    rows, columns = names(ax.yaxis), names(ax.xaxis)
    return {
        (rows[row], columns[column]): [text.get_text() for text in texts]
        for (row, column), texts in cell_texts(ax).items()
    }


def shade(ax, image, row, column):
    x, y = ax.transData.transform((column - 0.35, row - 0.35))
    return image[int(y), int(x)]


def caption(ax):
    return ax.texts[-1].get_text().replace("\n", " ")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def all_texts(figure):
    for ax in [*figure.axes, *(child for one in figure.axes for child in one.child_axes)]:
        texts = [ax.title, *ax.texts, ax.xaxis.label, ax.yaxis.label]
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            texts += [label for at, label in ticks if low <= at <= high]
        yield from (text for text in texts if text.get_text().strip())


def _outline(text):
    """The text's rectangle, turned as the text is, less the air above and below its letters."""
    box, angle = text.get_window_extent(), text.get_rotation()
    text.set_rotation(0)
    width, height = text.get_window_extent().size
    text.set_rotation(angle)
    turn = Affine2D().translate(-0.5, -0.5).scale(width, height * 0.8).rotate_deg(angle)
    return Path.unit_rectangle().transformed(turn.translate(*(box.p0 + box.p1) / 2))


def faults(figure):
    """The texts that overlap each other or the edge of the figure."""
    pixels(figure)
    texts = [(text.get_text(), _outline(text)) for text in all_texts(figure)]
    boxes = [(*one, one[1].vertices.min(axis=0), one[1].vertices.max(axis=0)) for one in texts]
    found = [
        words for words, _, low, high in boxes if (low < 0).any() or (high > figure.bbox.p1).any()
    ]
    return found + [
        (a[0], b[0])
        for a, b in combinations(boxes, 2)
        if a[2][0] < b[3][0] and b[2][0] < a[3][0] and a[1].intersects_path(b[1])
    ]
