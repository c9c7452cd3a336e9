"""From what annotates each sentence, tags or offsets, to its spans.

tags = annotation([["B-PER", "I-PER", "O"], ["S-LOC"]], "actual")
spans_of({"actual": tags}, ...)  # PER from 0 to 2 in sentence 0, and LOC from 0 to 1 in 1
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, count
from numbers import Integral
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from unconfuse.count.arrays.masks import whole_coder
from unconfuse.errors import InputError, counted, either, option, quoted
from unconfuse.files.formats.conll import TAG
from unconfuse.tally.arrays import Bools, Codes, Ints, combine, distinct, run_starts
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.tally import ACTUAL, Key

_OUTSIDE, _BEGIN, _INSIDE, _END, _SINGLE = range(5)
_PREFIXES = {"O": _OUTSIDE, "B": _BEGIN, "I": _INSIDE, "E": _END, "S": _SINGLE}
_PREFIXES |= {"L": _END, "U": _SINGLE, "M": _INSIDE}
#: The type of the tags that have none, such as a bare B.
_UNTYPED = "span"
#: What the fields of a span are called, in the order in which they are looked for.
SPAN_FIELDS = (
    ("start", "begin", "start_offset", "start_char"),
    ("end", "end_offset", "end_char"),
    ("label", "labels", "entity_group", "type", "entity_type", "tag", "entity"),
)
_LARGEST_OFFSET = (1 << 31) - 1

#: Takes a key of the tally and a sentence's index, and says where that sentence is.
Where = Callable[[str, int], str]


class Tags(NamedTuple):
    """Every sentence's tags, one sentence after another."""

    tags: Key
    lengths: Ints


class Spans(NamedTuple):
    """Each span's sentence, its start, the offset just past it, and its type."""

    sentence: Ints
    start: Ints
    end: Ints
    types: Key

    def take(self, spans: Bools) -> "Spans":
        """Some of the spans."""
        return Spans(
            self.sentence[spans], self.start[spans], self.end[spans], self.types.take(spans)
        )


def key_of(values: Any, title: str) -> Key:
    """A flat column, coded."""
    coder = whole_coder(values, title)
    codes = coder.codes(slice(0, len(values)))
    if not len(codes):
        return Key([], np.empty(0, np.intp))
    codes = codes.view(np.uint8) if codes.dtype == bool else codes
    return Key(coder.labels(np.arange(coder.size)), codes).pruned()


def sentence_starts(
    ids: Sequence[Key], groups: Sequence[Key], location: Callable[[int], str]
) -> Ints:
    """The first token of each sentence, which is where one of the ids changes."""

    def joint(keys: Sequence[Key]) -> tuple[Ints, int]:
        return combine([key.codes for key in keys], [len(key.labels) for key in keys])

    starts, (codes, bound) = run_starts(joint(ids)[0]), joint([*ids, *groups])
    if (splits := run_starts(codes) & ~starts).any():
        raise InputError(
            f"The group changes within a sentence, {location(int(splits.argmax()))}.",
            "Spans are grouped by a value that all the tokens of a sentence share.",
        )
    firsts = starts.nonzero()[0]
    ranks, holders = distinct(codes[firsts], bound)
    if len(holders) < len(firsts):
        again = firsts[ranks == np.bincount(ranks).argmax()][1]
        raise InputError(
            f"An earlier sentence goes on {location(int(again))}, after others have come between.",
            "Keep each sentence's tokens together and in order, and give it an id of its own.",
        )
    return firsts


def is_tag(value: object) -> bool:
    """Whether a value is O, or a tag such as B-PER. A type may hold spaces, but no other tag."""
    if not (isinstance(value, str) and re.fullmatch(TAG, value.strip())):
        return False
    return not re.search(r"[\s,](O|[BIESLUM]-\S+)$", value.strip())


def is_span(value: object) -> bool:
    """Whether a sentence's item has fields, as a span does and a tag does not."""
    return isinstance(value, Mapping | list | tuple) or bool(getattr(value, "shape", ()))


def annotation(sentences: Sequence[Any], where: Callable[[int], str]) -> Tags | Spans:
    """A list for each sentence, of its tags or of its spans, as arrays."""
    kinds = set(map(type, sentences))
    if odd := {
        kind
        for kind in kinds
        if issubclass(kind, str | bytes | Mapping) or not hasattr(kind, "__len__")
    }:
        at = next(at for at, one in enumerate(sentences) if type(one) in odd)
        raise InputError(
            f"There is {quoted(sentences[at])} {where(at)}, not a list of tags or spans.",
            "Give each sentence a list. One with no spans has an empty list, or only the tag O.",
        )
    if not kinds <= {list, tuple}:
        sentences = [one.tolist() if hasattr(one, "tolist") else one for one in sentences]
    lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
    if is_span(next(chain.from_iterable(sentences), None)):
        items = list(chain.from_iterable(sentences))
        return _offsets(items, np.arange(len(lengths)).repeat(lengths), where)
    # Tags are looked up where they lie, which spares a pass over them to make one list.
    index: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.frombuffer(bytes(map(index.__getitem__, chain.from_iterable(sentences))), "u1")
    except (TypeError, ValueError):
        # There are more tags than a byte can number, or one cannot be hashed.
        return Tags(key_of(list(chain.from_iterable(sentences)), "a list of tags"), lengths)
    return Tags(Key(list(map(plain, index)), codes), lengths)


