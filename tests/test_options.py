"""The public signatures, the flags and the help all agree with the table of options."""

import doctest
import inspect
import shutil
import subprocess
import sys
import typing

import numpy as np
import pytest
from support import ROOT

import unconfuse as uc
from unconfuse.cli.commands import unconfuse
from unconfuse.options import CHOOSING, COUNT_TABLE, IN_MEMORY, OPTIONS, READING, REPORTING, SETS
from unconfuse.tally.declared import KEYWORDS, Declared

cm = uc.confusion_matrix
Matrix = uc.ConfusionMatrix


def of(*stages):
    return {keyword for keyword, row in OPTIONS.items() if row.stage in stages}


OF_LABELS = of("clean", "shape")
OF_COLUMNS = OF_LABELS | {"data", "actual", "counts", "weights", "clusters", "sheet", "encoding"}
OF_SCORES = {"lower_is_positive", "thresholds", "groups"}
SIGNATURES = {
    uc.confusion_matrix: OF_COLUMNS | {"predicted"},
    uc.by_group: OF_COLUMNS | {"predicted", "groups"},
    uc.compare: OF_COLUMNS | OF_SCORES | {"predicted", "scores", "threshold"},
    uc.sweep: OF_COLUMNS | OF_SCORES | {"score", "logits"},
    uc.multilabel: set(filter(SETS.takes, OF_COLUMNS))
    | {"predicted", "label_separator", "groups", "errors"},
    uc.read: of(*READING) | {"paths", "errors", "errors_by"},
    Matrix.from_counts: of("four_counts", "shape") | {"missing", "unknown"},
    Matrix.from_table: set(filter(COUNT_TABLE.takes, OF_LABELS)) | {"table", "rows", "counts"},
    Matrix.report: of(*REPORTING) | {"self"},
    Matrix.plot: of(*REPORTING) | {"self", "kind", "ax"},
    uc.Sweep.choose: of("goal", "price") | {"self"},
    uc.Accumulator.__init__: OF_LABELS
    | (OF_SCORES - {"groups"})
    | {"self", "scores", "logits", "multilabel"},
}


def public_members():
    for name in uc.__all__:
        thing = getattr(uc, name)
        yield name, thing
        for owner in getattr(thing, "__mro__", ()):
            if owner.__module__.startswith("unconfuse."):
                for member, value in vars(owner).items():
                    is_code = isinstance(value, property | staticmethod) or callable(value)
                    if is_code and not member.startswith("_"):
                        yield f"{owner.__name__}.{member}", getattr(owner, member)


MEMBERS = dict(public_members())


@pytest.mark.parametrize("function", SIGNATURES, ids=lambda function: function.__qualname__)
def test_a_signature_writes_out_the_options_of_its_stages(function):
    signature = inspect.signature(function)
    assert set(signature.parameters) == SIGNATURES[function]
    assert signature.return_annotation not in (signature.empty, typing.Any)
    for name, parameter in signature.parameters.items():
        if name != "self":
            assert parameter.annotation is not parameter.empty, name
        if name in OPTIONS and parameter.default is not parameter.empty:
            assert (parameter.default or None) == (OPTIONS[name].default or None), name
        if name in OPTIONS:
            assert f"    {name}:" in function.__doc__


def test_the_overloads_of_sweep_take_what_it_takes():
    def without_score(function):
        return [
            one for one in inspect.signature(function).parameters.values() if one.name != "score"
        ]

    overloads = typing.get_overloads(uc.sweep)
    assert list(map(without_score, overloads)) == [without_score(uc.sweep)] * 2


def test_a_keyword_s_type_lists_the_words_that_it_takes():
    for function in SIGNATURES:
        for name, parameter in inspect.signature(function).parameters.items():
            for word in OPTIONS[name].kind.choices if name in OPTIONS else ():
                assert repr(word) in str(parameter.annotation), (name, word)


def test_the_table_names_only_what_exists():
    assert set(KEYWORDS) <= set(Declared._fields)
    assert {name for row in OPTIONS.values() for name in row.requires + row.conflicts} <= set(
        OPTIONS
    )
    flags = {one.name for command in unconfuse.commands.values() for one in command.params}
    assert set(OPTIONS) - flags == of("python")


def test_every_public_member_has_a_docstring():
    lacking = [name for name, member in MEMBERS.items() if not member.__doc__]
    assert lacking == []


