"""Choosing the columns of a table of rows: those that were named, and those that must be found."""

from collections.abc import Sequence

from unconfuse.count.score_headings import ClassNames
from unconfuse.errors import InputError, either, listed, option, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.columns.candidates import Candidates
from unconfuse.files.columns.detect_actual import model_options
from unconfuse.files.columns.detect_class_scores import class_family, find_family
from unconfuse.files.columns.detect_score import MOST_PROVED, binary_view, gather_all, reproducing
from unconfuse.files.options import to_compare, to_type, to_type_one_of
from unconfuse.files.plan import ReadPlan
from unconfuse.tally.adding import merge
from unconfuse.tally.labels import Text, known_pair
from unconfuse.tally.tally import (
    ACTUAL,
    CLUSTER,
    PREDICTED,
    SCORE,
    detail_key,
    group_key,
    model_key,
)


def choose(found: Candidates) -> ReadPlan:
    """The plan for what cannot be done without. An unasked count or score comes later."""
    table, wanted = found.table, found.wanted
    plan = ReadPlan(
        table,
        {ACTUAL: found.actual},
        counts=table.find(wanted.counts) if wanted.counts else None,
        weights=None if wanted.weights is None else table.find(wanted.weights),
        declared=wanted.declared,
    )
    predicted = list(dict.fromkeys(map(table.find, wanted.predicted)))
    scores = list(dict.fromkeys(map(table.find, wanted.scores + wanted.lower_is_positive)))
    if found.actual in predicted + scores:
        raise InputError(
            f"Column {quoted(table.names[found.actual])} is named both as the actual label and "
            "as the model's answer.",
            "Name two different columns.",
        )
    if wanted.class_scores is not None:
        if (
            scores
            or predicted
            or wanted.purpose != "report"
            or wanted.declared.threshold is not None
        ):
            raise InputError(
                f"{option_name('class_scores')} predicts the class with the highest score, "
                "which leaves no part for another prediction, score, threshold or model.",
                f"Name one class's column with {option_name('score')} instead.",
            )
        plan = _with_class_scores(plan, found)
    elif wanted.purpose == "compare":
        plan = _with_models(plan, found, predicted, scores)
    elif len(predicted) > 1 or len(scores) > 1:
        raise InputError(
            f"Several models were named: {table.titles(scores if len(scores) > 1 else predicted)}.",
            f"Name one, or judge them side by side with {_compare()}.",
        )
    elif wanted.purpose == "threshold" or wanted.declared.threshold is not None:
        plan = _with_scores(plan, found, {SCORE: scores[0] if scores else _score(found)})
    else:
        plan = _for_report(plan, found, predicted, scores)
    keys = dict(plan.keys)
    for at in map(table.find, wanted.groups):
        keys[group_key(table.names[at])] = at
    if wanted.clusters is not None:
        keys[CLUSTER] = table.find(wanted.clusters)
    keys |= {detail_key(key): table.find(name) for key, name in wanted.details.items()}
    return _noting_the_rest(plan._replace(keys=keys), found)


def _noting_the_rest(plan: ReadPlan, found: Candidates) -> ReadPlan:
    names, used = plan.table.names, {at for _, at in plan.parts()}
    named = [at for at in found.free if at not in used and headings.actual_rank(names[at])]
    agreements = found.columns.agreements
    labels = [at for at in named if agreements.in_sample(at, found.actual).has_same_classes]
    if labels and found.wanted.actual is None:
        plan = plan.noting(f"Passed over {plan.table.titles(labels)} as the actual label.")
    weights = [at for at in found.free if at not in used and headings.is_weight(names[at])]
    if weights and plan.weights is None:
        name = names[weights[0]]
        plan = plan.noting(
            f"Passed over {quoted(name)}: to use it, pass {option('weights', name)}."
        )
    return plan


def _compare() -> str:
    return either(command="unconfuse compare", python="uc.compare")


def _with_scores(plan: ReadPlan, found: Candidates, scores: dict[str, int]) -> ReadPlan:
    lower = set(map(plan.table.find, found.wanted.lower_is_positive))
    turned = tuple(name for name, at in scores.items() if at in lower)
    return plan._replace(scores=scores, declared=plan.declared._replace(lower_is_positive=turned))


