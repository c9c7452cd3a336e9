"""Folders of PNG masks, paired by name and counted one at a time. Each image is a cluster."""

import glob
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np

from unconfuse.align import refuse_outside
from unconfuse.align.join.models import model_names
from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.request import Request
from unconfuse.errors import InputError, counted, either, listed, option, quoted
from unconfuse.files.formats.source import unreadable
from unconfuse.files.options import ReadOptions
from unconfuse.files.paths import walk
from unconfuse.options import MASKS
from unconfuse.output import PathLike
from unconfuse.tally.adding import merge
from unconfuse.tally.arrays import Array
from unconfuse.tally.labels import Label, Text
from unconfuse.tally.tally import ACTUAL, CLUSTER, PREDICTED, Key, Origin, Source, Tally, model_key
from unconfuse.tally.view import View

_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
if TYPE_CHECKING:
    from PIL.Image import Image

MAX_COLOURS = 256
#: A colour is its three bytes with this bit set, which no class's number has.
_COLOUR = 1 << 24
#: Pillow stretches greys of under 8 bits to the range 0 to 255, by these factors.
_STRETCHED = {"L;2": 85, "L;4": 17}
_SAVE_AS = "Save it as a palette or greyscale PNG, with each pixel's class as its value."


def takes(paths: Sequence[PathLike], wanted: ReadOptions) -> bool:
    """Whether most files of either side are images. A plot beside a CSV file makes no masks."""
    for path in (wanted.options["truth"], *paths[:1]):
        are_images = [name.lower().endswith(_IMAGES) for name in _files(path)]
        if 2 * sum(are_images) > len(are_images):
            return True
    return False


@contextmanager
def read(paths: Sequence[PathLike], wanted: ReadOptions) -> Iterator["MaskReading"]:
    """The counted pixels of the masks."""
    refuse_outside(wanted, MASKS)
    yield MaskReading(paths, wanted)


def _files(typed: PathLike) -> Iterator[str]:
    """The files of a path, a glob or a folder, without the hidden ones."""
    path = os.path.expanduser(typed)
    for one in [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True)):
        if not os.path.isdir(one):
            yield one
            continue
        for parent, names in walk(one, hidden=(".", "__")):
            yield from (os.path.join(parent, name) for name in names)


def _pngs(paths: Sequence[PathLike]) -> list[str]:
    found: dict[str, None] = {}
    for path in paths:
        names = list(_files(path))
        masks = [name for name in names if name.lower().endswith(".png")]
        if not masks:
            if not (names or os.path.lexists(path)):
                raise InputError(f"There is no file {os.fspath(path)!r}.", "Check the name.")
            raise InputError(
                f"There is no PNG file in {os.fspath(path)}.",
                "Save the masks as PNG, which keeps each pixel's class exactly.",
            )
        found |= dict.fromkeys(masks)
    return list(found)


def _by_name(sides: Mapping[str, list[str]]) -> dict[str, dict[str, str]]:
    """Each side's masks by their names, with as many of their folders as it takes to be unique."""
    steps = {
        side: [PurePath(os.path.abspath(file)).with_suffix("").parts for file in files]
        for side, files in sides.items()
    }
    for depth in range(1, max(len(parts) for own in steps.values() for parts in own) + 1):
        named = {
            side: {"/".join(parts[-depth:]): file for parts, file in zip(own, files, strict=True)}
            for (side, own), files in zip(steps.items(), sides.values(), strict=True)
        }
        if all(len(named[side]) == len(files) for side, files in sides.items()):
            return named
    twice = next(file for side in sides for file in sides[side] if file not in named[side].values())
    raise InputError(f"Two masks have the name of {twice}.", "Keep one of them.")


