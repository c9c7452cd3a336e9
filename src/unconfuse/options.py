"""Every option of the library and the command, declared once.

A row of `OPTIONS` gives an option's keyword, flag and help, the check of its value, how it merges
between saved results, and what it needs of the input. A `Scope` says what a command or a source of
rows lacks, and so refuses the options that it would otherwise ignore.

    checked({"level": 0.9, "metrics": "recall,mcc"})  # {"level": 0.9, "metrics": ("recall", "mcc")}
    SETS.refuse({"positive": "cat"})  # InputError: positive does not apply to sets of labels.

`--help` is made from this module, so it imports nothing that is slow to load.
"""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from unconfuse.errors import InputError, option, option_name
from unconfuse.option_kinds import (
    COLUMN,
    COLUMN_LIST,
    COLUMNS,
    COST,
    COSTS,
    COUNT,
    CUT,
    GROUP,
    LABELS,
    METRIC,
    METRICS,
    NAME,
    NEW_LABELS,
    NEW_NAMES,
    NUMBER,
    ORDER,
    PART_OF,
    PATH,
    RANK,
    RANKS,
    RULES,
    SHARE,
    SWITCH,
    TEXT,
    TEXTS,
    VOLUME,
    YES_OR_NO,
    Kind,
    one_of,
)

#: The steps of a run, in order. `--help` lists the flags under them, and `python` has no flags.
Stage = Literal[
    "python",
    "plan",
    "goal",
    "read",
    "slices",
    "four_counts",
    "clean",
    "shape",
    "price",
    "judge",
    "show",
    "write",
]
READING: tuple[Stage, ...] = ("read", "clean", "shape")
REPORTING: tuple[Stage, ...] = ("price", "judge", "show")

#: What an option needs of the input. `any_file` may be a map or costs beside the input, and
#: `decisions` are predictions that are given and not still to be chosen.
Need = Literal[
    "file", "any_file", "rows", "one_label", "decisions", "scores", "one_score", "class_scores"
]

#: How two results that are added must agree. `same`: both say the same. `either`: one may leave it
#: unsaid, since taking the other's word changes no count. `order`: one list holds the other in
#: order. `pairs`: two mappings join, and agree where they overlap.
Merge = Literal["same", "either", "order", "pairs"]

#: What a new value does to a saved result. `replace` and `extend` change the saved value, `once`
#: needs there to be none, and `fixed` must equal it. `display` replaces it and changes no count.
Reopen = Literal["replace", "extend", "once", "fixed", "display"]


class Option(NamedTuple):
    """One option, as a keyword and as a flag."""

    keyword: str
    stage: Stage
    kind: Kind
    #: Whole sentences that suit both `--help` and a docstring.
    help: str
    #: The flag's spellings, if it is not the keyword with hyphens.
    flags: tuple[str, ...] = ()
    default: Any = None
    needs: tuple[Need, ...] = ()
    #: Other options that must be given with this one, or that must not.
    requires: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    #: An option that has a `merge` is saved with the tally, as a field of `Declared`.
    merge: Merge | None = None
    reopen: Reopen = "replace"
    #: Whether it names a column that is counted as a detail: one more key, which makes no groups.
    is_detail: bool = False
    #: What other libraries call it, for "did you mean".
    elsewhere: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        """The long flag, such as `--min-recall`."""
        return self.flags[-1] if self.flags else "--" + self.keyword.replace("_", "-")