def _offsets(items: list[Any], sentence: Ints, where: Callable[[int], str]) -> Spans:
    def refuse(at: int, fault: str) -> InputError:
        return InputError(
            f"The span {quoted(items[at])} {where(int(sentence[at]))} {fault}.",
            "Write each as (start, end, label), where end is the offset just past the span.",
        )

    fields: list[Any] = [0, 1, 2]
    if isinstance(items[0], Mapping):
        fields = [next(filter(items[0].__contains__, names), names[0]) for names in SPAN_FIELDS]
        if fields[2] == "labels":
            items = list(map(_with_lone_label, items))

    def has_fields(item: Any) -> bool:
        try:
            start, end, label = itemgetter(*fields)(item)
            hash(label)
        except (LookupError, TypeError):
            return False
        return all(isinstance(one, Integral) and abs(int(one)) < 1 << 62 for one in (start, end))

    try:
        starts, ends, labels = (list(map(itemgetter(field), items)) for field in fields)
        bounds, types = np.array([starts, ends]), key_of(labels, "a list of spans")
        if bounds.dtype.kind not in "iu" or bounds.ndim != 2:
            raise TypeError
    except (LookupError, TypeError, ValueError):
        at = next((at for at, item in enumerate(items) if not has_fields(item)), 0)
        raise refuse(at, "is not two whole numbers and a label") from None
    start, end = bounds.astype(np.int64)
    unlabelled = np.array([label in (None, "") for label in types.labels])[types.codes]
    for is_bad, fault in (
        (end <= start, "does not end after its start"),
        ((start < 0) | (end > _LARGEST_OFFSET), f"lies outside 0 to {_LARGEST_OFFSET:,}"),
        (unlabelled, "has no label"),
    ):
        if is_bad.any():
            raise refuse(int(is_bad.argmax()), fault)
    return Spans(sentence, start, end, types)


def _with_lone_label(span: Any) -> Any:
    """Label Studio writes a span's label in a list."""
    labels = span.get("labels") if isinstance(span, Mapping) else None
    return {**span, "labels": labels[0]} if isinstance(labels, list) and len(labels) == 1 else span


class Decoded(NamedTuple):
    """The spans of each column, and what decoding them found."""

    spans: dict[str, Spans]
    #: Without the entries of `relabel` and `ignore` that were about tags, and are spent.
    declared: Declared
    #: For each column of tags: its scheme, its spans, and how many of those are ill-formed.
    forms: dict[str, tuple[str, int, int]]


def decode(columns: Mapping[str, Tags | Spans], declared: Declared, where: Where) -> Decoded:
    """The spans of columns that annotate the same sentences."""
    tagged = {name: one for name, one in columns.items() if isinstance(one, Tags)}
    if len(tagged) < len(columns):
        if name := next((name for name, one in tagged.items() if one.lengths.any()), None):
            raise InputError(
                f"There are tags {where(name, int(tagged[name].lengths.argmax()))}, but "
                "(start, end, label) offsets in another column.",
                "Write all of them in one way.",
            )
        if declared.strict:
            raise InputError(f"{option('strict', True)} is for tags, not offsets.", "Leave it out.")
        none = np.empty(0, np.int64)
        empty = Spans(none, none, none, Key([], none))
        given = {name: one if isinstance(one, Spans) else empty for name, one in columns.items()}
        return Decoded(given, declared, {})
    lengths = tagged[ACTUAL].lengths
    for name, one in tagged.items():
        if (differs := one.lengths != lengths).any():
            at = int(differs.argmax())
            raise InputError(
                f"There are {counted(int(lengths[at]), 'tag')} {where(ACTUAL, at)}, but "
                f"{one.lengths[at]:,} {where(name, at)}.",
                "Give each token one tag on each side. The model's input may have been cut short.",
            )
    keys, declared, kept = _with_tags_declared({k: one.tags for k, one in tagged.items()}, declared)
    firsts = np.concatenate([[0], lengths.cumsum()])
    if kept is not None:
        firsts = np.concatenate([[0], kept.cumsum()])[firsts]
    spans, forms, prefixes = {}, {}, {}
    for name, key in keys.items():
        if odd := [code for code, label in enumerate(key.labels) if not is_tag(label)]:
            at = int(np.isin(key.codes, odd).argmax())
            sentence = int(np.searchsorted(firsts, at, "right")) - 1
            raise _no_tag(key.labels[key.codes[at]], where(name, sentence))
        prefixes[name] = {str(label).strip()[0] for label in key.labels}
        scheme = _scheme(prefixes[ACTUAL] | prefixes[name])
        found, is_well_formed = _chunks(key, firsts, scheme)
        forms[name] = scheme, len(is_well_formed), int(np.count_nonzero(~is_well_formed))
        spans[name] = found.take(is_well_formed) if declared.strict else found
    return Decoded(spans, declared, forms)