class MaskReading:
    """The predictions are pooled or, for `compare`, each folder is a model."""

    def __init__(self, paths: Sequence[PathLike], wanted: ReadOptions) -> None:
        self._wanted = wanted
        typed = {ACTUAL: [wanted.options["truth"]], PREDICTED: list(paths)}
        if wanted.purpose == "compare" and len(paths) > 1:
            del typed[PREDICTED]
            each = zip(model_names([os.fspath(path) for path in paths]), paths, strict=True)
            typed |= {model_key(name): [path] for name, path in each}
        self._titles = {side: _title(own) for side, own in typed.items()}
        files = {side: _pngs(own) for side, own in typed.items()}
        if all(files[side] == [os.fspath(own[0])] for side, own in typed.items()):
            # Single files that were named need no pairing.
            self._masks = {side: {files[ACTUAL][0]: own[0]} for side, own in files.items()}
        else:
            self._masks = _by_name(files)
        self._refuse_unpaired()
        tally = _with_colours(merge(list(map(self._count, self._masks[ACTUAL]))), wanted)
        pixels = int(tally.measures.rows.sum())
        sources = tuple(
            Source(title, pixels, parts=tuple(map(os.path.abspath, files[side])))
            for side, title in self._titles.items()
        )
        masks = counted(len(self._masks[ACTUAL]), "mask")
        note = f"Each pixel of the {masks} is a row, and each mask is a cluster."
        note += " For their overlap, ask for the metrics miou and dice."
        self.tally = tally._replace(declared=wanted.declared, origin=Origin(sources, notes=(note,)))

    def _refuse_unpaired(self) -> None:
        truth = self._masks[ACTUAL]
        for side, own in self._masks.items():
            extra = [os.path.basename(file) for name, file in own.items() if name not in truth]
            absent = [os.path.basename(file) for name, file in truth.items() if name not in own]
            if extra:
                unused = f", such as {quoted(absent[0])}" if absent else ""
                raise InputError(
                    f"{counted(len(extra), 'predicted mask has', 'predicted masks have')} no mask "
                    f"of the same name in {self._titles[ACTUAL]}: {listed(extra, 3)}.",
                    f"Give each the name of its actual mask{unused}, or move it away.",
                )
            if absent and self._wanted.declared.missing is None:
                raise InputError(
                    f"{counted(len(absent), 'actual mask has', 'actual masks have')} no mask of "
                    f"the same name in {self._titles[side]}: {listed(absent, 3)}.",
                    f"Pass {option('missing', 'drop')} to leave their pixels out, or "
                    f"{option('missing', 'wrong')} to count them as errors.",
                )

    def _count(self, name: str) -> Tally:
        files = {side: own[name] for side, own in self._masks.items() if name in own}
        masks: dict[str, Array] = {side: read_mask(file) for side, file in files.items()}
        for side, mask in masks.items():
            if mask.shape != masks[ACTUAL].shape:
                raise InputError(
                    f"{files[side]} is {_size(mask)} pixels, but {files[ACTUAL]} is "
                    f"{_size(masks[ACTUAL])}.",
                    "Resize the prediction to the actual mask, by nearest neighbour.",
                )
        columns = {side: masks.get(side, masks[ACTUAL]).ravel() for side in self._masks}
        tally = count_rows(Request(columns))
        same = np.zeros(len(tally.measures.rows), np.intp)
        absent = {side: Key([None], same) for side in self._masks if side not in masks}
        return tally._replace(keys={**tally.keys, **absent, CLUSTER: Key([name], same)})

    def locate(self, error: InputError) -> InputError:
        """An error from viewing, with the first mask at fault."""
        keys = self.tally.keys
        if option("score") in error.remedy:
            return InputError(
                error.cause,
                "A mask holds each pixel's class. Cut a map of probabilities at a threshold before "
                f"saving it or, if they really are all classes, list them in {option('labels')}.",
            )
        if error.culprit is None or error.culprit.key not in self._masks:
            return error
        side, values = error.culprit
        is_bad = np.array([label in values for label in keys[side].labels])[keys[side].codes]
        if not is_bad.any():
            return error
        name = str(keys[CLUSTER].labels[keys[CLUSTER].codes[is_bad].min()])
        return error.first_at(f"in {self._masks[side].get(name, name)}")

    def write_errors(self, view: View, path: PathLike) -> None:
        """Writes a row for each mask and each confusion in it, with its number of pixels."""
        from unconfuse.align.aligned_table import plan_of_aligned
        from unconfuse.files.database import Engine
        from unconfuse.files.export_errors import write_mistakes

        cells = self.tally.take(np.argsort(-self.tally.measures.rows, kind="stable"))
        carried: dict[str, Key | Array] = {
            "mask": cells.keys[CLUSTER],
            "pixels": cells.measures.rows,
        }
        numbers = cells.keys[CLUSTER].codes.astype(np.int64) + 1
        with Engine() as engine:
            plan = plan_of_aligned(engine, self._titles[ACTUAL], numbers, cells.keys, carried)
            write_mistakes([plan._replace(counts=1)], view, path, cells.origin.paths)