def _with_models(
    plan: ReadPlan, found: Candidates, predicted: list[int], scores: list[int]
) -> ReadPlan:
    table = plan.table
    if predicted and (scores or plan.declared.threshold is not None):
        raise InputError(
            "Models are compared by their predictions, or by their scores and any threshold.",
            f"Pass only {option('predicted')} or only {option('score')}.",
        )
    if not (predicted or scores):
        predicted = found.predicted if plan.declared.threshold is None else []
        if len(predicted) < 2 and len(find_family(found)) < 2:
            predicted = []
            scores = [at for at in found.scores if not headings.is_confidence(table.names[at])]
            if len(scores) > 1 and sum(map(found.is_firm_score, scores)) < 2:
                raise InputError(
                    f"The names of {table.titles(scores)} in {table.name} do not say that they "
                    "are models' scores.",
                    "If they are, compare them"
                    + to_compare(found.wanted, "score", [table.names[at] for at in scores]),
                )
            scores = list(filter(found.is_firm_score, scores))
    if len(predicted or scores) < 2:
        raise InputError(
            f"A comparison needs a column for each of two or more models in {table.name}. "
            + table.listing(),
            f"Name each with {option('predicted')}, or each with {option('score')}. "
            f"Or name a file for each model, or the column of their names with {option('model')}.",
        )
    # Finding a column by its name refuses one that another shares.
    models = {model_key(table.names[at]): table.find(table.names[at]) for at in predicted or scores}
    if predicted:
        return plan._replace(keys={**plan.keys, **models})
    return _with_scores(plan, found, models)


def _for_report(
    plan: ReadPlan, found: Candidates, predicted: list[int], scores: list[int]
) -> ReadPlan:
    table = plan.table
    if scores:
        plan = _with_scores(plan, found, {SCORE: scores[0]})
    if not predicted and not scores:
        predicted = _predictions(found)
    elif not predicted and (others := found.predicted):
        predicted = [
            at for at in others[:MOST_PROVED] if reproducing(found, at, scores, named=True)
        ]
        if len(predicted) != 1:
            return plan.noting(
                f"Passed over {table.titles(others)}: "
                f"{'several come' if predicted else 'it does not come'} from one cut on "
                f"{table.titles(scores)}. "
                f"For a matrix, pass {option('threshold')} or {option('predicted')}."
            )
    if predicted:
        return plan._replace(keys={**plan.keys, PREDICTED: predicted[0]})
    if not scores:
        folded = plan.declared.positive or plan.declared.negative
        family = find_family(found)
        has_positive = folded or known_pair(family.values())
        # One item in a list of two is a score of its own only if it is a probability.
        is_list = any(
            table.names[at].endswith("[1]") and not headings.is_probability(table.names[at])
            for at in family
        )
        if (
            len(family) > 2
            or (len(family) == 2 and (is_list or not has_positive))
            or _are_logits(found, family)
        ):
            return _with_class_scores(plan, found)
        plan = _with_scores(plan, found, {SCORE: _score(found)})
    is_probability = headings.is_probability(table.names[plan.scores[SCORE]])
    return plan._replace(may_be_cut=is_probability and not plan.declared.lower_is_positive)


def _predictions(found: Candidates) -> list[int]:
    """The column of predictions, or none where a score stands in for it."""
    table, names, predicted = found.table, found.table.names, found.predicted
    if len(predicted) > 1:
        raise _several(found, "the prediction", "predicted", predicted)
    if predicted:
        (at,) = predicted
        is_sure = headings.is_firm_prediction(names[at])
        if is_sure and headings.may_be_feature(names[at]):
            is_sure = found.columns.agreements.in_sample(at, found.actual).is_related
        if not is_sure:
            _refuse_doubtful(found, at)
        return predicted
    if found.scores and not found.other_labels:
        return []
    # Beside a second column of labels, a score may be the confidence in that one.
    probabilities = [at for at in found.scores if headings.is_probability(names[at])]
    if len(found.other_labels) == 1 and reproducing(found, found.other_labels[0], probabilities):
        return found.other_labels
    cause = f"No column of {table.name} is named like the prediction."
    replies = [
        at for at in found.free if headings.is_reply(names[at]) and not found.columns.is_numeric(at)
    ]
    if replies and not (found.other_labels or model_options(found)):
        raise InputError(
            f"{cause} The answers in {table.titles(replies[:1])} are seldom a class as they stand.",
            "If they are free text, take the class that each names"
            + to_type_one_of(found.wanted, [{"extract": True, "missing": "wrong"}]),
        )
    raise _none(found, cause)


def _refuse_doubtful(found: Candidates, at: int) -> None:
    """A column such as `response` may be a feature, if another could be the model's answer."""
    table, names = found.table, found.table.names
    scores = [one for one in found.scores if not headings.is_confidence(names[one])]
    proven = reproducing(found, at, scores) if scores else None
    if proven:
        return
    alike = found.columns.alike(found.actual, found.free)
    offers = [
        {"predicted": names[other]}
        for other, agreement in alike.items()
        if at in alike and not agreement.is_copy and agreement.is_better_than(alike[at])
    ][:2]
    if proven == [] or (scores and len(found.classes) == 2):
        offers.append({"score": names[scores[0]]})
    if offers:
        raise InputError(
            f"In {table.name}, {table.titles([at])} may be the prediction, but its name is no "
            f"proof, and the model's answer may be in {quoted(*offers[0].values())}.",
            "Name the model's column"
            + to_type_one_of(found.wanted, [*offers, {"predicted": names[at]}]),
        )


