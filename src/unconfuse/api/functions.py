"""The public functions that count rows into a result.

Each imports the class of its result when it is called, so that a program loads only what it uses.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from unconfuse.api.keywords import (
    ColumnLike,
    Labels,
    Missing,
    Order,
    RowsHold,
    Texts,
    Thresholds,
    Unknown,
    takes_options,
)
from unconfuse.api.kinds import result_of
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import (
    are_paths,
    build_result,
    group_keys,
    named_columns,
    path_list,
    read_options,
)
from unconfuse.errors import InputError, listed, option
from unconfuse.options import CLASS_SCORED, NO_SCORES, SETS, given
from unconfuse.output import PathLike
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import ACTUAL, CLUSTER, PREDICTED, SCORE, is_model, model_key, name_of

if TYPE_CHECKING:
    from unconfuse.api.boxes import BoxMatrix
    from unconfuse.api.class_scores import ClassScores
    from unconfuse.api.comparison import Comparison
    from unconfuse.api.groups import Groups
    from unconfuse.api.multilabel import SetResult
    from unconfuse.api.sweeps import Sweep


@takes_options()
def confusion_matrix(
    actual: ColumnLike,
    predicted: ColumnLike,
    *,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> ConfusionMatrix:
    """Counts two columns of labels into a confusion matrix.

    Args:
        actual: The true labels: a list, an array, a tensor, a frame's column, or a name in `data`.
        predicted: The predicted labels, in the same order.
        data: A frame, a lazy frame or a file's path. The columns are then names.
        labels: The classes, in order. It adds empty classes, and any other value is an error.
        names: A mapping from labels to names for display. It merges nothing.
        relabel: A mapping that replaces labels in both columns, once.
        positive: The positive class, or several. All others are negative.
        ignore: Leave out the rows with this actual label, such as padding.
        missing: "drop" or "wrong", for rows with no prediction. Without it they are an error.
        counts: How many rows each row stands for.
        weights: Sampling weights, which do not add to the sample size.
        clusters: The patient, host or image that several rows share. It widens the intervals.

    Example:
        >>> import unconfuse as uc
        >>> cm = uc.confusion_matrix(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
        >>> cm.accuracy(), cm.recall("cat")
        (0.75, 0.5)
    """
    keys = {ACTUAL: actual, PREDICTED: predicted}
    return build_result(ConfusionMatrix, keys, {}, given(locals()))


@takes_options()
def by_group(
    actual: ColumnLike,
    predicted: ColumnLike,
    groups: Any,
    *,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Groups":
    """Counts a confusion matrix for each site, fold or other group.

    Args:
        actual: The true labels.
        predicted: The predicted labels.
        groups: One column, or several to cross: a mapping, a frame, or names in `data`.

    The other keywords are those of `confusion_matrix`.

    Example:
        >>> import unconfuse as uc
        >>> sites = uc.by_group([1, 1, 1, 1], [1, 1, 1, 0], ["north", "north", "south", "south"])
        >>> sites["north"].recall(), sites["south"].recall()
        (1.0, 0.5)
    """
    from unconfuse.api.groups import Groups

    if groups is None:
        raise InputError("groups is None.", "Pass a column, or use uc.confusion_matrix.")
    keys = {ACTUAL: actual, PREDICTED: predicted} | group_keys(groups, data)
    return build_result(Groups, keys, {}, given(locals()))


@takes_options()
def compare(
    actual: ColumnLike,
    predicted: Mapping[str, ColumnLike] | Iterable[str] | None = None,
    *,
    scores: Mapping[str, ColumnLike] | Iterable[str] | None = None,
    lower_is_positive: bool | Texts = False,
    threshold: float | Mapping[str, float] | None = None,
    thresholds: Thresholds = None,
    groups: Any = None,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Comparison":
    """Compares models that answered the same rows, by their predictions or by their scores.

    `uc.compare({"old": result_a, "new": result_b})` compares results of different rows, unpaired.

    Args:
        actual: The true labels. Or, alone, a mapping from each model's name to its result.
        predicted: A mapping from each model's name to its predictions or, with `data`, a list of
            the columns' names.
        scores: The models' scores, in the same form, in the place of `predicted`.
        lower_is_positive: True, or the names of the models whose lower scores mean positive.
        threshold: Cut every score here, or each at its own in a mapping by name.
        groups: A column, or several to cross, as for `by_group`.

    The other keywords are those of `confusion_matrix`.

    Example:
        >>> import unconfuse as uc
        >>> both = uc.compare([1, 1, 0, 0], {"old": [1, 0, 0, 1], "new": [1, 1, 0, 1]})
        >>> both.difference("accuracy").value
        0.25
    """
    from unconfuse.api.comparison import Comparison, model_columns

    options = given(locals())
    if isinstance(actual, Mapping) and predicted is None and scores is None:
        from unconfuse.api.unpaired import compare_results

        return compare_results(actual, options)
    if (predicted is None) == (scores is None):
        raise InputError(
            "Models are compared by predictions or by scores.",
            "Pass {'old': a, 'new': b} as the second argument, or as scores=.",
        )
    models = model_columns(scores if predicted is None else predicted)
    keys = {ACTUAL: actual} | group_keys(groups, data)
    if scores is None:
        NO_SCORES._replace(remedy="Pass scores=, or leave it out.").refuse(options)
        return build_result(Comparison, keys | models, {}, options)
    lower = [lower_is_positive] if isinstance(lower_is_positive, str) else lower_is_positive
    if isinstance(lower, Iterable):
        turned = tuple(model_key(name) for name in lower)
    else:
        turned = tuple(models) if lower else ()
    if absent := [name_of(name) for name in turned if name not in models]:
        raise InputError(f"lower_is_positive= names {listed(absent)}.", "Name the models.")
    return build_result(Comparison, keys, models, options, turned)


@overload
def sweep(
    actual: ColumnLike,
    score: str | Sequence[float],
    *,
    lower_is_positive: bool = False,
    thresholds: Thresholds = None,
    logits: bool | None = None,
    groups: Any = None,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Sweep": ...
@overload
def sweep(
    actual: ColumnLike,
    score: ColumnLike,
    *,
    lower_is_positive: bool = False,
    thresholds: Thresholds = None,
    logits: bool | None = None,
    groups: Any = None,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Sweep | ClassScores": ...
@takes_options()
def sweep(
    actual: ColumnLike,
    score: ColumnLike,
    *,
    lower_is_positive: bool = False,
    thresholds: Thresholds = None,
    logits: bool | None = None,
    groups: Any = None,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "Sweep | ClassScores":
    """Counts a score at every threshold, or a score for each class.

    Args:
        actual: The true labels.
        score: One score a row, which gives a `Sweep`. A rows-by-classes array or frame, or a list
            of names in `data`, gives `ClassScores`; with `positive`, that class's `Sweep`.
        lower_is_positive: Whether a lower score means positive.
        thresholds: Count on a fixed grid, so that memory does not grow with the rows: a list of
            thresholds, or how many to spread from 0 to 1.
        groups: A column, or several to cross, as for `by_group`.

    The other keywords are those of `confusion_matrix`.

    Example:
        >>> import unconfuse as uc
        >>> s = uc.sweep([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
        >>> s.roc_auc(), s.at(0.5).recall(), s.choose(min_recall=0.5).threshold
        (0.75, 0.5, 0.9)
    """
    from unconfuse.api.class_scores import has_class_scores, sweep_classes
    from unconfuse.api.sweeps import Sweep

    options = given(locals())
    keys = {ACTUAL: actual} | group_keys(groups, data)
    if not has_class_scores(actual, score, data):
        lower = (SCORE,) if lower_is_positive else ()
        return build_result(Sweep, keys, {SCORE: score}, options, lower)
    CLASS_SCORED.refuse(options)
    result: Sweep | ClassScores = sweep_classes(keys, score, options)
    return result


@takes_options(SETS)
def multilabel(
    actual: ColumnLike,
    predicted: ColumnLike,
    *,
    groups: Any = None,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    ignore: Labels = None,
    missing: Missing = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    label_separator: str | None = None,
    errors: PathLike | None = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "SetResult":
    """Counts rows that each have a set of labels.

    Args:
        actual: A set or list of true labels for each row, or a rows-by-labels matrix of 0 and 1.
        predicted: The predicted labels, in the same form. To compare models, a mapping from each
            model's name to its labels or, with `data`, a list of the columns' names.
        groups: A column, or several to cross, as for `by_group`.
        errors: Where `data` is a file, write its rows that are no exact match to this one.
        labels: The labels, in order. They name the columns of a matrix.
        ignore: Drop this label from every set.

    The other keywords are those of `confusion_matrix`.

    Returns:
        A `Multilabel`. With `groups` it is `MultilabelGroups`, and for several models a
        `MultilabelComparison`.

    Example:
        >>> import unconfuse as uc
        >>> tags = uc.multilabel([{"sea", "sky"}, {"sky"}], [{"sea"}, {"sky"}])
        >>> tags.exact_match(), tags.recall("sky")
        (0.5, 0.5)
    """
    options = given(locals())
    from unconfuse.api.comparison import model_columns
    from unconfuse.api.multilabel import count_multilabel

    is_list = data is not None and isinstance(predicted, list | tuple)
    are_names = is_list and set(map(type, predicted)) == {str}
    is_several = are_names or isinstance(predicted, Mapping)
    models = model_columns(predicted) if is_several else {PREDICTED: predicted}
    keys = {ACTUAL: actual, **models, **group_keys(options.get("groups"), data)}
    return (_sets_in_files if are_paths(data) else count_multilabel)(keys, options)


def _sets_in_files(keys: Mapping[str, Any], options: Mapping[str, Any]) -> "SetResult":
    from unconfuse.api.multilabel import SetResult

    if any(is_model(key) and key != model_key(name) for key, name in keys.items()):
        raise InputError(
            "In a file, each model is called by its column's name.",
            f"Pass the names as a list: {[name for key, name in keys.items() if is_model(key)]}.",
        )
    named = named_columns(keys, {}, options)
    result = read(named.pop("data"), **given(named))
    if not isinstance(result, SetResult):
        raise InputError(
            "These columns hold one value in a row, not a list of labels.",
            f"If the text holds several, part it with {option('label_separator', ';')}.",
        )
    return result


@takes_options()
def read(
    paths: PathLike | Iterable[PathLike],
    actual: str | None = None,
    predicted: Texts = None,
    *,
    score: Texts = None,
    threshold: float | Mapping[str, float] | None = None,
    thresholds: Thresholds = None,
    lower_is_positive: bool | Texts = False,
    class_scores: bool | Texts = False,
    logits: bool | None = None,
    groups: Texts = None,
    rows: RowsHold = None,
    label_separator: str | None = None,
    truth: PathLike | None = None,
    on: str | None = None,
    model: str | None = None,
    records: str | None = None,
    time: str | None = None,
    every: Literal["hour", "day", "week", "month"] | None = None,
    event: str | None = None,
    spans: bool = False,
    strict: bool = False,
    iou: float | None = None,
    errors: PathLike | None = None,
    errors_by: Literal["confusion", "confidence"] | None = None,
    labels: Order = None,
    names: Mapping[Any, str] | PathLike | None = None,
    relabel: Mapping[Any, Label] | PathLike | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    counts: str | None = None,
    weights: str | None = None,
    clusters: str | None = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    extract: bool = False,
    extract_pattern: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> "ConfusionMatrix | Groups | Sweep | Comparison | SetResult":
    """Reads predictions, tables of counts or saved results, as the command does.

    Args:
        paths: Files, globs or folders, which are pooled.
        actual: The name of the column of true labels. Columns that are not named are found.
        predicted: The name of the column of predicted labels, or several names to compare.
        score: The name of a score's column, or several names to compare.
        class_scores: True to find a score for each class, or their columns' names or prefix.
        names: A mapping from labels to names for display, or the path of a file of two columns.
        relabel: A mapping that replaces labels in both columns, or the path of such a file.

    Returns:
        A `ConfusionMatrix`. With `groups` it is `Groups`; for a score with no threshold, a `Sweep`;
        for several predictions or scores, a `Comparison`; and for sets of labels, a `Multilabel`.

    Example:
        >>> import unconfuse as uc
        >>> cm = uc.read("examples/breast_cancer.csv")
        >>> cm.n, cm.positive
        (569, 'malignant')
    """
    from unconfuse.api.loading import opened

    with opened(path_list(paths), read_options(given(locals()))) as found:
        if errors is not None:
            found.write_errors(errors)
        result: ConfusionMatrix | Groups | Sweep | Comparison | SetResult = found.result
        return result


@takes_options()
def boxes(
    truth: Any,
    detections: Any,
    iou: float = 0.5,
    threshold: float = 0.25,
    *,
    box_format: Literal["xyxy", "xywh", "cxcywh"] | None = None,
    groups: Any = None,
    clusters: Any = None,
    errors: PathLike | None = None,
    errors_by: Literal["confusion", "confidence"] | None = None,
    labels: Order = None,
    names: Mapping[Any, str] | PathLike | None = None,
    relabel: Mapping[Any, Label] | PathLike | None = None,
    ignore: Labels = None,
    background: Labels = None,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    encoding: str | None = None,
) -> "BoxMatrix | Groups | Comparison":
    """The confusion matrix of an object detector, with its boxes matched as COCO matches them.

    Args:
        truth: A COCO data set or its file's path, a folder of YOLO's text files, or a list with a
            dict for each image that holds "boxes", "labels" and perhaps "iscrowd".
        detections: The same for the detector, whose dicts also hold "scores". To compare
            detectors, pass a dict of them by name.
        iou: The least overlap at which two boxes match.
        threshold: The least score of a detection that the matrix counts. AP uses them all.
        box_format: How arrays write a box: "xyxy" for its corners, "xywh" for its left, top, width
            and height, or "cxcywh" for its centre, width and height. Arrays need it.
        groups: A value for each image, or the name of a field of COCO's images.
        clusters: The same for what several images share, such as a video.
        errors: A file to write each missed object and each false alarm to.

    Returns:
        A `BoxMatrix`. With `groups` it is `Groups`, and for several detectors a `Comparison`.

    Example:
        >>> import unconfuse as uc
        >>> truth = [{"boxes": [[0, 0, 10, 10], [20, 0, 30, 10]], "labels": ["cat", "dog"]}]
        >>> found = [{"boxes": [[0, 0, 10, 9]], "labels": ["cat"], "scores": [0.8]}]
        >>> result = uc.boxes(truth, found, box_format="xyxy")
        >>> result.metric("micro.recall"), result.metric("ap50")
        (0.5, 0.5)
    """
    options = given(locals())
    from unconfuse.align.boxes.reading import read_boxes

    options["truth"] = "truth"
    is_coco = isinstance(truth, str | os.PathLike | Mapping) or hasattr(truth, "dataset")
    columns = group_keys(options.pop("groups", None), truth if is_coco else None)
    if clusters is not None:
        columns[CLUSTER] = options.pop("clusters")
    detectors = {PREDICTED: detections}
    if isinstance(detections, Mapping) and not {"annotations", "boxes"} & set(detections):
        from unconfuse.api.comparison import model_columns

        detectors = model_columns(detections)
    each = {key: [own] for key, own in detectors.items()}
    reading = read_boxes(truth, each, read_options(options), box_format, columns)
    result: Any = result_of(reading.tally)
    if errors is not None:
        reading.write_errors(result._view, errors)
    found: BoxMatrix | Groups | Comparison = result
    return found
