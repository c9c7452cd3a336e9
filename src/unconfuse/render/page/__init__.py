"""A report as one HTML file that works offline.

Python words and formats every value. The page's script only picks which of them to show.
"""

import base64
import hashlib

from unconfuse.render.document import Display
from unconfuse.render.formats import AnySummary
from unconfuse.render.page.arrangement import page_parts, page_title
from unconfuse.render.page.templating import asset, filled


def as_page(summary: AnySummary, display: Display) -> str:
    style, script = asset("tables.css") + asset("page.css"), asset("page.js")
    return filled(
        "page.html",
        title=page_title(summary),
        parts=list(page_parts(summary, display)),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
