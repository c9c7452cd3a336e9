"""Refusing the options that an aligner would otherwise pass over in silence."""

from collections.abc import Collection, Mapping
from typing import Any

from unconfuse.errors import InputError, option
from unconfuse.files.options import ReadOptions
from unconfuse.options import OPTIONS, of_stages


def refuse_others(options: Mapping[str, Any], known: Collection[str], what: str) -> None:
    """Stops at an option for reading or cleaning that is given and is not among those `known`."""
    for keyword, value in of_stages(options, "read", "clean").items():
        if keyword not in known and value not in (None, "", (), [], OPTIONS[keyword].default):
            name = option(keyword).rstrip("=")
            raise InputError(f"{name} does not apply to {what}.", "Leave it out.")
    if options.get("errors_by") == "confidence" and "errors_by" not in known:
        raise InputError(
            f"{option('errors_by', 'confidence')} does not apply to {what}, which have no scores.",
            "Leave it out.",
        )


def refuse_purpose(wanted: ReadOptions, what: str) -> None:
    """Stops the commands that need scores or features, which these files do not give."""
    if wanted.purpose not in ("report", "compare"):
        raise InputError(
            f"`unconfuse {wanted.purpose}` does not apply to {what}.", "Use `unconfuse report`."
        )