@pytest.mark.parametrize(
    "name", [name for name, one in MEMBERS.items() if ">>>" in str(one.__doc__)]
)
def test_a_docstring_s_example_runs(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(MEMBERS[name].__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert (failed, attempted > 0) == (0, True)


def test_every_public_function_has_an_example():
    functions = {name: one for name, one in MEMBERS.items() if "." not in name and name.islower()}
    assert [name for name, one in functions.items() if ">>>" not in one.__doc__] == []


@pytest.mark.parametrize(
    ("keyword", "hint"),
    [
        ("sample_weight", "did you mean `weights`"),
        ("sample_weights", "did you mean `weights`"),
        ("pos_label", "did you mean `positive`"),
        ("target_names", "did you mean `names`"),
        ("ignore_index", "did you mean `ignore`"),
        ("y_true", "did you mean `actual`"),
        ("lables", "did you mean `labels`"),
        ("cluster", "did you mean `clusters`"),
        ("normalize", "pass it to the result's `report`"),
        ("zebra", "argument 'zebra'$"),
    ],
)
def test_a_near_miss_names_the_keyword(keyword, hint):
    with pytest.raises(TypeError, match=rf"^confusion_matrix\(\) got .*{hint}"):
        cm([0, 1], [0, 1], **{keyword: 1})


def test_false_and_zero_are_labels_and_not_defaults():
    actual, predicted = [False, False, True], [False, True, True]
    assert cm(actual, predicted, positive=False).recall() == 0.5
    assert cm([0, 0, 1], [0, 1, 1], ignore=0).n == 1


def test_no_logits_is_said_through_adding_and_saving(tmp_path):
    actual, scores = [0, 1, 2], np.eye(3) * 5 - 1
    unsaid, raw, logits = (uc.sweep(actual, scores, logits=one) for one in (None, False, True))
    (unsaid + raw).save(tmp_path / "raw.json")
    assert uc.load(tmp_path / "raw.json").roc_auc() == 1
    with pytest.raises(uc.InputError, match="differ in logits"):
        uc.load(tmp_path / "raw.json") + logits
    with pytest.raises(uc.InputError, match="True or False"):
        uc.sweep(actual, scores, logits="false")


def test_what_needs_a_file_is_refused_in_memory():
    refused = {keyword for keyword in OPTIONS if not IN_MEMORY.takes(keyword)}
    assert refused == {"sheet", "encoding", "records", "truth", "on", "model"}
    for function in (cm, uc.multilabel):
        with pytest.raises(uc.InputError, match="sheet does not apply"):
            function([[0, 1]], [[0, 1]], sheet="first")


SOURCES = {
    "labels": "report rows.csv --predicted old",
    "score": "report rows.csv --score s",
    "cut": "report rows.csv --score s --threshold 0.5",
    "sets": "report sets.csv --label-separator ;",
    "table": "report table.csv",
    "four counts": "report --tp 30 --fn 4 --fp 7 --tn 50",
    "saved": "report saved.json",
    "saved sets": "report saved_sets.json",
    "threshold": "threshold rows.csv --score s --min-recall 0.8",
    "compare": "compare rows.csv --predicted old --predicted new",
}
CHANGING = (
    *("--predicted new", "--threshold 0.3", "--lower-is-positive w", "--class-scores", "--logits"),
    *("--grid 5", "--count k", "--weight w", "--cluster host", "--by site", "--na 0", "--ignore 0"),
    *("--positive 0", "--prevalence 0.1", "--cost-fn 5 --cost-fp 1", "--top-k 2", "--reference x"),
    *("--level 0.5", "--require kappa>0.99"),
)


@pytest.mark.parametrize("source", SOURCES)
def test_a_flag_changes_the_report_or_is_refused(source, command, csv_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    actual = random.integers(0, 2, 60)
    s, t = (actual * 0.3 + random.random((2, 60)) * 0.7).round(3)
    others = {"site": ["x", "y"] * 30, "w": t + 0.1, "k": [1, 2, 3] * 20, "host": [*range(20)] * 3}
    csv_file(actual=actual, old=(s > 0.5) * 1, new=(t > 0.5) * 1, s=s, **others)
    tags = random.choice(["0", "1", "0;1"], (2, 60))
    csv_file("sets.csv", actual=tags[0], predicted=tags[1], **others)
    (tmp_path / "table.csv").write_text("actual,0,1\n0,50,7\n1,4,30\n")
    uc.read("rows.csv", predicted="old").save("saved.json")
    uc.read("sets.csv", label_separator=";").save("saved_sets.json")

    arguments = [*SOURCES[source].split(), "--format", "json"]
    plain = command(*arguments)
    assert plain.status == 0, plain.err
    flags = [flag for flag in CHANGING if flag not in SOURCES[source]]
    assert [flag for flag in flags if command(*arguments, *flag.split())[:2] == plain[:2]] == []


def test_a_flag_that_a_command_refuses_is_not_in_its_help(command):
    shown = command("threshold", "--help").out
    refused = [row.flag for row in OPTIONS.values() if not CHOOSING.takes(row.keyword)]
    assert "--predicted" in refused
    assert [flag for flag in refused if f"  {flag} " in shown] == []
    assert "--predicted does not apply" in command("threshold", "x.csv", "--predicted", "p").err


def test_help_loads_no_numpy():
    script = (
        "import sys; from unconfuse.cli import main; "
        "main(['report', '--help']); sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
