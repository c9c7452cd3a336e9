"""A report as one HTML file that works offline, or as a fragment for a notebook.

Python words and formats every value. The page's script only picks which of them to show.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from unconfuse.analysis.analysis import Analysis
from unconfuse.output import visible
from unconfuse.render.html.arrangement import notebook_parts, page_parts

#: A name of up to so many characters breaks only at its spaces.
_LONGEST_UNBROKEN = 18


def as_page(analysis: Analysis) -> str:
    style, script = _asset("tables.css") + _asset("page.css"), _asset("page.js")
    return (
        _environment()
        .get_template("page.html")
        .render(
            title="Models compared" if analysis.is_comparison else "Classifier report",
            parts=list(page_parts(analysis)),
            style=style,
            script=script,
            policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "base-uri 'none'; form-action 'none'",
        )
    )


def as_fragment(analysis: Analysis) -> str:
    """Compact, with no script, and in the colours of any theme."""
    template = _environment().get_template("fragment.html")
    return template.render(parts=list(notebook_parts(analysis)), style=_asset("tables.css"))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _asset(name: str) -> str:
    return files(__name__).joinpath("templates", name).read_text(encoding="utf-8")


def _wrapping(name: str) -> Markup:
    """A long name wraps in a column of fair width, after an underscore where it can."""
    text = escape(visible(name))
    if len(name) <= _LONGEST_UNBROKEN:
        return text
    return Markup('<span class="long">{}</span>').format(text.replace("_", Markup("_<wbr>")))


@cache
def _environment() -> Environment:
    """Fills the templates so that users' text stays text."""
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Markup that a template has made is a subclass of str, and keeps its line breaks.
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.filters["wrapping"] = _wrapping
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
