"""Files of tags and spans, through the command."""

import csv
import gzip
import json

import pytest
from support import data_file, need

import unconfuse as uc

# The last entity of the first sentence would run on into the second.
WORDS = [["Ada", "King", "#", '"'], ["NA", "New York", "I"], ["O", "x"]]
ACTUAL = [["B-PER", "I-PER", "O", "B-LOC"], ["I-LOC", "B-ORG", "O"], ["O", "B-PER"]]
PREDICTED = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "B-LOC", "O"], ["B-PER", "I-PER"]]
CELLS = {
    ("PER", "PER"): 1,
    ("LOC", "LOC"): 1,
    ("LOC", None): 1,
    ("ORG", "LOC"): 1,
    ("PER", None): 1,
    (None, "PER"): 1,
}
OFFSETS = (
    [[(0, 2, "PER"), (3, 4, "LOC")], [(0, 1, "LOC"), (1, 2, "ORG")], [(1, 2, "PER")]],
    [[(0, 2, "PER"), (3, 4, "LOC")], [(1, 2, "LOC")], [(0, 2, "PER")]],
)


def conll(*columns, gap="\t"):
    sentences = zip(WORDS, *columns, strict=True)
    return "\n".join(
        "".join(gap.join(row) + "\n" for row in zip(*one, strict=True)) for one in sentences
    )


