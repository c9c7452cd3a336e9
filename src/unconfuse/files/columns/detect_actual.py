"""Finding the column of actual labels, or stopping with the likeliest commands."""

from collections.abc import Sequence
from itertools import combinations

from unconfuse.errors import InputError, option, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.columns.agreement import Agreement
from unconfuse.files.columns.candidates import LISTS, Candidates, Columns
from unconfuse.files.options import to_type_one_of
from unconfuse.tally.labels import known_pair

_MOST_OFFERED = 3
_MOST_PAIRED = 30


def find_actual(columns: Columns) -> int:
    """The index of the column that the user named, or of the only one with evidence."""
    table, wanted, names = columns.table, columns.wanted, columns.table.names
    if len(names) == 1:
        raise InputError(
            f"{table.name} has only one column, {table.titles([0])}, but the actual labels and the "
            "model's answers need one each.",
            f"Pass the file of predictions, and the file of actual labels as {option('truth')}.",
        )
    if wanted.actual is not None:
        return table.find(wanted.actual)
    answers = list(map(table.find, wanted.predicted)) or [
        at for at in columns.free if headings.is_firm_prediction(names[at])
    ]
    scores = [*wanted.scores, *(names[at] for at in columns.free if headings.is_score(names[at]))]
    counterparts = [names[at] for at in answers] + scores
    predicted = [
        at for at in answers if not (columns.holds_scores(at) or f"{names[at]}[0]" in names)
    ]
    firm = [at for at in columns.free if headings.is_firm_actual(names[at], counterparts)]
    loose = [at for at in columns.free if at not in firm and headings.actual_rank(names[at]) == 2]
    named = columns.without_groups(firm + loose)
    if len(named) > 1:
        named = [at for at in named if _may_hold_labels(columns, at, predicted)] or named
    if len(named) > 1:
        named = _narrowed(columns, named, firm, predicted, has_one_score=len(scores) == 1)
    if not named and len(predicted) == 1:
        named = columns.alike_by_design(predicted[0])
    if not named:
        raise _none(columns, predicted)
    if len(named) > 1:
        raise _unsure(
            columns,
            f"{table.name} has several columns that may be the actual label: "
            f"{table.titles(sorted(named))}.",
            named,
        )
    (actual,) = named
    if actual in loose or headings.may_be_feature(names[actual]):
        if predicted:
            _refuse_better_column(columns, actual, predicted)
        else:
            # `reference` beside `output` is a pair, but `label` beside `output` may not be.
            others = [
                at
                for at in columns.free
                if actual in loose or not headings.predicted_rank(names[at])
            ]
            _refuse_second_column(columns, actual, others, has_score=bool(scores))
    return actual


def _against(columns: Columns, indices: Sequence[int], predicted: Sequence[int]) -> list[Agreement]:
    """Each column against the predictions that it agrees with best."""
    found = [columns.agreements.of(indices, at) for at in predicted]
    return [
        max((one[at] for one in found), key=lambda one: (one.overlaps, one.kappa)) for at in indices
    ]


def _may_hold_labels(columns: Columns, at: int, predicted: Sequence[int]) -> bool:
    """A `reference` may hold ids, and a `category` one word throughout."""
    table = columns.table
    if table.kinds[at] in LISTS:
        return True
    if not predicted:
        return not (columns.agreements.holds_ids(at) or columns.is_fractional(at))
    values = table.values(at)
    is_constant = table.is_whole and len(set(values)) == 1
    if is_constant or len(set(values)) == len(values) or columns.agreements.holds_ids(at):
        return _against(columns, [at], predicted)[0].overlaps
    return True


def _narrowed(
    columns: Columns,
    named: list[int],
    firm: Sequence[int],
    predicted: Sequence[int],
    *,
    has_one_score: bool,
) -> list[int]:
    """Of several named columns, the one that the values single out, or all, the likeliest first."""
    table, declared = columns.table, columns.wanted.declared
    firm = [at for at in named if at in firm]
    if any(table.kinds[at] in LISTS for at in predicted):
        return firm or [at for at in named if table.kinds[at] in LISTS] or named
    if not predicted:
        if firm or not has_one_score or declared.positive or declared.negative:
            return firm or named
        # One score goes with two classes.
        return [at for at in named if len(Candidates(columns, at).classes) <= 2] or named
    if len(firm) == 1:
        others = [at for at in named if at not in firm]
        fits = zip(others, _against(columns, others, predicted), strict=True)
        if all(
            not one.overlaps
            or one.kappa < _against(columns, firm, predicted)[0].kappa
            or columns.agreements.of([at], firm[0])[at].is_copy
            for at, one in fits
        ):
            return firm
    found = dict(zip(named, _against(columns, named, predicted), strict=True))
    best, *rest = sorted(named, key=lambda at: (found[at].is_copy, -found[at].kappa))
    is_alone = found[best].is_related and not any(found[at].is_related for at in rest)
    is_clear = all(found[best].is_better_than(found[at]) for at in rest)
    if is_alone and is_clear and (best in firm or not firm):
        return [best]
    return sorted([best, *rest], key=lambda at: at not in firm)


