"""The one error that bad input raises, and the words that its messages share."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

_LONGEST_QUOTE = 60
#: Each keyword's flag, while the command runs.
_flags: Mapping[str, str] | None = None
#: Says in words where a row or a box stands in the input, from its index.
Locator = Callable[[int], str]


class Culprit(NamedTuple):
    """The values, as they came, that a key or score of a tally must not hold."""

    key: str
    values: tuple[Hashable, ...]


class InputError(ValueError):
    """Bad input. The message gives the cause and then the remedy."""

    def __init__(self, cause: str, remedy: str = "", culprit: Culprit | None = None) -> None:
        super().__init__(cause, remedy, culprit)
        self.cause = cause
        self.remedy = remedy
        self.culprit = culprit

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()

    def first_at(self, location: str) -> "InputError":
        """The same error from a source that can tell where the culprit first occurs."""
        return InputError(f"{self.cause} The first is {location}.", self.remedy)


@contextmanager
def speaking_as_command(flags: Mapping[str, str]) -> Iterator[None]:
    """Make remedies name these flags instead of their keywords."""
    global _flags
    before, _flags = _flags, flags
    try:
        yield
    finally:
        _flags = before


def either(*, command: str, python: str) -> str:
    """The advice that suits the interface in use."""
    return python if _flags is None else command


def option(keyword: str, value: object = None) -> str:
    """An option as its user types it: `--missing drop` or `missing='drop'`."""
    if _flags is None:
        return f"{keyword}=" + ("" if value is None else repr(value))
    flag = _flags.get(keyword) or "--" + keyword.replace("_", "-")
    if value is None or value is True:
        return flag
    if value is False:
        return "--no-" + flag[2:]
    import shlex

    return f"{flag} {shlex.quote(str(value))}"


def option_name(keyword: str) -> str:
    """An option as the subject of a sentence: `--missing` or `missing`."""
    return option(keyword).rstrip("=")


def quoted(value: object) -> str:
    """A user's value, cut short and with its control characters escaped."""
    text = repr(str(value) if isinstance(value, str) else value)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def listed(values: Collection[object], most: int = 6) -> str:
    """Some of a user's values: `'a', 'b' and 3 more`."""
    shown = [quoted(value) for value in islice(values, most)]
    if len(values) > most:
        shown.append(f"{len(values) - most:,} more")
    return joined(shown) or "nothing"


def joined(parts: list[str], word: str = "and") -> str:
    """`a, b and c`."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
