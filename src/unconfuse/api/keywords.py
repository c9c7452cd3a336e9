"""The types of the public functions' keywords, and what all those functions share.

A public function writes its keywords out, and passes on those that were set:

    @takes_options()
    def f(actual: ColumnLike, *, labels: Order = None, no_na: bool = False) -> Result:
        options = given(locals())
"""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from inspect import cleandoc
from typing import Any, Literal, TypeVar, cast

from unconfuse.options import OPTIONS, Scope, unexpected
from unconfuse.tally.labels import Label

#: A list, an array, a tensor, a frame's column; or a column's name, with `data=`.
ColumnLike = Any
Labels = Label | Iterable[Label]
Order = Iterable[Label] | None
Texts = str | Iterable[str] | None
Thresholds = int | Iterable[float] | None
CostTable = Mapping[tuple[Any, Any], float] | None
RowsHold = Literal["actual", "predicted"] | None
Missing = Literal["drop", "wrong"] | None
Unknown = Literal["wrong", "keep"] | None
MethodName = Literal["wilson", "exact", "classic"]
Normalize = Literal["actual", "predicted", "all"] | None
Layout = Literal["actual-rows", "predicted-rows"]

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_options(scope: Scope | None = None) -> Callable[[Function], Function]:
    """Decorates a function whose keywords are in the table of options.

    A keyword that it lacks gets "did you mean", or the reason why it does not apply in `scope`.
    Its docstring gains the help of each option that it does not describe itself.
    """

    def decorate(function: Function) -> Function:
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        known = frozenset(names)

        @wraps(function)
        def checking(*arguments: Any, **keywords: Any) -> Any:
            if keywords and not known.issuperset(keywords):
                if scope:
                    scope.refuse(keywords)
                name = function.__qualname__.removesuffix(".__init__")
                raise unexpected(min(keywords.keys() - known), names, name)
            return function(*arguments, **keywords)

        checking.__doc__ = _with_help(cleandoc(function.__doc__ or ""), names)
        return cast(Function, checking)

    return decorate


def _with_help(doc: str, names: Iterable[str]) -> str:
    lines = []
    for name in names:
        if (row := OPTIONS.get(name)) and f"    {name}:" not in doc:
            choices = " or ".join(map(repr, row.kind.choices))
            lines.append(f"    {name}: {row.help}" + (f" It is {choices}." if choices else ""))
    return "\n".join([doc, "", "Keyword Args:", *lines]) if lines else doc