def _refuse_better_column(columns: Columns, loose: int, predicted: Sequence[int]) -> None:
    """A loose name may head a feature. Then another column agrees better with the predictions."""
    table, declared = columns.table, columns.wanted.declared
    others = [
        at for at in columns.free if at != loose and headings.predicted_rank(table.names[at]) < 2
    ]
    for answer in predicted:
        # One pass over the rows serves this column too.
        if not any(columns.agreements.in_sample(at, answer).covering for at in others):
            continue
        own = columns.agreements.of([loose, *others], answer)[loose]
        if not own.overlaps and (declared.relabel or declared.positive or declared.negative):
            continue
        alike = columns.alike(answer, others)
        if better := [at for at, one in alike.items() if one.is_better_than(own)]:
            copies = [at for at in better if alike[at].is_copy]
            raise _unsure(
                columns,
                f"In {table.name}, {table.titles([loose])} is named like the actual label, but "
                f"{table.titles(better[:1])} agrees better with {table.titles([answer])}.",
                [*(at for at in better[: _MOST_OFFERED - 1] if at not in copies), loose, *copies],
            )


def _refuse_second_column(
    columns: Columns, loose: int, others: Sequence[int], *, has_score: bool
) -> None:
    """With no column named as the predictions, a loose name may head the model's own answers."""
    table = columns.table
    alike = {at: one for at, one in columns.alike(loose, others).items() if not one.is_copy}
    if not alike:
        return
    other = next(iter(alike))
    # Libraries write a model's answer as `label` beside its `score`.
    is_answer = has_score and alike[other].is_related
    is_answer = is_answer and not headings.predicted_rank(table.names[other])
    raise _unsure(
        columns,
        f"In {table.name}, {table.titles([loose])} may be the actual label or the model's answer, "
        f"since the same classes are also in {table.titles(list(alike))}.",
        [other, loose] if is_answer else [loose, other],
    )


def _none(columns: Columns, predicted: Sequence[int]) -> InputError:
    table = columns.table
    cause = f"No column of {table.name} is named like the actual label. {table.listing()}"
    if table.separator and any(name in table.values(at) for at, name in enumerate(table.names)):
        cause += " If that is a row of data, put a header above it."
    others = [at for at in columns.free if at not in predicted]
    likely = [at for answer in predicted[:1] for at in columns.alike(answer, others)]
    return _unsure(columns, cause, likely or _likeliest(columns, others))


def _likeliest(columns: Columns, indices: Sequence[int]) -> list[int]:
    """For advice only: the two columns that agree best, or else the last with two classes."""
    table, agreements = columns.table, columns.agreements
    indices = [at for at in indices if not (agreements.holds_ids(at) or columns.is_fractional(at))]
    pairs = {pair: agreements.in_sample(*pair) for pair in combinations(indices[:_MOST_PAIRED], 2)}
    alike = [pair for pair, one in pairs.items() if one.has_same_classes and not one.is_copy]
    if alike and not columns.wanted.judged_columns():
        pair = max(alike, key=lambda pair: pairs[pair].kappa)
        return sorted(pair, key=lambda at: -headings.actual_rank(table.names[at]))
    two = [at for at in indices if len(set(table.values(at))) == 2]
    known = [at for at in two if known_pair(set(table.values(at)))]
    return sorted(known or two, key=lambda at: (-headings.actual_rank(table.names[at]), -at))


def _unsure(columns: Columns, cause: str, likely: Sequence[int]) -> InputError:
    """Offers a whole command for each likely column, so that one more run is enough."""
    names = columns.table.names
    offers = []
    for at in likely[:_MOST_OFFERED]:
        model = model_options(Candidates(columns, at))
        if model is not None and names.count(names[at]) == 1:
            offers.append({"actual": names[at], **model})
    if offers:
        return InputError(cause, "Say which is which" + to_type_one_of(columns.wanted, offers))
    flags = [option_name(keyword) for keyword in ("actual", "predicted", "score")]
    if likely and names.count(names[likely[0]]) > 1:
        return InputError(cause, f"Give each {quoted(names[likely[0]])} a name of its own.")
    return InputError(cause, "Name it with {}, and the model's with {} or {}.".format(*flags))


def model_options(found: Candidates) -> dict[str, str] | None:
    """For advice: what names the model's likeliest column. None if no column could be it."""
    wanted, columns, names = found.wanted, found.columns, found.table.names
    if wanted.predicted or wanted.scores or wanted.lower_is_positive:
        return {}
    if wanted.class_scores is not None or wanted.purpose == "compare":
        return {}
    scores = found.scores or [at for at in found.free if columns.is_fractional(at)]
    if wanted.purpose != "threshold" and wanted.declared.threshold is None:
        stated = found.predicted
        if len(stated) == 1 and headings.is_firm_prediction(name := names[stated[0]]):
            return {"predicted": name} if headings.may_be_feature(name) else {}
        alike = columns.alike(found.actual, found.free)
        likely = [at for at, one in alike.items() if not one.is_copy]
        related = [at for at in likely if alike[at].is_related or at in found.other_labels]
        by_name = sorted(
            stated, key=lambda at: not headings.shares_topic(names[found.actual], names[at])
        )
        if best := by_name or related or ([] if found.scores else likely):
            return {"predicted": names[best[0]]}
    if len(found.scores) > 1 and all(map(found.is_firm_score, found.scores)):
        return {}
    return {"score": names[scores[0]]} if scores else None
