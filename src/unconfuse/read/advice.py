"""Ending a remedy with exactly what to type."""

from collections.abc import Mapping, Sequence

from unconfuse.errors import either, option
from unconfuse.read.options import Wanted


def to_type(wanted: Wanted, **options: str) -> str:
    """The user's own command with more options, or else those options alone."""
    return to_type_one_of(wanted, [options])


def to_type_one_of(wanted: Wanted, offers: Sequence[Mapping[str, object]]) -> str:
    """The same for each of several sets of options, the likeliest first."""
    between = either(command=" ", python=", ")
    typed = [between.join(option(*pair) for pair in options.items()) for options in offers]
    if wanted.command:
        return ":" + "".join(f"\n  {wanted.command} {flags}" for flags in typed)
    return f", as with {', or with '.join(typed)}."


def to_compare(wanted: Wanted, keyword: str, columns: list[str]) -> str:
    """How to judge several models side by side."""
    flags = " ".join(option(keyword, name) for name in columns)
    program, found, rest = wanted.command.partition(f" {wanted.purpose} ")
    if found:
        return f":\n  {program} compare {rest} {flags}"
    return " with " + either(
        command=f"unconfuse compare {flags}", python=f"{option(keyword, columns)}."
    )