# fmt: off
_ROWS = (
    Option("data", "python", NAME, "A frame, a lazy frame or a path. The columns are then names.",
           elsewhere=("df", "frame")),

    Option("recall", "plan", SHARE, "The recall, or sensitivity, that you expect.",
           elsewhere=("sensitivity",)),
    Option("specificity", "plan", SHARE, "The specificity that you expect."),
    Option("width", "plan", SHARE, "The widest interval that will do, from end to end.",
           conflicts=("at_least", "n")),
    Option("at_least", "plan", SHARE, "Show that the rate lies above this."),
    Option("power", "plan", SHARE, "The chance of showing that, if it is not 0.8.",
           requires=("at_least",), conflicts=("n",)),
    Option("n", "plan", RANK, "The cases that you have; with a prevalence, the people."),

    Option("min_recall", "goal", NUMBER, "Find at least this share of the positives."),
    Option("min_specificity", "goal", NUMBER, "Clear at least this share of the negatives."),
    Option("max_fpr", "goal", NUMBER, "Flag at most this share of the negatives."),
    Option("min_precision", "goal", NUMBER, "At least this share of alarms is real."),
    Option("min_npv", "goal", NUMBER, "At least this share of the cleared rows is negative."),
    Option("max_false_alarms", "goal", Kind("N[/day]"),
           "At most this many false alarms in the volume, or as in 100/day with times."),
    Option("maximize", "goal", METRIC, "Make this metric as good as it gets."),
    Option("assure", "goal", NUMBER, "Keep the limit on new data with this confidence."),
    Option("grey_zone", "goal", SWITCH, "Choose one threshold to rule out, and one to rule in.",
           default=False),

    Option("actual", "read", COLUMN, "The true labels. Found by name if not given.",
           needs=("rows",), elsewhere=("y_true", "target", "references")),
    Option("predicted", "read", COLUMNS, "The predicted labels.",
           needs=("rows", "decisions"), elsewhere=("y_pred", "preds", "predictions")),
    Option("score", "read", COLUMNS, "A score, where higher means positive.",
           needs=("rows", "one_label"), elsewhere=("y_score", "y_prob", "y_proba")),
    Option("threshold", "read", CUT, "Cut the score: at or above is positive.",
           needs=("rows", "one_label", "decisions", "scores", "one_score"), merge="same",
           conflicts=("predicted",), elsewhere=("cutoff",)),
    Option("lower_is_positive", "read", COLUMNS, "A score where lower means positive.",
           default=False, needs=("rows", "one_label", "scores", "one_score")),
    Option("class_scores", "read", COLUMN_LIST,
           "A score for each class: found, or by names or a prefix.",
           default=False, needs=("rows", "one_label", "decisions")),
    Option("logits", "read", YES_OR_NO, "Whether the scores for each class need a softmax.",
           needs=("rows", "one_label", "decisions", "class_scores"), merge="either",
           elsewhere=("from_logits",)),
    Option("thresholds", "read", COUNT, "Count scores at this many thresholds from 0 to 1.",
           flags=("--grid",), needs=("rows", "one_label", "scores", "one_score"),
           merge="same", reopen="fixed"),
    Option("counts", "read", COLUMN,
           "How many rows each row stands for; '' for none, or to say that a square holds counts.",
           flags=("--count",), needs=("rows",)),
    Option("weights", "read", COLUMN, "Sampling weights, which do not add to the sample size.",
           flags=("--weight",), needs=("rows",), elsewhere=("sample_weight", "case_weights")),
    Option("clusters", "read", COLUMN, "The patient or host that several rows share.",
           flags=("--cluster",), needs=("rows",)),
    Option("groups", "read", COLUMNS, "Report each group. Several columns cross.",
           flags=("--by",), needs=("rows",), elsewhere=("sensitive_features",)),
    Option("time", "read", COLUMN, "When each row happened. It reports each period, and changes.",
           needs=("rows", "one_label"), is_detail=True),
    Option("every", "read", one_of("hour", "day", "week", "month"), "The length of a period.",
           needs=("rows", "one_label"), merge="either", reopen="display"),
    Option("event", "read", COLUMN, "The attack or incident that several rows belong to.",
           needs=("rows", "one_label"), is_detail=True),
    Option("truth", "read", Kind("FILE", "path"), "A separate file or folder of actual labels.",
           needs=("file", "rows")),
    Option("on", "read", COLUMN, "The id that pairs the rows of different files.",
           needs=("file", "rows")),
    Option("model", "read", COLUMN, "The column that names each row's model, in a long file.",
           needs=("file", "rows")),
    Option("spans", "read", SWITCH, "The labels are tags such as B-PER: judge whole entities.",
           default=False, needs=("rows", "one_label")),
    Option("strict", "read", SWITCH, "Count no entity whose tags are ill-formed.",
           default=False, needs=("rows", "one_label"), requires=("spans",),
           merge="same", reopen="fixed"),
    Option("iou", "read", NUMBER, "The overlap at which two boxes match, if it is not 0.5.",
           needs=("rows", "one_label"), requires=("truth",)),
    Option("box_format", "python", one_of("xyxy", "xywh", "cxcywh"), "How each box is written."),
    Option("records", "read", NAME, "The key under which a JSON file holds its records.",
           needs=("file",)),
    Option("rows", "read", one_of("actual", "predicted"), "What lies on a table's rows.",
           needs=("one_label",)),
    Option("label_separator", "read", TEXT, "Cells hold several labels, parted by this.",
           needs=("rows", "decisions"), elsewhere=("sep", "separator")),
    Option("sheet", "read", NAME, "A workbook's sheet.",
           needs=("file",), elsewhere=("sheet_name",)),
    Option("encoding", "read", NAME, "A file's encoding, such as cp1252, if it is not UTF-8.",
           needs=("any_file",)),

    Option("features", "slices", Kind("A,B,...", "column_list", repeats=True),
           "The columns to search, if not all that could be features."),
    Option("metric", "slices", METRIC, "The rate that a slice is worse in, if not the error rate."),
    Option("depth", "slices", RANK, "The most conditions in one slice.", default=3),
    Option("min_share", "slices", SHARE, "The smallest slice, as a share of the rows.",
           default=0.005),

    Option("tp", "four_counts", COUNT, "True positives."),
    Option("fn", "four_counts", COUNT, "False negatives: misses, Type II errors."),
    Option("fp", "four_counts", COUNT, "False positives: false alarms, Type I errors."),
    Option("tn", "four_counts", COUNT, "True negatives, if they were counted."),

    Option("na", "clean", TEXTS, "This text means missing.",
           merge="same", reopen="extend", elsewhere=("na_values", "null_values")),
    Option("no_na", "clean", SWITCH, "NA, null and the like are labels.",
           default=False, merge="same"),
    Option("merge_lookalikes", "clean", SWITCH, "Cat and cat are one class.",
           default=False, conflicts=("exact_labels",), merge="either"),
    Option("exact_labels", "clean", SWITCH, "Cat and cat are two classes.",
           default=False, merge="same"),
    Option("extract", "clean", SWITCH, "Take the one class that each free-text answer names.",
           default=False, needs=("rows", "one_label", "decisions"), merge="same"),
    Option("extract_pattern", "clean", Kind("REGEX"),
           "Take this regular expression's first group as each answer.",
           needs=("rows", "one_label", "decisions"), merge="same"),
    Option("missing", "clean", one_of("drop", "wrong"),
           "Leave out the rows with no prediction, or count them as errors.", merge="either"),
    Option("unknown", "clean", one_of("wrong", "keep"),
           "Count a prediction that is no class as no answer, or keep it as a class.",
           needs=("one_label",), merge="either"),

    Option("relabel", "shape", NEW_LABELS, "Replace labels in both columns.",
           flags=("--map",), merge="same", reopen="once", elsewhere=("mapping",)),
    Option("ignore", "shape", LABELS, "Leave out the rows with this actual label.",
           merge="same", reopen="extend", elsewhere=("ignore_index",)),
    Option("labels", "shape", ORDER, "The classes, in order.",
           merge="order", reopen="display", elsewhere=("classes", "num_classes")),
    Option("positive", "shape", LABELS, "The positive class; all others are negative.",
           needs=("one_label",), merge="either", elsewhere=("pos_label",)),
    Option("negative", "shape", LABELS, "The negative class; all others are positive.",
           needs=("one_label",), merge="either", elsewhere=("neg_label",)),
    Option("background", "shape", LABELS, "Keep this class out of averages.",
           needs=("one_label",), merge="same", reopen="extend"),
    Option("names", "shape", NEW_NAMES, "Names to show for the labels.",
           merge="pairs", reopen="display",
           elsewhere=("target_names", "display_labels", "class_names")),

    Option("prevalence", "price", SHARE, "The real share of positives.", needs=("one_label",)),
    Option("volume", "price", VOLUME, "Real cases, such as 1000000 or '1M connections'.",
           needs=("one_label",), requires=("prevalence",)),
    Option("cost_fn", "price", COST, "The cost of a miss.",
           needs=("one_label",), requires=("cost_fp",), conflicts=("costs",)),
    Option("cost_fp", "price", COST, "The cost of a false alarm.",
           needs=("one_label",), requires=("cost_fn",), conflicts=("costs",)),
    Option("costs", "price", COSTS, "The cost of each pair of an actual and a predicted class.",
           needs=("one_label",)),
    Option("flagged", "judge", PART_OF,
           "Find the true rate among N unlabelled cases, of which the model flagged K.",
           needs=("one_label",)),
    Option("top_k", "judge", RANKS, "Top-N accuracy, from a score for each class.",
           default=(), needs=("rows", "one_label", "decisions", "class_scores"), elsewhere=("k",)),
    Option("reference", "judge", GROUP, "Measure gaps against this group.",
           needs=("rows",)),
    Option("level", "judge", SHARE, "The confidence level of the intervals.",
           default=0.95, elsewhere=("confidence", "confidence_level", "conf_level", "alpha")),
    Option("method", "judge", one_of("wilson", "exact", "classic"), "The method of the intervals.",
           flags=("--interval",)),
    Option("require", "judge", RULES, "A rule that must hold, such as 'recall>=0.9'.", default=()),

    Option("metrics", "show", METRICS, "Names with commas; or diagnostic, agreement or all.",
           default=()),
    Option("normalize", "show", one_of("actual", "predicted", "all"), "Show shares in the grid.",
           needs=("one_label",)),
    Option("layout", "show", one_of("actual-rows", "predicted-rows"), "Turn the grid.",
           default="actual-rows", needs=("one_label",)),
    Option("methods", "show", SWITCH, "Add a paragraph on the methods used, with citations.",
           default=False),
    Option("top", "show", RANK, "How many classes, confusions and groups to list.", default=10),

    Option("format", "write", one_of("text", "json", "csv", "markdown", "latex", "html"),
           "The report's format, if it is not text."),
    Option("output", "write", PATH, "Write here, as the ending says: also .docx, or a picture.",
           flags=("-o", "--output")),
    Option("plot", "write", Kind("KIND"), "The picture for -o, such as matrix, roc or classes."),
    Option("dpi", "write", RANK, "A picture's dots an inch, if not 200."),
    Option("save", "write", PATH, "Save the tally, to load or pool later."),
    Option("errors", "write", PATH, "Write the misclassified rows to this file.",
           needs=("rows",)),
    Option("errors_by", "write", one_of("confusion", "confidence"),
           "Which misclassified rows come first: the commonest confusion, or the surest error.",
           needs=("rows", "one_label"), requires=("errors",)),
)
# fmt: on