def _with_tags_declared(
    keys: dict[str, Key], declared: Declared
) -> tuple[dict[str, Key], Declared, Bools | None]:
    """Applies `relabel` to tags that are ids, and drops the tokens whose actual tag is padding.

    Entries that are about types stay declared, and apply to the spans.
    """
    if not (declared.relabel or declared.ignore):
        return keys, declared, None
    seen = {str(label) for key in keys.values() for label in key.labels}
    new = {
        str(old): tag
        for old, tag in declared.relabel
        if is_tag(tag) and (str(old) in seen or str(old).isdecimal())
    }
    ignored = (str(one) for one in declared.ignore if not is_tag(one))
    padding = {one for one in ignored if one in seen or one.startswith("-")}
    kept = None
    if padding:
        actual = keys[ACTUAL]
        kept = np.array([str(label) not in padding for label in actual.labels])[actual.codes]
        keys = {name: key.take(kept) for name, key in keys.items()}
    keys = {
        name: key.relabelled([new.get(str(label), label) for label in key.labels])
        for name, key in keys.items()
    }
    declared = declared._replace(
        relabel=tuple(pair for pair in declared.relabel if str(pair[0]) not in new),
        ignore=tuple(one for one in declared.ignore if str(one) not in padding),
    )
    return keys, declared, kept


def _no_tag(value: Label, location: str) -> InputError:
    if value in (None, ""):
        return InputError(
            f"A tag is missing {location}.", "Write O for a token that is in no span."
        )
    remedy = "A tag is O, or a prefix and a type, as in B-PER and I-PER."
    if str(value).lstrip("-").isdecimal():
        remedy = either(
            command="Turn ids into tags with --map and a file of two columns, and pass over "
            "padding as with --ignore -100.",
            python="Turn ids into tags as with relabel={0: 'O', 1: 'B-PER'}, and pass over padding "
            "as with ignore=-100. Offsets need a list of spans for each sentence.",
        )
    return InputError(f"{quoted(value)} {location} is not a tag.", remedy)


def _scheme(prefixes: set[str]) -> str:
    if prefixes & {"L", "U"}:
        return "BILOU"
    if "S" in prefixes or {"B", "E"} <= prefixes:
        return "IOBES"
    return "IOE" if "E" in prefixes else "BIO"


def _chunks(key: Key, firsts: Ints, scheme: str) -> tuple[Spans, Bools]:
    """The spans as conlleval reads them, and whether each is well formed in a scheme.

    `firsts` holds the index of each sentence's first token, and then the number of tokens.
    """
    tags = [str(label).strip() for label in key.labels]
    prefix_of = np.array([_PREFIXES[tag[0]] for tag in tags], np.int8)
    types = Key(tags, np.arange(len(tags))).relabelled([tag[2:] or _UNTYPED for tag in tags])
    # Most tokens are outside, so only the others are looked at.
    tokens = (prefix_of != _OUTSIDE).take(key.codes).nonzero()[0]
    codes: Codes = key.codes.take(tokens).astype(np.intp)
    prefix, kind = prefix_of.take(codes), types.codes.take(codes)
    is_first = np.zeros(len(key.codes) + 1, bool)
    is_first[firsts] = True
    opens = np.ones(len(tokens) + 1, bool)
    opens[:-1] = is_first[tokens] | (prefix == _BEGIN) | (prefix == _SINGLE)
    opens[1:-1] |= (np.diff(tokens) > 1) | (kind[1:] != kind[:-1]) | (prefix[:-1] >= _END)
    opens[0] = True
    edges = opens.nonzero()[0]
    first, last = edges[:-1], edges[1:] - 1
    begins, ends = prefix[first] == _BEGIN, prefix[last] == _END
    is_well_formed = {"BIO": begins, "IOE": ends}.get(
        scheme, (begins & ends) | (prefix[first] == _SINGLE)
    )
    sentence = np.searchsorted(firsts, tokens[first], "right") - 1
    start, end = tokens[first] - firsts[sentence], tokens[last] + 1 - firsts[sentence]
    return Spans(sentence, start, end, Key(types.labels, kind[first]).pruned()), is_well_formed
