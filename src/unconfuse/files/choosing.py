"""Choosing the columns of a table of rows: those that were named, and those that must be found."""

from collections.abc import Sequence
from itertools import compress

from unconfuse.errors import InputError, either, listed, option, quoted
from unconfuse.files import headings
from unconfuse.files.advice import to_type
from unconfuse.files.families import find_family, named_family
from unconfuse.files.finding import Candidates, as_float
from unconfuse.files.plan import Plan
from unconfuse.files.proving import binary_view, gather, proofs, reproducing
from unconfuse.tally.labels import Text, known_pair
from unconfuse.tally.spelling import tidy
from unconfuse.tally.table import ACTUAL, CLUSTER, GROUP, MODEL, PREDICTED, SCORE, TAKEN_AS_SCORE

_MOST_PROVED = 16
_MOST_CLASSES = 50_000


def choose(found: Candidates) -> Plan:
    """The plan for what cannot be done without. An unasked count or score comes later."""
    table, wanted = found.table, found.wanted
    plan = Plan(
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
                f"{option('class_scores').rstrip('=')} predicts the class with the highest score, "
                "which leaves no part for another prediction, score, threshold or model.",
                f"Name one class's column with {option('score').rstrip('=')} instead.",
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
        plan = _with_scores(plan, found, {SCORE: scores[0] if scores else _score(plan, found)})
    else:
        plan = _for_report(plan, found, predicted, scores)
    keys = dict(plan.keys)
    for at in map(table.find, wanted.groups):
        keys[GROUP + table.names[at]] = at
    if wanted.clusters is not None:
        keys[CLUSTER] = table.find(wanted.clusters)
    return _noting_the_rest(plan._replace(keys=keys), found)


def _noting_the_rest(plan: Plan, found: Candidates) -> Plan:
    names, used = plan.table.names, {at for _, at in plan.parts()}
    if found.wanted.actual is None and (labels := sorted(set(found.other_labels()) - used)):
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


def _with_scores(plan: Plan, found: Candidates, scores: dict[str, int]) -> Plan:
    lower = set(map(plan.table.find, found.wanted.lower_is_positive))
    turned = tuple(name for name, at in scores.items() if at in lower)
    return plan._replace(scores=scores, declared=plan.declared._replace(lower_is_positive=turned))


def _with_models(plan: Plan, found: Candidates, predicted: list[int], scores: list[int]) -> Plan:
    table = plan.table
    if predicted and (scores or plan.declared.threshold is not None):
        raise InputError(
            "Models are compared by their predictions, or by their scores and any threshold.",
            f"Pass only {option('predicted')} or only {option('score')}.",
        )
    if not (predicted or scores):
        predicted = found.predicted() if plan.declared.threshold is None else []
        if len(predicted) < 2 and len(find_family(found, set(table.values(found.actual)))) < 2:
            predicted = []
            scores = [at for at in found.scores() if not headings.is_confidence(table.names[at])]
    if len(predicted or scores) < 2:
        raise InputError(
            f"A comparison needs a column for each of two or more models in {table.name}. "
            + table.listing(),
            f"Name each with {option('predicted')}, or each with {option('score')}. "
            "Several files are pooled, not compared: put the models side by side in one.",
        )
    # Finding a column by its name refuses one that another shares.
    models = {MODEL + table.names[at]: table.find(table.names[at]) for at in predicted or scores}
    if predicted:
        return plan._replace(keys={**plan.keys, **models})
    return _with_scores(plan, found, models)


def _for_report(plan: Plan, found: Candidates, predicted: list[int], scores: list[int]) -> Plan:
    table = plan.table
    if scores:
        plan = _with_scores(plan, found, {SCORE: scores[0]})
    if not predicted:
        predicted = found.predicted()
        if scores and predicted:
            fit = [
                at for at in predicted[:_MOST_PROVED] if reproducing(plan, at, scores, named=True)
            ]
            if len(fit) != 1:
                return plan.noting(
                    f"Passed over {table.titles(predicted)}: "
                    f"{'several come' if fit else 'it does not come'} from one cut on "
                    f"{table.titles(scores)}. "
                    f"For a matrix, pass {option('threshold')} or {option('predicted')}."
                )
            predicted = fit
    if len(predicted) > 1:
        raise found.several("the prediction", "predicted", predicted)
    if predicted:
        return plan._replace(keys={**plan.keys, PREDICTED: predicted[0]})
    if not scores:
        # Beside a second column of labels, a score may be the confidence in that one.
        if not found.scores() or found.other_labels():
            raise found.none("the prediction", "predicted")
        classes = _classes(found)
        folded = plan.declared.positive or plan.declared.negative
        family = find_family(found, classes)
        if len(family) > 1 and (len(family) > 2 or not (folded or known_pair(family.values()))):
            return _with_class_scores(plan, found)
        plan = _with_scores(plan, found, {SCORE: _score(plan, found)})
    return _with_usual_threshold(plan)


def _with_usual_threshold(plan: Plan) -> Plan:
    table, at = plan.table, plan.scores[SCORE]
    if not headings.is_probability(table.names[at]) or plan.declared.lower_is_positive:
        return plan
    if any(abs((as_float(value) or 0) - 0.5) > 0.51 for value in table.values(at)):
        return plan
    if plan.declared.grid and 0.5 not in plan.declared.grid:
        return plan
    return plan._replace(declared=plan.declared._replace(threshold=0.5)).noting(
        f"With no column of predictions, the probability {quoted(table.names[at])} was cut at 0.5. "
        f"Choose another cut with {option('threshold')}."
    )


def _classes(found: Candidates) -> set[str]:
    """Every label in the actual column, and those that the sample shows to be predicted."""
    table, at = found.table, found.actual
    labels = set(table.values(at))
    if not table.is_whole:
        text = table.label(at)
        labels = {row[0] for row in table.query(f"DISTINCT {text}", f"LIMIT {_MOST_CLASSES}")}
    for other in found.predicted()[:1]:
        labels.update(table.values(other))
    return {tidy(label) for label in labels if label and tidy(label)}


def _score(plan: Plan, found: Candidates) -> int:
    """The positive class's score, where one is needed and none was named."""
    table, wanted = plan.table, found.wanted
    scores = found.scores()
    if not scores:
        raise found.none("a score", "score")
    ask = "If it is the positive class's score, name it"
    classes = _classes(found)
    if family := find_family(found, classes):
        evidence = gather(table, {ACTUAL: found.actual}, [], plan.declared)
        if result := binary_view(evidence.tally):
            label = result.classes.labels[result.classes.positive or 0]
            positive = headings.folded(str(label))
            others = [at for at in family if headings.folded(family[at]) != positive]
            if not (scores := [at for at in scores if at not in others]):
                raise InputError(
                    f"By its name, {table.titles(others)} in {table.name} is not the score of the "
                    f"positive class, {quoted(label)}.",
                    f"Name its class with {option('positive')}. {ask}"
                    + to_type(wanted, score=table.names[others[0]]),
                )
        elif len(family) > 1:
            raise InputError(
                f"{table.name} has a score for each of {listed(family.values())}.",
                "Name the positive class" + to_type(wanted, positive=next(iter(family.values()))),
            )
    predicted = list(map(table.find, wanted.predicted)) or found.predicted()
    proven = None
    if len(predicted) == 1:
        proven = reproducing(plan, predicted[0], scores[:_MOST_PROVED])
    if len(proven or scores) > 1:
        raise found.several("the score", "score", proven or scores)
    name = table.names[scores[0]]
    if not (proven or family) and headings.is_of_negatives(name):
        raise InputError(
            f"By its name, {quoted(name)} in {table.name} is the score of the negative class.",
            f"If so, pass {option('lower_is_positive', name)}. {ask}" + to_type(wanted, score=name),
        )
    if proven == [] or (proven is None and headings.is_confidence(name)):
        raise InputError(
            f"Column {quoted(name)} in {table.name} may be the model's confidence in its answer, "
            "which is no class's score.",
            ask + to_type(wanted, score=name),
        )
    return (proven or scores)[0]


def _with_class_scores(plan: Plan, found: Candidates) -> Plan:
    table, patterns = plan.table, found.wanted.class_scores
    classes = _classes(found)
    family = named_family(found, patterns, classes) if patterns else find_family(found, classes)
    if len(set(family.values())) < max(len(family), 2):
        raise InputError(
            f"{table.name} does not have one column of scores for each class, with names such as "
            f"p_cat, prob_cat, P(cat) or cat. {table.listing()}",
            f"Give {option('class_scores').rstrip('=')} their names or their common prefix.",
        )
    # One order for every file, however each lays its columns out.
    ordered = sorted(family, key=family.__getitem__)
    declared = plan.declared._replace(score_classes=tuple(Text(family[at]) for at in ordered))
    return plan._replace(class_scores=tuple(ordered), declared=declared).noting(
        f"The prediction is the class with the highest score among {table.titles(list(family))}."
    )


def with_unasked_score(
    plans: Sequence[Plan], names: Sequence[str]
) -> tuple[list[Plan] | None, str]:
    """The plans with the score that reproduces every file's predictions, and what to say of it."""
    everywhere = [
        name for name in names[:_MOST_PROVED] if all(name in plan.table.names for plan in plans)
    ]
    evidence = [
        gather(
            plan.table,
            {part: plan.keys[part] for part in (ACTUAL, PREDICTED)},
            list(map(plan.table.names.index, everywhere)),
            plan.declared,
        )
        for plan in plans
    ]
    proven = list(compress(everywhere, proofs(evidence) or ()))
    if not proven:
        return None, (
            f"Passed over {listed(names)} as a score: no cut on it gives every prediction, or a "
            f"value is missing. If it is the positive class's, pass {option('score', names[0])}."
        )
    scored = [plan._replace(scores={SCORE: plan.table.names.index(proven[0])}) for plan in plans]
    return scored, f"Column {quoted(proven[0])} {TAKEN_AS_SCORE}"