OPTIONS = {row.keyword: row for row in _ROWS}
FLAGS = {row.keyword: row.flag for row in _ROWS}
_DEFAULTS = {row.keyword: row.default for row in _ROWS}


@cache
def _refused(lacks: tuple[Need, ...], only: tuple[str, ...] | None) -> frozenset[str]:
    return frozenset(
        row.keyword
        for row in _ROWS
        if not set(lacks).isdisjoint(row.needs)
        or (only is not None and row.stage in ("read", "clean") and row.keyword not in only)
    )


class Scope(NamedTuple):
    """A command, a source of rows or a kind of result, and what it cannot offer an option."""

    #: It ends the sentence "This option does not apply to ...".
    name: str
    lacks: tuple[Need, ...] = ()
    #: A keyword in braces becomes that option as the user types it.
    remedy: str = "Leave it out."
    #: A better remedy for some keywords.
    remedies: Mapping[str, str] = {}
    #: For an input that is unlike rows: the only options of reading and cleaning that it takes.
    only: tuple[str, ...] | None = None

    def takes(self, keyword: str) -> bool:
        """Whether an option applies here."""
        return keyword not in _refused(self.lacks, self.only)

    def refuse(self, options: Mapping[str, Any]) -> None:
        """Raises `InputError` for the first option that is given and does not apply."""
        refused = _refused(self.lacks, self.only)
        for keyword, value in options.items():
            if keyword in refused and _is_given(keyword, value):
                name = option(keyword, False) if value is False else option_name(keyword)
                remedy = self.remedies.get(keyword, self.remedy).format_map(
                    {one: option(one) for one in OPTIONS}
                )
                raise InputError(f"{name} does not apply to {self.name}.", remedy)