def lines(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def flat(sentences):
    return [item for one in sentences for item in one]


def cells(run):
    assert run.status == 0, run.err
    return {(one["actual"], one["predicted"]): one["count"] for one in run.json["cells"]}


@pytest.fixture
def judge(command, tmp_path, monkeypatch):
    """Runs `report --spans` on a file with this text, and on another of the truth."""
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, truth=None):
        (tmp_path / "run.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        if truth is not None:
            (tmp_path / "gold.txt").write_text(truth)
            flags = (*flags, "--truth", "gold.txt")
        return command("report", "run.txt", "--spans", "--format", "json", *flags)

    return run


BOTH = conll(ACTUAL, PREDICTED)
LAYOUTS = {
    "tabs": BOTH,
    "spaces": conll(ACTUAL, PREDICTED, gap="  "),
    "chunks too": conll([["B-NP"] * len(one) for one in WORDS], ACTUAL, PREDICTED),
    "windows": "\ufeff" + BOTH.replace("\n", "\r\n"),
    "old mac": BOTH.replace("\n", "\r"),
    "utf-16": BOTH.encode("utf-16"),
    "gzip": gzip.compress(BOTH.encode(), mtime=0),
    "untidy breaks": "\n" + BOTH.replace("\n\n", "\n \t\n\n").rstrip(),
    "documents": "-DOCSTART- O O\n\n" + BOTH.replace("\n\n", "\n\n-DOCSTART- -X- O O\n\n"),
    "comments": "# made by hand\n" + BOTH.replace("\n\n", "\n\n# text = so am I\n"),
    "a header": "token\tpred\tgold\n" + conll(PREDICTED, ACTUAL),
    "a blank token": BOTH.replace("King", " "),
    "lists": lines(tokens=WORDS, ner_tags=ACTUAL, predictions=PREDICTED),
    "spaced tags": lines(gold=list(map(" ".join, ACTUAL)), pred=list(map(" ".join, PREDICTED))),
    "offsets": lines(entities=OFFSETS[0], predicted=OFFSETS[1]),
    "named offsets": lines(
        gold=[[{"label": c, "start": a, "end": b} for a, b, c in one] for one in OFFSETS[0]],
        pred=OFFSETS[1],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(judge, layout):
    assert cells(judge(LAYOUTS[layout])) == CELLS


@pytest.mark.parametrize(
    ("name", "ids", "flags"),
    [
        ("sentence_id", [7, 7, 7, 7, 3, 3, 3, 5, 5], ()),
        ("Sentence #", ["s1", "", "", "", "s2", "", "", "s3", ""], ()),
        ("post", "aaaabbbcc", ("--cluster", "post")),
    ],
)
def test_a_row_for_each_token(judge, csv_file, name, ids, flags):
    file = csv_file(**{name: ids}, word=flat(WORDS), gold=flat(ACTUAL), bert=flat(PREDICTED))
    assert cells(judge(file.read_bytes(), *flags)) == CELLS


def test_sentences_still_end_within_a_document(judge, csv_file):
    ids = {"doc": "aaaaaaabb", "sentence": "111122211", "source": "nnnnnnnww"}
    file = csv_file(**ids, gold=flat(ACTUAL), pred=flat(PREDICTED))
    run = judge(file.read_bytes(), "--cluster", "doc", "--by", "source")
    assert cells(run) == CELLS
    assert [one["n"] for one in run.json["groups"]] == [4, 2]


@pytest.mark.parametrize("sides", [(ACTUAL, PREDICTED), OFFSETS])
def test_lists_that_pandas_wrote_as_text(judge, csv_file, sides):
    assert cells(judge(csv_file(y_true=sides[0], y_pred=sides[1]).read_bytes())) == CELLS


def test_parquet(judge, tmp_path):
    spans = [[[{"start": a, "end": b, "type": c} for a, b, c in one] for one in s] for s in OFFSETS]
    for actual, predicted in ((ACTUAL, PREDICTED), spans):
        need("polars").DataFrame({"gold": actual, "pred": predicted}).write_parquet("run.parquet")
        assert cells(judge((tmp_path / "run.parquet").read_bytes())) == CELLS


def test_the_truth_in_a_file_of_its_own(judge):
    assert cells(judge(conll(PREDICTED), truth=conll(ACTUAL))) == CELLS
    assert cells(judge(lines(tags=PREDICTED), truth=conll(ACTUAL))) == CELLS
    truth = lines(id="abc", tags=ACTUAL)
    assert cells(judge(lines(id="cba", tags=PREDICTED[::-1]), truth=truth)) == CELLS


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda sentences: json.dumps(sentences, indent=2),
        lambda sentences: "\n".join(map(json.dumps, sentences)),
        lambda sentences: "\n".join(map(" ".join, sentences)),
    ],
)
def test_bare_lists(judge, write):
    assert cells(judge(write(PREDICTED), truth=write(ACTUAL))) == CELLS


def test_tags_without_the_flag_point_to_it(command, csv_file, tmp_path):
    (tmp_path / "run.conll").write_text(BOTH)
    assert "Pass --spans" in command("report", tmp_path / "run.conll").prose
    run = command("report", csv_file(gold=flat(ACTUAL), pred=flat(PREDICTED)))
    assert (run.status, "pass --spans" in run.prose) == (0, True)


def test_a_row_for_each_span(judge):
    def table(documents):
        rows = [(name, *span) for name, spans in documents for span in spans]
        return "".join(",".join(map(str, row)) + "\n" for row in [("doc,start,end,label",), *rows])

    actual = [*zip("abc", OFFSETS[0], strict=True), ("d", [(0, 1, "ORG")])]
    predicted = [("e", [(0, 1, "ORG")]), *zip("abc", OFFSETS[1], strict=True)]
    run = judge(table(predicted), "--errors", "errors.csv", truth=table(actual))
    assert cells(run) == CELLS | {("ORG", None): 1, (None, "ORG"): 1}


def test_errors_name_the_line_and_the_words(judge):
    judge(BOTH, "--errors", "errors.csv")
    with open("errors.csv", newline="") as file:
        rows = {(row["source_row"], row["text"], row["error"]) for row in csv.DictReader(file)}
    assert rows == {
        ("6", "NA", "missed"),
        ("7", "New York", "wrong type"),
        ("10", "O x", "wrong boundary"),
        ("11", "x", "wrong boundary"),
    }


def test_files_are_pooled_or_compared(command, tmp_path):
    (tmp_path / "old.conll").write_text(BOTH)
    (tmp_path / "new.conll").write_text(conll(ACTUAL, ACTUAL))
    files = tmp_path / "old.conll", tmp_path / "new.conll"
    assert uc.read(tmp_path, spans=True).metric("micro.recall") == 7 / 10
    [pair] = command("compare", *files, "--spans", "--format", "json").json["pairs"]
    assert (pair["b"], pair["differences"]["micro.recall"]["value"]) == ("new", 1 - 2 / 5)
    files[1].write_text(conll(PREDICTED, PREDICTED))
    assert "differ in their actual spans" in command("compare", *files, "--spans").err


@pytest.mark.parametrize(
    ("text", "truth", "flags", "message"),
    [
        (BOTH.replace("I\tO\tO", "I\tO"), None, (), "Line 8 of run.txt has 2 fields"),
        (BOTH.replace("B-ORG", "ORG"), None, (), "'ORG' in column '2', in sentence 2 (line 6"),
        (conll(ACTUAL), None, (), "--truth"),
        (conll(PREDICTED).replace("I\tO\n", ""), conll(ACTUAL), (), "sentence 2 (line 6 of run"),
        (conll(PREDICTED).replace("\n\n", "\n", 1), conll(ACTUAL), (), "has 3 sentences"),
        (lines(id="ab", tags=ACTUAL[:2]), lines(id="abc", tags=ACTUAL), (), "with the id 'c'"),
        (lines(id="abb", tags=ACTUAL), lines(id="abc", tags=ACTUAL), (), "another sentence's"),
        (lines(text="acb", ents=OFFSETS[1]), lines(text="abc", ents=OFFSETS[0]), (), "same order"),
        (lines(gold=[["O"], ["B-X"]], pred=[["O"], []]), None, (), "in record 2 of run.txt"),
        ("gold,pred\nB-X,B-X\nI-X,O\n", None, (), "--cluster"),
        ("sentence,gold,pred\n1,B-X,O\n2,O,O\n1,I-X,O\n", None, (), "goes on in line 4"),
        ("gold,pred\ncat,dog\n", None, (), "holds tags such as B-PER"),
        (BOTH, None, ("--weight", "1"), "--weight does not apply to spans"),
        ("caf\xe9 O O\nx B-X O\n".encode("cp1252"), None, (), "--encoding"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_files(judge, text, truth, flags, message):
    run = judge(text, *flags, truth=truth)
    assert run.status == 2
    assert message in run.prose


def test_a_published_wnut_system(command):
    file = data_file("spans/wnut17_spinningbytes.conll")
    report = command("report", file, "--spans", "--format", "json").json
    assert report["averages"]["micro"]["f1"]["value"] == pytest.approx(0.407777, abs=1e-6)
    right, wrong_type, *_ = kinds = report["span_errors"]
    assert (right["actual_spans"], wrong_type["actual_spans"]) == (388, 127)
    assert sum(one["actual_spans"] for one in kinds) == 1079
    assert sum(one["predicted_spans"] for one in kinds) == 824
    strict = uc.read(file, spans=True, strict=True)
    assert strict.metric("micro.f1") == pytest.approx(0.413055, abs=1e-6)
    assert command("report", file, "--spans", "--require", "micro.f1>=0.41").status == 1


def test_the_seven_wnut_systems_are_ranked(command):
    file = data_file("spans/wnut17_systems.csv")
    report = command("compare", file, "--spans", "--format", "json").json
    first, second, *_, last = ranking = report["ranking"]
    assert (len(ranking), first["model"], second["model"]) == (7, "uh_ritual", "spinningbytes")
    assert last["model"] in first["better_than"]
    assert second["model"] not in first["better_than"]
    f1 = {one["name"]: one["averages"]["micro"]["f1"]["value"] for one in report["models"]}
    assert f1["uh_ritual"] == pytest.approx(0.418632, abs=1e-6)
