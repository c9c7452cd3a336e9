"""`unconfuse explain`: what a metric means, from the registry and the glossary."""

import inspect
import re
import textwrap
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, joined, quoted
from unconfuse.metrics import catalogue
from unconfuse.metrics.query import AVERAGES, Query
from unconfuse.metrics.registry import INFINITY, Metric, all_metrics, lookup
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.render import glossary

_EVERYDAY = (
    "accuracy",
    "precision",
    "recall",
    "specificity",
    "f1",
    "balanced_accuracy",
    "mcc",
)
_SECTIONS = (
    "Formula",
    "Range",
    "Applies to",
    "Other names",
    "Elsewhere",
    "Undefined",
    "Misleads",
    "Source",
)
_FOR_CLASSES = {
    "each": "each class against the rest, or their macro or weighted average",
    "sum": "the sum over the classes",
    "actual": "that of the actual class",
    "predicted": "that of the predicted class, against whether the prediction is right",
}
_NARROWEST = 60
_HANG = 15
# A short bracket is kept on one line.
_SHORT_BRACKET = re.compile(r"\([^()]{,24}\)")
_GLUE = "\N{NO-BREAK SPACE}"

_CELLS = Outcomes(*map(np.float64, (100, 5, 10, 50)))  # type: ignore[arg-type]
_WORD = re.compile(r"[A-Za-z_]\w*")
_OPERATORS = {"x", "abs", "ln", "log2", "log10", "max", "min", "pi", "sqrt"}
# A formula is arithmetic up to its first remark.
_REMARK = re.compile(r", (?:or|the|where|with) .*|; .*")
TOOLS = {
    "sklearn": "scikit-learn",
    "pycm": "PyCM",
    "caret": "caret",
    "yardstick": "yardstick",
    "imblearn": "imbalanced-learn",
}
_ENTRY = re.compile(r"(?P<name>[^ ,\[][^,\[]*?)(?: \[(?P<how>[^]]+)\])?(?:,|$)")


def explain(name: str | None, width: int = 80) -> str:
    """The page for a metric or a term, or with no name the list of them all."""
    width = max(width, _NARROWEST)
    if name is None:
        return _index(width)
    found = _find(name)
    if found in glossary.TERMS:
        term = glossary.TERMS[found]
        notes = {**term.notes, "Other names": ", ".join(term.aliases)}
        return _page(found, term.title, notes, [], width)
    metric = lookup(found)
    worked = _worked_example(metric, width) if metric.is_of_matrix else []
    return _page(found, metric.title, _notes(metric), worked, width)


def span(metric: Metric) -> str:
    """The values that a metric can take, in words."""
    low, high = metric.bounds
    if high < INFINITY:
        return f"{low:.3g} to {high:.3g}"
    return f"{low:.3g} or more" if low > -INFINITY else "any number"


def by_theme() -> dict[str, list[Metric]]:
    """Every metric, under the heading that lists give it."""
    themes: dict[str, list[Metric]] = {"Everyday": [lookup(name) for name in _EVERYDAY]}
    themes |= {heading: [] for heading in catalogue.THEMES.values()}
    for metric in all_metrics():
        if metric.name not in _EVERYDAY:
            themes[catalogue.THEMES[metric.formula.__module__]].append(metric)
    return themes


def _key(name: str) -> str:
    """A name without what people vary: case, separators and apostrophes."""
    return re.sub(r"[\s_']|(?<=\w)-(?=\w)", "", name.strip().casefold())


def _names() -> Iterable[Iterable[tuple[str, str]]]:
    """(A name, the page that it leads to), in tiers. An earlier tier's meaning wins."""
    metrics = all_metrics()
    own = {
        **{name: (name, *term.aliases) for name, term in glossary.TERMS.items()},
        **{
            one.name: (one.name, *one.aliases, *glossary.LOOSE_NAMES.get(one.name, ()))
            for one in metrics
        },
    }
    yield [(name, page) for page, names in own.items() for name in names]
    yield [(one.title, one.name) for one in metrics]
    peers = [(peer.name, one.name) for one in metrics for peer in peer_names(one)]
    yield peers
    yield [(name.partition("(")[0], page) for name, page in peers]
    averaged = [one.name for one in metrics if one.worst is not None]
    yield [(f"{how}{gap}{page}", page) for page in averaged for how in AVERAGES for gap in "._"]


def _find(name: str) -> str:
    wanted = _key(name)
    known: dict[str, str] = {}
    for tier in _names():
        pages = {page: None for one, page in tier if _key(one) == wanted}
        if len(pages) == 1:
            return next(iter(pages))
        if pages:
            raise InputError(
                f"{quoted(name)} can mean {joined(list(pages), 'or')}.", "Ask for one of those."
            )
        known = {_key(one): page for one, page in tier} | known
    near = get_close_matches(wanted, known, n=5, cutoff=0.7)
    near += [key for key in known if len(wanted) > 2 and wanted in key]
    guesses = list(dict.fromkeys(known[key] for key in near))[:3]
    guess = f"Did you mean {joined(guesses, 'or')}? " if guesses else ""
    raise InputError(
        f"There is no metric or term {quoted(name)}.", f"{guess}`unconfuse explain` lists them all."
    )


def _wrapped(text: str, width: int, lead: str = "", hang: int = 0) -> list[str]:
    lines = textwrap.wrap(
        _SHORT_BRACKET.sub(lambda bracket: bracket[0].replace(" ", _GLUE), text),
        width,
        initial_indent=lead.ljust(hang),
        subsequent_indent=" " * hang,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_GLUE, " ") for line in lines]


