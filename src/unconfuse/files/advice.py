"""Ending a remedy with exactly what to type."""

from unconfuse.errors import either, option
from unconfuse.files.wanted import Wanted


def to_type(wanted: Wanted, **options: str) -> str:
    """The user's own command with more options, or else those options alone."""
    flags = [option(keyword, value) for keyword, value in options.items()]
    if wanted.command:
        return f":\n  {wanted.command} {' '.join(flags)}"
    return f", as with {either(command=' ', python=', ').join(flags)}."


def to_compare(wanted: Wanted, keyword: str, columns: list[str]) -> str:
    """How to judge several models side by side."""
    flags = " ".join(option(keyword, name) for name in columns)
    program, found, rest = wanted.command.partition(f" {wanted.purpose} ")
    if found:
        return f"\nOr compare them:\n  {program} compare {rest} {flags}"
    return " Or compare them with " + either(
        command=f"unconfuse compare {flags}", python="uc.compare."
    )
