"""Finding the column of ids that pairs the rows of several tables."""

from collections.abc import Sequence

from unconfuse.count.written_numbers import as_float
from unconfuse.errors import InputError, joined, listed, option_name
from unconfuse.files import headings
from unconfuse.files.columns.agreement import FEW_CLASSES
from unconfuse.files.columns.candidates import LISTS
from unconfuse.files.options import ReadOptions, to_type, to_type_one_of
from unconfuse.files.table import FileTable

_ID_WORDS = frozenset({"id", "ids", "uid", "uuid", "guid", "qid", "filename", "filepath"})
#: These name an id only where no name with one of the words above does.
_INDEX_WORDS = frozenset({"index", "idx", "row", "key", "file", "path", "image", "img", "fname"})
#: What suggests that a column holds ids, from the least to the most.
_NOTHING, _VALUES, _INDEX_NAME, _ID_NAME = range(4)


def find_ids(tables: Sequence[FileTable], wanted: ReadOptions) -> list[int] | None:
    """The index of the ids in each table, or None if they have no such column in common."""
    named = wanted.options.get("on")
    if named is not None:
        return [_named(table, str(named)) for table in tables] if named else None
    offers: dict[int, list[list[int]]] = {}
    first = tables[0]
    for name in first.names:
        indices = [headings.matches(name, table.names) for table in tables]
        if all(len(found) == 1 for found in indices):
            shared = [at for (at,) in indices]
            each = list(zip(tables, shared, strict=True))
            evidence = min(_evidence(table, at, wanted) for table, at in each)
            if evidence > _VALUES or (evidence and _may_match(each)):
                offers.setdefault(evidence, []).append(shared)
    if not offers:
        _refuse_differently_named(tables, wanted)
        return None
    # A patient's id repeats, so the id of a row may be a column with a less certain name.
    ranked = [offers[evidence] for evidence in sorted(offers, reverse=True)]
    distinct = [[one for one in rank if all(map(is_distinct, tables, one))] for rank in ranked]
    best = next(filter(None, distinct), ranked[0][:1])
    if len(best) > 1:
        names = [first.names[indices[0]] for indices in best]
        raise InputError(
            f"{_titles(tables)} have several columns that may be the id: {listed(names)}.",
            "Name one" + to_type_one_of(wanted, [{"on": name} for name in names[:3]]),
        )
    return best[0]


def own_ids(table: FileTable, wanted: ReadOptions) -> list[int]:
    """The columns whose names say that they hold ids, unless the user has set ids aside."""
    if wanted.options.get("on") == "":
        return []
    return [at for at in range(len(table.names)) if _evidence(table, at, wanted) > _VALUES]


def pairing(table: FileTable, at: int | None) -> str:
    """What paired the rows, to follow "by" in a note."""
    if at is None:
        return "position"
    return f"the id {table.titles([at])}" if table.names[at] else "the column with no name"


def by_position(wanted: ReadOptions) -> str:
    """The remedy for ids that cannot pair the rows."""
    if "on" in wanted.options:
        return f"Or name another column with {option_name('on')}."
    if "truth" in wanted.options:
        remedy = "Or, if the rows are in the same order, pair them by position"
    else:
        remedy = "Or, if the same id need not mean the same case, do without the ids"
    return remedy + to_type(wanted, on="")


def _named(table: FileTable, name: str) -> int:
    """`custom_id=id` names the column in tables that call it differently."""
    if "=" in name and not headings.matches(name, table.names):
        each = name.split("=")
        name = next((one for one in each if headings.matches(one, table.names)), each[-1])
    return table.find(name)


def _evidence(table: FileTable, at: int, wanted: ReadOptions) -> int:
    name = table.names[at]
    if len(table.names) == 1 or table.kinds[at] in LISTS:
        return _NOTHING
    if any(headings.matches(judged, [name]) for judged in wanted.judged_columns()):
        return _NOTHING
    if headings.predicted_rank(name) or headings.is_score(name):
        return _NOTHING
    words, values = headings.words(name), table.values(at)
    if not headings.actual_rank(name):
        if words and words[-1] in _ID_WORDS:
            return _ID_NAME
        is_index = not words or words[0] == "unnamed" or words[-1] in _INDEX_WORDS
        if is_index and name != "source_file" and is_distinct(table, at):
            return _INDEX_NAME
    if 2 * len(set(values)) <= len(values) or any((as_float(one) or 0) % 1 > 0 for one in values):
        return _NOTHING
    # A few rows may all have different labels.
    is_few = len(values) <= FEW_CLASSES
    if is_few and (headings.actual_rank(name) or not is_distinct(table, at)):
        return _NOTHING
    return _VALUES if len(set(values)) > 0.9 * len(values) else _NOTHING


def is_distinct(table: FileTable, at: int) -> bool:
    """Whether no value of a column repeats in the first rows."""
    values = table.values(at)
    return len(set(values)) == len(values) > 0


def _overlap(columns: Sequence[tuple[FileTable, int]]) -> float:
    """The share of the shortest sample's values that all the samples have."""
    values = [set(table.values(at)) for table, at in columns]
    return len(set.intersection(*values)) / max(min(map(len, values)), 1)


def _may_match(columns: Sequence[tuple[FileTable, int]]) -> bool:
    """The first rows of long files in different orders need have nothing in common."""
    return not all(table.is_whole for table, _ in columns) or _overlap(columns) > 0.5


def _refuse_differently_named(tables: Sequence[FileTable], wanted: ReadOptions) -> None:
    """Two tables that each have ids must not pair by position, whatever they call them."""
    first = tables[0]

    def candidates(table: FileTable) -> list[int]:
        return [at for at in range(len(table.names)) if _evidence(table, at, wanted)]

    for other in tables[1:]:
        pairs = {
            (first.names[mine], other.names[theirs]): overlap
            for mine in candidates(first)
            for theirs in candidates(other)
            if (overlap := _overlap([(first, mine), (other, theirs)]))
            or (mine in own_ids(first, wanted) and theirs in own_ids(other, wanted))
        }
        if pairs:
            names = max(pairs, key=pairs.__getitem__)
            # The first name that a table has is the one that it uses.
            ordered = names[::-1] if headings.matches(names[0], other.names) else names
            raise InputError(
                f"{_titles([first, other])} have no column of ids with the same name.",
                f"If {listed(names)} hold the same ids, say so"
                + to_type(wanted, on="=".join(ordered)),
            )


def _titles(tables: Sequence[FileTable]) -> str:
    return joined(list(dict.fromkeys(table.name for table in tables)))
