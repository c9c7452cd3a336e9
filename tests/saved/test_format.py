import hashlib
import json
import os
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction

import numpy as np
import pytest
from support import need

import unconfuse as uc
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Text
from unconfuse.tally.saved import is_saved, load_result, save_result
from unconfuse.tally.tally import Key, LeftOut, Measures, Origin, Source, Tally

INF = float("inf")
LABELS = [
    *(True, 0, -(2**63), 10**5000, 0.1, -INF, "1", "\ud800\0é", Text("01"), None, Decimal("1.10")),
    *(date(2026, 1, 2), datetime(2026, 1, 2, 3), datetime(2026, 1, 2, 3, tzinfo=UTC)),
    *(time(1, 2), timedelta(-3, 1, 1)),
]


def tally_of(labels, **parts):
    keys = dict.fromkeys(("actual", "predicted"), Key(labels, np.arange(len(labels))))
    return Tally(keys, Measures(np.ones(len(labels), np.int64)))._replace(**parts)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


@pytest.fixture
def saved(path):
    cm = uc.confusion_matrix(["a", "b", "b"], ["a", "a", "b"], weights=[1, 2, 3], positive="b")
    cm.save(path)
    return path


def again(tally, path, settings={}):  # noqa: B006
    save_result(path, "matrix", {"rows": tally}, settings)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    return load_result(path)


def test_labels_keep_their_types_and_order(path):
    tally = tally_of(LABELS)
    tally.keys["actual"] = tally.keys["actual"]._replace(order=tuple(LABELS[::-1]))
    key = again(tally, path).tallies["rows"].keys["actual"]
    assert (key.labels, key.order) == (LABELS, tuple(LABELS[::-1]))
    assert list(map(type, key.labels)) == list(map(type, LABELS))


def test_a_timestamp_is_a_datetime_unless_it_is_finer(path):
    stamp = need("pandas").Timestamp
    key = again(tally_of([stamp("2026-01-02")]), path).tallies["rows"].keys["actual"]
    assert key.labels == [datetime(2026, 1, 2)]
    with pytest.raises(uc.InputError, match="Timestamp"):
        again(tally_of([stamp("2026-01-02 00:00:00.000000001")]), path)


@pytest.mark.parametrize("label", [object(), Fraction(1, 3), IntEnum("Pet", "CAT").CAT])
def test_other_labels_are_refused_and_the_old_file_stays(saved, label):
    before = saved.read_bytes()
    with pytest.raises(uc.InputError, match=f"{type(label).__name__}, which a saved result"):
        again(tally_of([label]), saved)
    assert (saved.read_bytes(), os.listdir(saved.parent)) == (before, [saved.name])


def test_numbers_keep_every_bit(path):
    scores = np.array([0.1 + 0.2, -0.0, 5e-324, np.nan, INF, -INF])
    weights = np.random.default_rng(0).random((2, 6))
    measures = Measures(np.array([2**63 - 6, 1, 1, 1, 1, 1]), *weights)
    tally = tally_of(list(range(6)), measures=measures, scores={"score": scores})
    loaded = again(tally, path).tallies["rows"]
    for ours, given in zip(
        [*loaded.measures, loaded.scores["score"]], [*measures, scores], strict=True
    ):
        assert (ours.dtype, ours.tobytes()) == (given.dtype, given.tobytes())


def test_every_declaration_and_setting_is_kept(path):
    declared = Declared(
        *((2, 1), ((1, "one"),), (1,), (2,), (Text("-1"),), ("O",), "wrong", ((3, None),), ("?",)),
        *(True, True, True, ("score",), -INF, (("a", 0.5),), (0.0, 0.5), (1, 2)),
        alphabetical=True,
        unknown="wrong",
        logits=False,
        every="week",
        extract=True,
        extract_pattern="(a)",
        uncounted=True,
        strict=True,
    )
    assert all(value != default for value, default in zip(declared, Declared(), strict=True))
    settings = {"costs": {("a", 1): 0.5}, "most": INF, "volume": None, "pair": (1, "b")}
    loaded = again(tally_of([1], declared=declared, left_out=LeftOut(1, 2, 2**62)), path, settings)
    assert repr(loaded.tallies["rows"].declared) == repr(declared)
    assert (loaded.tallies["rows"].left_out, loaded.settings) == ((1, 2, 2**62, None), settings)


def test_folders_of_this_machine_are_left_out_and_inputs_are_safe(path, tmp_path):
    source = tmp_path / "rows.csv"
    source.write_text("a")
    files = (Source(str(source), 1, str(source)), Source("in/more.csv", 2))
    tally = tally_of([1], origin=Origin(files, (("actual", "y"),), (f"Read {source}.",)))
    assert again(tally, path).tallies["rows"].origin == Origin(
        (Source("rows.csv", 1), Source("in/more.csv", 2)), (("actual", "y"),), ("Read rows.csv.",)
    )
    with pytest.raises(uc.InputError, match="is an input"):
        again(tally, source)


def test_reformatting_is_no_edit(saved):
    before = uc.load(saved)
    saved.write_text(json.dumps(json.loads(saved.read_text()), indent=3, sort_keys=True))
    assert is_saved(saved)
    assert uc.load(saved) == before