IN_MEMORY = Scope("columns that are not in a file", ("file", "any_file"))
FOUR_COUNTS = Scope("four counts", ("file", "rows"), "Leave it out, or read the predictions.")
COUNT_TABLE = Scope("a table of counts", ("rows",), "Leave it out, or read the predictions.")
CHOOSING = Scope(
    "`unconfuse threshold`, which chooses where to cut one score",
    ("decisions",),
    "Name the score with {score}, or use `unconfuse report`.",
)
SETS = Scope(
    "sets of labels",
    ("one_label",),
    remedies={"background": "Leave it out; ignore drops a label from every set."},
)
CLASS_SCORED = Scope("a score for each class", ("one_score",), "Leave it out, or pass one score.")
NO_SCORES = Scope("a result with no scores", ("scores",), "Name one with {score}, or leave it out.")
NO_CLASS_SCORES = Scope(
    "a result without a score for each class",
    ("class_scores",),
    "Name those scores or leave it out; a single score is judged as it is.",
)
_SPELLING = ("encoding", "merge_lookalikes", "exact_labels")
MASKS = Scope("masks", only=("truth", "missing", "unknown", "encoding"))
BOXES = Scope("boxes", only=("truth", "iou", "threshold", "groups", "clusters", *_SPELLING))
SPANS = Scope(
    "spans",
    only=(
        *("spans", "strict", "actual", "predicted", "truth", "on", "clusters", "groups"),
        *("sheet", "records", *_SPELLING),
    ),
)


