"""From a command's flags to the keywords that the library takes."""

import csv
import os
from collections.abc import Mapping, Sequence
from typing import Any

from unconfuse.errors import InputError
from unconfuse.options import FLAGS, OPTIONS, Option, given
from unconfuse.tally.labels import Text


def files_and_options(
    flags: Mapping[str, Any], arguments: Sequence[str]
) -> tuple[list[str], dict[str, Any]]:
    """The files that were named, and the flags that were used, as keywords in the table's order."""
    files, options = list(flags.get("files", ())), {}
    for keyword, value in given({keyword: flags.get(keyword) for keyword in OPTIONS}).items():
        row = OPTIONS[keyword]
        if row.kind.typed == "column_list" and value:
            # A flag whose value is optional takes a file that follows it for that value.
            taken = [one for one in value if one == "-" or os.path.isfile(one)]
            value = ["" if one in taken else one for one in value]
            files += taken
        if value != ():
            options[keyword] = _converted(row, value, flags)
    if "score" in options:
        scores = {*options["score"], *options.get("lower_is_positive", ())}
        options["score"] = sorted(scores, key=lambda name: _typed_at(name, arguments))
    return files, options


def _converted(row: Option, value: Any, flags: Mapping[str, Any]) -> Any:
    match row.kind.typed:
        case "label":
            return list(map(Text, value)) if row.kind.repeats else Text(value)
        case "label_list":
            return list(map(Text, _with_commas(value)))
        case "column_list":
            return list(filter(None, _with_commas(value))) or True
        case "cuts":
            cuts = dict(value)
            if len(cuts) < len(set(value)) or ("" in cuts and len(cuts) > 1):
                raise InputError(
                    f"{row.flag} is given twice.",
                    f"Give one, or one for each score: {row.flag} A=2.",
                )
            return cuts.get("", cuts)
        case "costs":
            from unconfuse.files.label_maps import read_costs

            return read_costs(value, flags.get("rows"), flags.get("encoding"))
    return value


def _with_commas(values: Sequence[str]) -> list[str]:
    """One value is a list with commas; several are each whole, so that they may hold commas."""
    return next(csv.reader(values, skipinitialspace=True)) if len(values) == 1 else list(values)


def _typed_at(score: str, arguments: Sequence[str]) -> int:
    """Models are compared in the order typed, whichever flag names them."""
    spellings = [f"{FLAGS[keyword]}={score}" for keyword in ("score", "lower_is_positive")]
    pairs = ["=".join(arguments[at : at + size]) for at in range(len(arguments)) for size in (1, 2)]
    return min(at for at, pair in enumerate(pairs) if pair in spellings)
