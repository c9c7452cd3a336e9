"""Filling the templates so that users' text stays text."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from unconfuse.output import visible


def asset(name: str) -> str:
    return files("unconfuse.render.page").joinpath("templates", name).read_text(encoding="utf-8")


def filled(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("unconfuse.render.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Markup that a template has made is a subclass of str, and keeps its line breaks.
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda part: type(part).__name__
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
