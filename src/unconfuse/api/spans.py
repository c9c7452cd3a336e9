"""The public function that judges entities and other spans."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unconfuse.align.spans.rows import align_spans, refuse_no_spans
from unconfuse.align.spans.tags import Spans, Tags, annotation, key_of, sentence_starts
from unconfuse.api.keywords import ColumnLike, Labels, Order, takes_options
from unconfuse.api.kinds import result_of
from unconfuse.api.loading import opened
from unconfuse.api.sources import are_paths, declared_by, group_keys, path_list, read_options
from unconfuse.count.arrays.columns import as_column, refuse_misaligned
from unconfuse.count.arrays.objects import column_names
from unconfuse.errors import InputError, counted, listed, quoted
from unconfuse.options import given
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import ACTUAL, CLUSTER, PREDICTED, Key, Origin

if TYPE_CHECKING:
    from unconfuse.api.comparison import Comparison
    from unconfuse.api.groups import Groups
    from unconfuse.api.matrix import ConfusionMatrix


@takes_options()
def spans(
    actual: ColumnLike,
    predicted: ColumnLike | Mapping[str, ColumnLike],
    *,
    strict: bool = False,
    data: Any = None,
    clusters: ColumnLike = None,
    groups: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    ignore: Labels = None,
    background: Labels = None,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
) -> "ConfusionMatrix | Groups | Comparison":
    """Counts entities, or other spans, into a matrix with a row and a column for nothing.

    A predicted span is right if an actual one has the same ends and the same type.

    Args:
        actual: For each sentence, a list of its tags (BIO, IOBES or BILOU), or a list of its spans
            as (start, end, label). It may also be one flat column of tags, where `clusters` gives
            each token's sentence.
        predicted: The model's, in the same form. A mapping from names to several models' gives a
            `Comparison`.
        strict: Leave out the spans whose tags are ill-formed, as seqeval's strict mode does. By
            default they count, as in conlleval.
        data: A frame or a file's path. The columns are then names.
        clusters: Each sentence's document. Without it, each sentence is a cluster of its own.
        groups: Each sentence's group, as for `by_group`. The result is then `Groups`.
        relabel: A mapping from ids to tags, such as {0: "O", 1: "B-PER"}, or from types to types.
        ignore: Pass over the tokens with this actual tag, such as the padding -100, or leave out
            the actual spans of this type.

    Example:
        >>> import unconfuse as uc
        >>> actual = [["B-PER", "I-PER", "O", "B-LOC"], ["B-ORG", "O"]]
        >>> predicted = [["B-PER", "I-PER", "O", "B-ORG"], ["O", "O"]]
        >>> cm = uc.spans(actual, predicted)
        >>> cm.metric("micro.f1"), cm.recall("PER"), cm.count("LOC", "ORG")
        (0.4, 1.0, 1)
    """
    options = given(locals())
    result: Any
    if are_paths(data):
        if isinstance(predicted, Mapping):
            raise InputError("With a file as data=, models are columns.", "Pass a list of names.")
        del options["data"]
        with opened(path_list(data), read_options(options | {"spans": True})) as (result, _):
            return result  # type: ignore[no-any-return]
    sides = {ACTUAL: actual, PREDICTED: predicted}
    is_several = isinstance(predicted, Mapping) or hasattr(predicted, "columns")
    if is_several or (data is not None and not isinstance(predicted, str)):
        from unconfuse.api.comparison import model_columns

        sides = {ACTUAL: actual} | model_columns(predicted)
    others = group_keys(groups, data) | ({} if clusters is None else {CLUSTER: clusters})
    if data is not None:
        sides, others = _of_frame(data, sides), _of_frame(data, others)
    title = Origin().describe
    for name in sides | others:
        refuse_misaligned(sides | others, name)
    columns = {name: _items(values, title(name)) for name, values in sides.items()}
    keys = {name: key_of(as_column(one, title(name)), title(name)) for name, one in others.items()}
    size = len(columns[ACTUAL])
    is_flat = size > 0 and not _is_list(columns[ACTUAL][0])
    for name, values in (columns | {name: key.codes for name, key in keys.items()}).items():
        if len(values) != size:
            unit = "token" if is_flat else "sentence"
            raise InputError(
                f"actual has {counted(size, unit)}, but {title(name)} has {len(values):,}.",
                f"Pass one for each {unit}, in the same order.",
            )

    def where(name: str, sentence: int) -> str:
        return f"in {title(name)}[{sentence}]"

    annotations: dict[str, Tags | Spans]
    if is_flat:
        ids = keys.get(CLUSTER, Key([0], np.zeros(size, np.intp)))
        of_groups = [key for name, key in keys.items() if name != CLUSTER]
        firsts = sentence_starts([ids], of_groups, lambda at: f"at position {at:,}")
        lengths = np.diff(firsts, append=size)
        annotations = {
            name: Tags(key_of(one, title(name)), lengths) for name, one in columns.items()
        }
        keys, size = {name: key.take(firsts) for name, key in keys.items()}, len(firsts)

        def where(name: str, sentence: int) -> str:
            return f"in the sentence that starts at {title(name)}[{firsts[sentence]}]"
    else:
        annotations = {name: annotation(one, partial(where, name)) for name, one in columns.items()}
    origin = Origin(numbered=CLUSTER not in keys)
    keys.setdefault(CLUSTER, Key(range(size), np.arange(size)))
    declared = declared_by(options)
    aligned = align_spans(annotations, keys, declared, origin, title, where)
    refuse_no_spans(aligned.rows)
    result = result_of(aligned.rows.compact())
    return result  # type: ignore[no-any-return]


def _of_frame(frame: Any, names: Mapping[str, Any]) -> dict[str, Any]:
    known = list(frame) if isinstance(frame, Mapping) else column_names(frame)
    for name in names.values():
        if not isinstance(name, Hashable) or name not in known:
            raise InputError(
                f"The data have no column {quoted(name)}.", f"They have {listed(known, 20)}."
            )
    if hasattr(frame, "collect"):
        raise InputError("Spans are not read from a lazy frame.", "Collect its rows first.")
    return {part: frame[name] for part, name in names.items()}


def _items(values: Any, title: str) -> Sequence[Any]:
    """A column's items as Python objects."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise InputError(
            f"{title} is {quoted(values)}, not a list for each sentence.",
            "Pass lists such as [['B-PER', 'O'], ['O']]. To name a column, pass data= too.",
        )
    return values if isinstance(values, list | tuple) else list(values)


def _is_list(item: Any) -> bool:
    return item is None or (hasattr(item, "__len__") and not isinstance(item, str | bytes))
