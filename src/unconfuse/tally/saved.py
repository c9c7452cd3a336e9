"""The saved result: a versioned JSON document that holds whole tallies.

docs/saved-results.md describes the format. Every later release must open what this one writes.
"""

import codecs
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from unconfuse.errors import InputError, either, quoted
from unconfuse.output import PathLike, write_text
from unconfuse.tally.tally import ACTUAL, Tally, is_prediction

SCHEMA = 1
#: The name of the one tally that most kinds have.
ROWS = "rows"
KINDS = (
    "matrix",
    "groups",
    "comparison",
    "sweep",
    "class_scores",
    "projection",
    "choice",
    "accumulator",
    "multilabel",
    "unpaired",
    "slices",
)

# Either sign is enough, so that a file which was cut or edited is still known for what it was.
_SIGNS = rb'\s*\{(\s*"schema"\s*:\s*\d+\s*,\s*"kind"|.*"checksum"\s*:\s*"sha256:.*"tallies"\s*:)'
_HEAD = 4096


class Saved(NamedTuple):
    """What a saved result holds."""

    kind: str
    tallies: Mapping[str, Tally]
    #: Lists come back as tuples.
    settings: Mapping[str, Any]


def save_result(
    path: PathLike,
    kind: str,
    tallies: Mapping[str, Tally],
    settings: Mapping[str, Any] = {},
    inputs: Iterable[PathLike] = (),
) -> None:
    """Writes the whole file or nothing, and never over a file that the rows were read from."""
    from unconfuse.tally.json_encoding import encode, encode_tally

    head = {"schema": SCHEMA, "kind": kind}
    body = {
        "settings": {name: encode(value) for name, value in settings.items()},
        "tallies": [{"name": name, **encode_tally(tally)} for name, tally in tallies.items()],
    }
    document = head | {"checksum": _checksum(head | body)} | body
    read = [path for tally in tallies.values() for path in tally.origin.paths]
    write_text(path, json.dumps(document, allow_nan=False) + "\n", [*inputs, *read])


def is_saved(path: PathLike) -> bool:
    """Whether a file begins as a saved result, or as a JSON report, does."""
    file = Path(os.path.expanduser(path))
    try:
        # Reading from a pipe would use its rows up.
        if not file.is_file():
            return False
        with file.open("rb") as opened:
            return (
                re.match(_SIGNS, opened.read(_HEAD).removeprefix(codecs.BOM_UTF8), re.DOTALL)
                is not None
            )
    except OSError:
        return False


def load_result(path: PathLike) -> Saved:
    """Reads a saved result, and refuses one that is damaged or too new."""
    name = quoted(os.fspath(path))
    document = _document(path, name)
    if document["schema"] > SCHEMA:
        raise InputError(
            f"{name} was saved by a newer unconfuse: its schema is {document['schema']}, "
            f"and this release reads up to {SCHEMA}.",
            "Upgrade with pip install --upgrade unconfuse.",
        )
    if "tallies" not in document and "checksum" not in document:
        raise InputError(
            f"{name} is a report, which holds figures but not the tally to load or pool.",
            _how_to_save(),
        )
    try:
        if document.pop("checksum", None) != _checksum(document):
            raise ValueError("its checksum does not match its content")
        return _decoded(document)
    except (KeyError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        fault = f"{error} is absent or unknown" if isinstance(error, KeyError) else error
        raise _damaged(name, str(getattr(fault, "cause", fault)).rstrip(".")) from None


def _document(path: PathLike, name: str) -> dict[str, Any]:
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.", "Check the path.") from None
    except (ValueError, RecursionError):
        if is_saved(path):
            raise _damaged(name, "it is cut short, or is no longer JSON") from None
        document = None
    if isinstance(document, dict) and type(document.get("schema")) is int:
        return document
    if is_saved(path):
        raise _damaged(name, "it has no schema number")
    raise InputError(f"{name} is not a saved result.", _how_to_save())


def _decoded(document: Mapping[str, Any]) -> Saved:
    from unconfuse.tally.json_encoding import by_name, decode, decode_tally, expect, of_type

    kind = document["kind"]
    expect(kind in KINDS, f"the kind {quoted(kind)} is unknown")
    tallies = {name: decode_tally(one) for name, one in by_name(document["tallies"]).items()}
    if kind not in ("multilabel", "unpaired"):
        keys, scores = tallies[ROWS].keys, tallies[ROWS].scores
        expect(ACTUAL in keys, "it has no actual labels")
        expect(scores or any(map(is_prediction, keys)), "it has no predictions")
    settings = {name: decode(value) for name, value in of_type(dict, document["settings"]).items()}
    return Saved(kind, tallies, settings)


def _checksum(content: Mapping[str, Any]) -> str:
    import hashlib

    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def _damaged(name: str, fault: str) -> InputError:
    return InputError(
        f"{name} was damaged or edited after it was saved: {fault}.",
        "Restore the file, or count its rows and save them again.",
    )


def _how_to_save() -> str:
    return either(
        command="Write a saved result with --save FILE.",
        python="A saved result is written by a result's .save(path); uc.read reads predictions.",
    )
