"""Putting one model's report together."""

from unconfuse.errors import InputError, counted, either, listed, option
from unconfuse.metrics.registry import SCORE_FIGURES
from unconfuse.summary.findings import findings
from unconfuse.summary.groups import summarise_folded, summarise_groups
from unconfuse.summary.matrix import summarise_matrix
from unconfuse.summary.model import Basis, Summary
from unconfuse.summary.pricing import summarise_costs
from unconfuse.summary.settings import Settings
from unconfuse.summary.words import group_title
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.table import CLASS_SCORES, SCORE
from unconfuse.tally.view import View


def basis_of(view: View, settings: Settings) -> Basis:
    origin, cluster = view.tally.origin, view.cluster
    notes = [*origin.notes, *view.notes]
    if grid := view.tally.declared.grid:
        notes.append(
            f"Scores were counted on a grid of {counted(len(grid), 'threshold')}. Counts at those "
            "are exact; the areas treat scores between two of them as tied."
        )
    if view.groups and view.left_by_group:
        present = set(view.group_codes()[0])
        if gone := [group_title(group) for group in view.left_by_group if group not in present]:
            notes.append(
                f"Every row of {listed(gone)} was left out, so there are no figures there."
            )
    return Basis(
        n=view.n,
        left_out=view.left_out,
        origin=origin,
        notes=notes,
        is_weighted=view.measures.weight is not None,
        clusters=cluster and len(cluster.pruned().labels),
        confidence=settings.confidence,
    )


def summarise(
    view: View, settings: Settings, ranking: Ranking | None = None, *, brief: bool = False
) -> Summary:
    """A `brief` summary, for one group among many, has no tables of calibration."""
    _refuse_unusable(view, settings)
    # Only the score's own figures need its cells, which may be as many as the rows.
    labelled = view.without_scores()
    summary = Summary(
        basis_of(view, settings),
        view.classes,
        summarise_matrix(labelled, _for_matrix(view, settings)) if view.predicted else None,
        threshold=view.tally.declared.threshold,
    )
    if view.scores:
        from unconfuse.summary.scores import summarise_class_scores, summarise_scores

        if SCORE in view.scores:
            summary = summary._replace(
                scores=summarise_scores(view, settings, ranking, brief=brief)
            )
        else:
            summary = summary._replace(class_scores=summarise_class_scores(view, settings))
    if settings.costs:
        costs = summarise_costs(labelled, settings.costs, settings.confidence, settings.top)
        summary = summary._replace(costs=costs)
    if settings.prevalence is not None:
        from unconfuse.summary.projection import summarise_projection

        projection = summarise_projection(
            labelled, settings.prevalence, _for_matrix(view, settings)
        )
        summary = summary._replace(projection=projection)
    if labelled.unfolded and view.predicted and not brief:
        folded = summarise_folded(labelled, labelled.unfolded, settings.confidence)
        summary = summary._replace(folded=folded)
    if view.groups:
        within = settings._replace(reference=None, require=())
        groups = summarise_groups(view, settings, lambda part: summarise(part, within, brief=True))
        summary = summary._replace(groups=groups)
    if settings.require:
        from unconfuse.summary.requirements import check_model

        summary = summary._replace(checks=check_model(view, settings))
    return summary._replace(findings=findings(summary))


def _for_matrix(view: View, settings: Settings) -> Settings:
    names = tuple(name for name in settings.metrics if name.casefold() not in SCORE_FIGURES)
    if len(names) < len(settings.metrics) and not view.scores:
        raise InputError("A metric that was asked for needs scores.", _pass_scores())
    return settings._replace(metrics=names)


def _pass_scores() -> str:
    return either(command="Name their column with --score.", python="Use uc.sweep.")


def _refuse_unusable(view: View, settings: Settings) -> None:
    """An option that would be passed over in silence is an error."""
    if settings.reference is not None and not view.groups:
        raise InputError(
            f"{option('reference')} names a group, and there are none.",
            either(command="Name their column with --by.", python="Use uc.by_group."),
        )
    if settings.reference is not None and not view.predicted:
        raise InputError(
            f"{option('reference')} is for gaps in rates, and there are only scores.",
            f"Cut them with {option('threshold')}.",
        )
    if view.tally.declared.grid and not view.scores:
        raise InputError(
            f"{option('thresholds')} is for a score, and none is used.", _pass_scores()
        )
    if settings.top_k and CLASS_SCORES not in view.scores:
        raise InputError(
            f"{option('top_k')} needs a score for each class.",
            either(command="Pass --class-scores.", python="Pass uc.sweep a rows-by-classes array."),
        )
    if not view.predicted:
        of_matrix = [name for name in _for_matrix(view, settings).metrics if name != "all"]
        for what, given in (
            ("A cost", settings.costs),
            ("A prevalence", settings.prevalence),
            (f"{option('metrics', ','.join(of_matrix))}", of_matrix),
        ):
            if given:
                raise InputError(
                    f"{what} needs predictions, and there are only scores.",
                    f"Cut them with {option('threshold')}, or choose a threshold with "
                    + either(command="`unconfuse threshold`.", python=".choose()."),
                )
