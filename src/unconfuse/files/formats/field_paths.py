"""Paths to the fields of nested records, such as `response.body.choices[0].message.content`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unconfuse.files.options import ReadOptions

#: How many objects deep fields are found unasked. A path that the user names may go deeper.
MAX_NESTING = 4

#: Keys, and positions in lists. A negative position counts from the end.
FieldPath = tuple[str | int, ...]


def dotted(path: FieldPath) -> str:
    """A path as users write it."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def flattened(
    parent: FieldPath, record: Mapping[str, Any], depth: int = 1
) -> Iterator[tuple[FieldPath, Any]]:
    """Each field of a record. A list of one object, as an API's `choices` is, has fields too."""
    for key, value in record.items():
        path = (*parent, key)
        if isinstance(value, dict) and depth < MAX_NESTING:
            yield from flattened(path, value, depth + 1)
            continue
        yield path, value
        is_wrapper = isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)
        if is_wrapper and depth == len(path):
            yield from flattened((*path, 0), value[0])


def named_paths(wanted: ReadOptions) -> list[str]:
    """Whatever the user has typed, in any option, that may be a path."""
    given = [*wanted.judged_columns(), *wanted.groups, *(wanted.class_scores or ())]
    for value in wanted.options.values():
        given += value if isinstance(value, list | tuple) else [value]
    return list(
        dict.fromkeys(one for one in given if isinstance(one, str) and re.search(r"[.\[]", one))
    )


def steps(text: str) -> FieldPath | None:
    """The path that a text spells, or None if it is not well formed."""
    found = re.findall(r"\[(-?\d{1,9})\]|(?:^|\.)([^.\[]+)", text)
    path = tuple(key or int(position) for position, key in found)
    return path if path and dotted(path) == text and isinstance(path[0], str) else None


def value_at(value: Any, path: Sequence[str | int]) -> Any:
    """What a record holds at a path, or None."""
    for step in path:
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step)
        elif isinstance(step, int) and isinstance(value, list) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value