def test_a_file_cut_anywhere_is_refused(saved):
    whole = saved.read_bytes().rstrip()
    for length in range(0, len(whole), 7):
        saved.write_bytes(whole[:length])
        with pytest.raises(uc.InputError, match="cut short" if length > 20 else "not a saved"):
            uc.load(saved)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"rows": [1,', '"rows": [2,', "edited"),
        ('"positive"', '"negative"', "edited"),
        ('"matrix"', '"sweep"', "edited"),
        ('"checksum"', '"note"', "edited"),
        ("3.0", "NaN", "edited"),
        ('"schema": 1', '"schema": "1"', "edited"),
        ('"schema": 1', '"schema": 2', "newer unconfuse"),
    ],
)
def test_an_edited_or_newer_file_is_refused(saved, old, new, words):
    assert old in saved.read_text()
    saved.write_text(saved.read_text().replace(old, new))
    assert is_saved(saved)
    with pytest.raises(uc.InputError, match=words):
        uc.load(saved)


def write_with_checksum(document, path):
    """As docs/saved-results.md tells other programs to."""
    content = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    checksum = "sha256:" + hashlib.sha256(text.encode()).hexdigest()
    path.write_text(json.dumps(document | {"checksum": checksum}))


@pytest.mark.parametrize(
    "change",
    [
        {"rows": [1, 1]},
        {"rows": [1, -1, 1]},
        {"rows": [1, 1.5, 1]},
        {"rows": [1, 2**63, 1]},
        {"rows": [2**62] * 3},
        {"weight": [1, "NaN", 1]},
        {"squares": None},
        {"keys": []},
        {"keys": [{"name": "actual", "labels": ["a"], "order": None, "codes": [0, 1, 0]}]},
        {"keys": [{"name": "actual", "labels": [1, True], "order": None, "codes": [0, 1, 0]}]},
        {"keys": [{"name": "actual", "labels": [{"eval": "1"}], "order": None, "codes": [0] * 3}]},
        {"keys": [{"name": "actual", "labels": ["a"], "order": None, "codes": [0] * 3}]},
        {"scores": [{"name": "score", "values": [1]}]},
        {"declared": {"colour": "red"}},
        {"declared": {"missing": "guess"}},
        {"declared": {"threshold": "high"}},
        {"left_out": {}},
        {"origin": 3},
        {"name": "other"},
    ],
)
def test_a_malformed_tally_is_refused_whatever_its_checksum(saved, change):
    document = json.loads(saved.read_text())
    write_with_checksum(document, saved)
    assert uc.load(saved).n == 3
    document["tallies"][0] |= change
    write_with_checksum(document, saved)
    with pytest.raises(uc.InputError, match="damaged"):
        uc.load(saved)


@pytest.mark.parametrize(
    "text", ["actual,predicted\n1,1\n", '{"kind": "cat", "schema": 1}\n' * 2, "[" * 10**5, ""]
)
def test_other_files_are_no_saved_results(path, text):
    path.write_text(text)
    assert not is_saved(path)
    with pytest.raises(uc.InputError, match="not a saved result"):
        uc.load(path)


def test_a_report_and_an_absent_file_are_told_apart(saved):
    uc.load(saved).report().save(saved.with_name("report.json"))
    with pytest.raises(uc.InputError, match="is a report"):
        uc.load(saved.with_name("report.json"))
    with pytest.raises(uc.InputError, match="Cannot read"):
        uc.load(saved.with_name("absent.json"))


def report(*files):
    command = [sys.executable, "-c", "from unconfuse.cli import main; exit(main())", "report"]
    return subprocess.run([*command, *files, "--format", "json"], capture_output=True, text=True)


def test_the_command_pools_what_can_be_added(tmp_path):
    monday, tuesday, other = (tmp_path / f"{name}.json" for name in ("mon", "tue", "other"))
    uc.confusion_matrix([1], [1]).save(monday)
    accumulator = uc.Accumulator()
    accumulator.update([1, 1, 1, 1], [1, 0, 0, 0])
    accumulator.save(tuesday)
    uc.confusion_matrix([1], [1], weights=[2]).save(other)
    assert json.loads(report(monday, tuesday).stdout)["overall"]["accuracy"]["value"] == 0.4
    refused = report(monday, other)
    assert (refused.returncode, "cannot be added" in refused.stderr) == (2, True)


def test_strings_keep_their_meaning_in_files_with_and_without_cleaning(path):
    def save_without_the_key(labels):
        save_result(path, "matrix", {"rows": tally_of(labels)})
        document = json.loads(path.read_text())
        del document["checksum"], document["tallies"][0]["clean_strings"]
        text = json.dumps(document, sort_keys=True, separators=(",", ":"))
        checksum = "sha256:" + hashlib.sha256(text.encode()).hexdigest()
        path.write_text(json.dumps(document | {"checksum": checksum}))

    for labels in (["cat", "Cat"], ["NA", "EU"], ["", " a", "a"]):
        save_without_the_key(labels)
        assert sorted(uc.load(path).labels) == sorted(labels)
    cleaned = uc.confusion_matrix(["cat", "dog"], ["Cat", "dog "])
    cleaned.save(path)
    assert uc.load(path).accuracy() == 1