def _is_given(keyword: str, value: Any) -> bool:
    """An empty list asks for nothing, and nor does an empty name, as in `--count ''`."""
    unsaid: tuple[Any, ...] = None, "", (), [], _DEFAULTS[keyword]
    return not any(type(value) is type(one) and value == one for one in unsaid)


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options among a function's `locals()` that its caller set."""
    return {
        keyword: value
        for keyword, value in arguments.items()
        if value is not None and value is not _DEFAULTS.get(keyword, value)
    }


def of_stages(options: Mapping[str, Any], *stages: Stage) -> dict[str, Any]:
    """Those of some options that belong to these stages."""
    return {key: value for key, value in options.items() if OPTIONS[key].stage in stages}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options with each value checked and in one form. None means that one is not given."""
    parsed = {}
    for keyword, value in options.items():
        if keyword not in OPTIONS:
            raise unexpected(keyword, OPTIONS)
        if value is not None:
            parsed[keyword] = OPTIONS[keyword].kind.parse(keyword, value)
    for keyword, value in parsed.items():
        row = OPTIONS[keyword]
        for other in row.conflicts:
            if other in parsed and _is_given(keyword, value) and _is_given(other, parsed[other]):
                raise InputError(
                    f"{option(keyword)} and {option(other)} conflict.", "Pass one of them."
                )
        for other in row.requires:
            if other not in parsed:
                meaning = OPTIONS[other].help
                raise InputError(
                    f"{option(keyword)} needs {option(other)}.",
                    f"Pass it too: {meaning[0].lower()}{meaning[1:]}",
                )
    return parsed


_REPORT_DEFAULTS = of_stages(_DEFAULTS, *REPORTING)


def report_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Every keyword of a report, checked, with its default where it is not given."""
    for keyword in options:
        if keyword not in _REPORT_DEFAULTS:
            raise unexpected(keyword, _REPORT_DEFAULTS)
    return _REPORT_DEFAULTS | checked(options)


def unexpected(keyword: str, known: Collection[str], function: str = "") -> TypeError:
    """The error for a keyword that is not `known`, with the one that was probably meant."""
    from difflib import get_close_matches

    spellings = {name: name for name in known}
    for row in _ROWS:
        if row.keyword in known:
            others = (row.flag[2:].replace("-", "_"), *row.elsewhere)
            spellings = dict.fromkeys(others, row.keyword) | spellings
    close = get_close_matches(keyword, spellings, 1, 0.75)
    start = f"{function}() got an " if function else ""
    hint = f"; did you mean `{spellings[close[0]]}`?" if close else ""
    if keyword in _REPORT_DEFAULTS and spellings.get(keyword) is None:
        hint = "; pass it to the result's `report`"
    return TypeError(f"{start}unexpected keyword argument {keyword!r}{hint}")