def _index(width: int) -> str:
    themes = by_theme()
    everyday = themes.pop("Everyday")
    hang = max(len(name) for name in _EVERYDAY) + 4
    lines = [*_wrapped(glossary.POSITIVE, width), "", "Everyday metrics"]
    for metric in everyday:
        lines += _wrapped(metric.notes["Question"], width, f"  {metric.name}", hang)
    lines += ["", "The four outcomes"]
    for name, meaning in glossary.OUTCOMES.items():
        lines += _wrapped(meaning, width, f"  {name}", hang)
    lines += ["", *_wrapped(", ".join(glossary.TERMS), width, "Averages over classes: ", 4)]
    for heading, metrics in themes.items():
        lines += _wrapped(", ".join(one.name for one in metrics), width, f"{heading}: ", 4)
    advice = "`unconfuse explain NAME` explains one. Other names, such as ppv, work too."
    return "\n".join([*lines, "", *_wrapped(advice, width)])


def _page(name: str, title: str, notes: Mapping[str, str], worked: list[str], width: int) -> str:
    heading = title if _key(title) == _key(name) else f"{title} ({name})"
    lines = [*_wrapped(heading, width), "", *_wrapped(notes["Question"], width), ""]
    for section in _SECTIONS:
        lines += _wrapped(notes.get(section, ""), width, f"  {section}", _HANG)
    lines += ["", "Example", *worked]
    if "Example" in notes:
        lines += [""] * bool(worked) + _wrapped(notes["Example"], width, hang=2)
    return "\n".join(lines)


def _notes(metric: Metric) -> dict[str, str]:
    notes = metric.notes
    better = f"{metric.better} is better" if metric.better else "neither end is better"
    notes["Range"] = f"{span(metric)}; {better}"
    notes["Applies to"] = _subject(metric)
    notes["Other names"] = ", ".join(metric.aliases)
    notes["Elsewhere"] = _elsewhere(metric)
    if "Undefined" in notes:
        notes["Undefined"] = f"when {notes['Undefined']}"
    return notes


def _subject(metric: Metric) -> str:
    if metric.scope == "score":
        score = "probability" if metric.needs_probabilities else "score"
        return f"one {score} a row; with one for each class, {_FOR_CLASSES[metric.for_classes]}"
    if metric.scope == "boxes":
        return "a detector's boxes, of one class or as the mean over all"
    if not metric.is_of_matrix:
        return "sets of labels" if metric.scope == "sets" else "a score for each class"
    if metric.scope == "overall":
        return "the whole matrix" + (", whose classes must have an order" if metric.ordinal else "")
    averages = "" if metric.worst is None else f", or as a {joined([*AVERAGES], 'or')} average"
    return f"one class (the positive one) against the rest{averages}"


def _elsewhere(metric: Metric) -> str:
    names: dict[str, list[str]] = {}
    ours = {_key(name) for name in (metric.name, *metric.aliases)}
    for peer in peer_names(metric):
        if _key(peer.name) in ours and not peer.keyword:
            continue
        # "TPR Macro" needs no telling that it is a macro average.
        evident = not peer.keyword or peer.name.endswith(("Macro", "Micro", ")"))
        names.setdefault(peer.tool, []).append(
            peer.name if evident else f"{peer.name} (with {peer.keyword})"
        )
    return "; ".join(f"{', '.join(theirs)} in {TOOLS[tool]}" for tool, theirs in names.items())


def _worked_example(metric: Metric, width: int) -> list[str]:
    tp, fn, fp, tn = _CELLS[:4]
    grid = [
        (f"n = {_CELLS.n:g} cases", "predicted positive", "predicted negative"),
        ("actual positive", f"TP {tp:g} found", f"FN {fn:g} missed"),
        ("actual negative", f"FP {fp:g} false alarms", f"TN {tn:g} left alone"),
    ]
    lines = [f"  {side:17}{left:20}{right}" for side, left, right in grid] + [""]
    value = _value(metric)
    steps = dict.fromkeys([metric.name, _with_numbers(metric) or metric.name, _number(value)])
    return lines + _wrapped(" = ".join(steps), width, hang=2)


def _value(metric: Metric) -> float:
    return float(Query(metric).of_class(_CELLS))


def _number(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def _with_numbers(metric: Metric) -> str | None:
    """The formula with the example's figures in it, if it is arithmetic on figures with names."""
    table = SparseTable.binary(_CELLS)
    figures = {"n": float(table.n), "correct": float(table.correct), "K": table.size}
    for parameter in inspect.signature(metric.formula).parameters.values():
        if isinstance(parameter.default, float):
            figures[parameter.name] = parameter.default
    formula = _REMARK.sub("", metric.notes["Formula"])
    try:
        for word in set(_WORD.findall(formula)) - _OPERATORS - set(figures):
            figures[word] = _value(lookup(word))
    except InputError:
        return None
    return _WORD.sub(lambda w: _number(figures[w[0]]) if w[0] in figures else w[0], formula)


class PeerName(NamedTuple):
    tool: str
    name: str
    #: The keyword that makes our metric equal theirs, such as `average="macro"` or `label=`.
    keyword: str


def peer_names(metric: Metric) -> list[PeerName]:
    return [
        PeerName(tool, entry["name"], _keyword(entry["how"] or ""))
        for tool in TOOLS
        for entry in _ENTRY.finditer(metric.peers.get(tool, ""))
    ]


def _keyword(how: str) -> str:
    return f'average="{how}"' if how and "=" not in how else how