def _several(found: Candidates, what: str, keyword: str, indices: Sequence[int]) -> InputError:
    table, wanted = found.table, found.wanted
    names = [table.names[at] for at in indices]
    actual = table.names[found.actual]
    likeliest = max(names, key=lambda name: headings.shares_topic(actual, name))
    return InputError(
        f"{table.name} has several columns that may be {what}: {listed(names, 12)}.",
        "Name one"
        + to_type(wanted, **{keyword: likeliest})
        + either(command="\n", python=" ")
        + "Or compare them"
        + to_compare(wanted, keyword, names[:12]),
    )


def _none(found: Candidates, cause: str) -> InputError:
    remedy = "Name the predictions with {}, or a score with {}".format(
        *(option_name(keyword) for keyword in ("predicted", "score"))
    )
    if found.wanted.purpose == "threshold" or found.wanted.declared.threshold is not None:
        remedy = f"Name it with {option_name('score')}"
    likely = model_options(found)
    return InputError(
        f"{cause} {found.table.listing()}",
        remedy + (to_type(found.wanted, **likely) if likely else "."),
    )


def _score(found: Candidates) -> int:
    """The positive class's score, where one is needed and none was named."""
    table, wanted, names = found.table, found.wanted, found.table.names
    if not found.scores:
        raise _none(found, f"No column of {table.name} is named like a score.")
    family = find_family(found)
    scores = _without_other_classes(found, family) if family else found.scores
    predicted = list(map(table.find, wanted.predicted)) or found.predicted
    proven = reproducing(found, predicted[0], scores) if len(predicted) == 1 else None
    firm = [at for at in scores if at in family or found.is_firm_score(at)]
    if len(proven or firm) > 1:
        raise _several(found, "the score", "score", proven or firm)
    at = (proven or firm or scores)[0]
    if at in family and _are_logits(found, family):
        raise InputError(
            f"{table.name} has a logit for each class, and one alone is not the model's score.",
            "Add a column with the positive class's probability. Or judge that logit alone"
            + to_type(wanted, score=names[at]),
        )
    if proven:
        return at
    if not family and headings.is_of_negatives(names[at]):
        raise _of_negatives(found, at, "is the score of the negative class")
    if proven == [] or headings.is_confidence(names[at]):
        doubt = "may be the model's confidence in its answer, which is no class's score"
    elif not firm:
        doubt = "may be a feature: its name does not say that it is the model's score"
    else:
        return at
    raise InputError(
        f"Column {quoted(names[at])} in {table.name} {doubt}.",
        "If it is the positive class's score, name it"
        + to_type_one_of(wanted, [{"score": names[one]} for one in (firm or scores)[:3]]),
    )


def _are_logits(found: Candidates, family: dict[int, str]) -> bool:
    """Whether each class has a logit. Only their softmax then ranks the cases as the model does."""
    are_named = all(headings.is_logit(found.table.names[at]) for at in family)
    said = found.wanted.declared.logits
    return len(family) > 1 and (are_named if said is None else said)


def _without_other_classes(found: Candidates, family: dict[int, str]) -> list[int]:
    """The scores, less those that are headed with another class than the positive one."""
    tally = merge([one.tally for one in gather_all(found, {ACTUAL: found.actual}, [])])
    result = binary_view(tally)
    if result is None:
        if len(family) > 1:
            raise InputError(
                f"{found.table.name} has a score for each of {listed(family.values())}.",
                "Name the positive class"
                + to_type(found.wanted, positive=next(iter(family.values()))),
            )
        return found.scores
    positive = result.classes.labels[result.classes.positive or 0]
    others = [at for at in family if ClassNames([positive]).known(family[at]) is None]
    if scores := [at for at in found.scores if at not in others]:
        return scores
    raise _of_negatives(
        found, others[0], f"is not the score of the positive class, {quoted(positive)}"
    )


def _of_negatives(found: Candidates, at: int, what: str) -> InputError:
    name = found.table.names[at]
    return InputError(
        f"By its name, {quoted(name)} in {found.table.name} {what}.",
        "Say whether its low or its high values mean positive"
        + to_type_one_of(found.wanted, [{"lower_is_positive": name}, {"score": name}]),
    )


def _with_class_scores(plan: ReadPlan, found: Candidates) -> ReadPlan:
    family = class_family(found)
    # One order for every file, however each lays its columns out.
    ordered = sorted(family, key=family.__getitem__)
    declared = plan.declared._replace(score_classes=tuple(Text(family[at]) for at in ordered))
    return plan._replace(class_scores=tuple(ordered), declared=declared).noting(
        "The prediction is the class with the highest score among "
        f"{plan.table.titles(list(family))}."
    )
