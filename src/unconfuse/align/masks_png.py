"""One PNG mask as an array with a number for each pixel, never one for each channel."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from unconfuse.errors import InputError
from unconfuse.files.paths import unreadable
from unconfuse.tally.arrays import Array

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_COLOURS = 256
#: A colour is its three bytes with this bit set, which no class's number has.
_COLOUR = 1 << 24
#: Pillow stretches greys of under 8 bits to the range 0 to 255, by these factors.
_STRETCHED = {"L;2": 85, "L;4": 17}
_SAVE_AS = "Save it as a palette or greyscale PNG, with each pixel's class as its value."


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
