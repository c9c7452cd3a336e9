"""From flags to the library's own terms."""

import csv
import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from unconfuse.errors import InputError, option
from unconfuse.files.wanted import Wanted
from unconfuse.tally.declared import Declared, declare
from unconfuse.tally.labels import Text

Flags = Mapping[str, Any]

_JUDGING = (
    *("metrics", "level", "cost_fn", "cost_fp", "prevalence", "volume"),
    *("top_k", "require", "normalize", "layout", "top"),
)


def given(flags: Flags, *names: str) -> dict[str, Any]:
    """Those of some flags that were used."""
    used = {name: flags.get(name) for name in names}
    return {
        name: value
        for name, value in used.items()
        if value not in (None, ()) and value is not False
    }


def with_files(flags: Flags) -> dict[str, Any]:
    """The flags, with a file given back if `--class-scores` took it for its value."""
    taken = [value for value in flags["class_scores"] if value == "-" or os.path.isfile(value)]
    kept = tuple("" if value in taken else value for value in flags["class_scores"])
    return {**flags, "class_scores": kept, "files": (*flags["files"], *taken)}


def _with_commas(values: Sequence[str]) -> list[str]:
    """One value is a list with commas; several are each whole, so that they may hold commas."""
    return next(csv.reader(values, skipinitialspace=True)) if len(values) == 1 else list(values)


def declared_by(flags: Flags) -> Declared:
    from unconfuse.counting.grid import grid_of

    options = given(
        flags, "na", "no_na", "merge_lookalikes", "exact_labels", "missing", "unknown", "threshold"
    )
    for name, labels in given(flags, "positive", "negative", "ignore", "background").items():
        options[name] = list(map(Text, labels))
    options["labels"] = list(map(Text, _with_commas(flags["labels"])))
    declared = declare(**options, logits=flags["logits"], grid=grid_of(flags["grid"]))
    for flag, field in (("map", "relabel"), ("names", "names")):
        if flags[flag] is not None:
            from unconfuse.files.side import read_pairs

            pairs: Any = tuple(read_pairs(flags[flag], flags["encoding"]))
            declared = declared._replace(**{field: pairs})
    return declared


def wanted_by(purpose: Any, flags: Flags, arguments: Sequence[str]) -> Wanted:
    if purpose == "threshold" and (fixed := given(flags, "threshold", "predicted", "class_scores")):
        raise InputError(
            f"`unconfuse threshold` chooses where to cut one score, so {option(min(fixed))} has "
            "no place in it.",
            "Name the score with --score, or use `unconfuse report`.",
        )
    scores = {*flags["score"], *flags["lower_is_positive"]}
    if purpose != "compare" and max(len(scores), len(set(flags["predicted"]))) > 1:
        raise InputError(
            f"`unconfuse {purpose}` judges one model, and several are named.",
            "Run it once for each, or use `unconfuse compare`.",
        )
    class_scores = tuple(filter(None, _with_commas(flags["class_scores"])))
    return Wanted(
        purpose=purpose,
        actual=flags["actual"],
        predicted=flags["predicted"],
        scores=tuple(sorted(scores, key=lambda name: _typed_at(name, arguments))),
        class_scores=class_scores if flags["class_scores"] else None,
        lower_is_positive=flags["lower_is_positive"],
        counts=flags["count"],
        weights=flags["weight"],
        clusters=flags["cluster"],
        groups=tuple(dict.fromkeys(flags["by"])),
        label_separator=flags["label_separator"],
        sheet=flags["sheet"],
        encoding=flags["encoding"],
        rows=flags["rows"],
        declared=declared_by(flags),
        command=shlex.join(["unconfuse", *arguments]),
    )


def _typed_at(score: str, arguments: Sequence[str]) -> int:
    """Models are compared in the order typed, whichever flag names them."""
    flags = ("--score", "--lower-is-positive")
    pairs = ["=".join(arguments[at : at + size]) for at in range(len(arguments)) for size in (1, 2)]
    return min(at for at, pair in enumerate(pairs) if pair in [f"{flag}={score}" for flag in flags])


def judging_by(flags: Flags) -> dict[str, Any]:
    judging = given(flags, *_JUDGING)
    if flags["interval"]:
        judging["method"] = flags["interval"]
    if flags["reference"] is not None:
        judging["reference"] = Text(flags["reference"])
    if flags["costs"] is not None:
        from unconfuse.files.side import read_costs

        judging["costs"] = read_costs(flags["costs"], flags["rows"], flags["encoding"])
    return judging