def _title(paths: Sequence[PathLike]) -> str:
    more = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return os.fspath(paths[0]) + more


def _size(mask: Array) -> str:
    return f"{mask.shape[1]:,} by {mask.shape[0]:,}"


def _with_colours(tally: Tally, wanted: ReadOptions) -> Tally:
    """With each colour as its text, such as #800000. If all are greys, they are their numbers."""
    sides = {name: key for name, key in tally.keys.items() if name != CLUSTER}
    values = {one for key in sides.values() for one in key.labels if isinstance(one, int)}
    colours = set(filter(is_colour, values))
    if not colours:
        return tally
    labels: dict[Label, Label] = {one: one & 255 for one in colours}
    if not all(map(is_grey, colours)):
        labels = {one: Text(colour_label(one) if one in colours else one) for one in values}
        mapped = {str(old) for old, _ in wanted.declared.relabel}
        unmapped = sorted(str(labels[one]) for one in colours if labels[one] not in mapped)
        if values > colours and unmapped:
            raise InputError(
                f"Some masks hold colours, such as {quoted(unmapped[-1])}, and others hold the "
                "classes' numbers.",
                f"Give each colour its number with {option('relabel')}"
                + either(command=f" and a file of lines such as {unmapped[-1]},1.", python=".")
                + " Or save all the masks as palette or greyscale images.",
            )
    keys = {
        name: key.relabelled([labels.get(one, one) for one in key.labels])
        for name, key in sides.items()
    }
    return tally._replace(keys={**tally.keys, **keys}).compact()


def is_colour(value: int) -> bool:
    """Whether a value of `read_mask` stands for a colour."""
    return value >= _COLOUR


def is_grey(colour: int) -> bool:
    """Whether a colour's three channels are equal."""
    return colour == _COLOUR | (colour & 255) * 0x010101


def colour_label(colour: int) -> str:
    """A colour as CSS writes it: #800000."""
    return f"#{colour - _COLOUR:06x}"


def read_mask(path: str) -> Array:
    """Each pixel's palette index, grey level or colour."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            # Pillow warns of a large image, and refuses one of twice that size.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path, formats=["PNG"]) as image:
                return _pixels(image, str(image.tile[0][3]), path)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"{path} has more than {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels, the limit.",
            "Cut the masks into tiles.",
        ) from None
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        if isinstance(error, OSError) and error.errno:
            raise unreadable(path, error) from None
        raise InputError(
            f"{path} is not a whole PNG file.",
            "It may be damaged, or in another format. " + _SAVE_AS,
        ) from None


def _pixels(image: "Image", stored: str, path: str) -> Array:
    """`stored` is Pillow's name for the layout of the file's own bits."""
    if getattr(image, "n_frames", 1) > 1:
        raise InputError(f"{path} is an animation of several images.", "Save each on its own.")
    bands = image.getbands()
    if len(bands) > 1 and "16" in stored:
        raise InputError(f"{path} has several channels of 16 bits each.", _SAVE_AS)
    if bands[-1] == "A" and image.getchannel("A").getextrema()[0] != 255:
        raise InputError(f"{path} has transparent pixels, whose class is not clear.", _SAVE_AS)
    if image.mode == "1":
        return (np.asarray(image.convert("L")) > 0).view(np.uint8)
    if len(bands) < 3:
        pixels: Array = np.asarray(image.getchannel(0) if len(bands) > 1 else image)
        return pixels // _STRETCHED[stored] if stored in _STRETCHED else pixels
    if image.getcolors(MAX_COLOURS) is None:
        raise InputError(
            f"{path} has more than {MAX_COLOURS} colours, so it is a picture or a smoothed mask.",
            _SAVE_AS,
        )
    packed = np.frombuffer(image.convert("RGB").tobytes("raw", "BGRX"), "<u4")
    colours: Array = packed & (_COLOUR - 1) | _COLOUR
    return colours.reshape(image.height, image.width)
