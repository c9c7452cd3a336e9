"""The layouts in which models' outputs are really saved: JSON objects, arrays, logs and lists."""

import gzip
import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from support import data_file

import unconfuse as uc

ACTUAL, PREDICTED = ["cat", "dog", "dog", "cat", "dog"], ["cat", "dog", "cat", "cat", "dog"]
CELLS = {("cat", "cat"): 2, ("dog", "cat"): 1, ("dog", "dog"): 2}
FRAME = pd.DataFrame({"y_true": ACTUAL, "y_pred": PREDICTED})
RECORDS = FRAME.to_dict("records")


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def as_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("name", "flags", "right", "n"),
    [
        ("predictions.npz", "", 4, 5),
        ("json_object_of_arrays.json", "", 4, 5),
        ("json_pandas_default.json", "", 4, 5),
        ("json_wrapped_records.json", "", 2, 3),
        ("json_records_by_id.json", "", 2, 3),
        ("json_eval_log.json", "--actual target --predicted scores.match.answer", 3, 4),
        ("predictions.arff", "", 3, 4),
        ("json_matrix_with_labels.json", "--rows actual", 33, 40),
        ("matrix.npy", "--rows actual", 33, 40),
        ("numpy_print.txt", "--rows actual", 33, 40),
        ("numpy_print_titled.txt", "--rows actual", 40, 50),
        ("weka_output.txt", "", 33, 40),
        ("openai.jsonl", "--predicted response.body.choices[0].message.content", 11, 20),
        ("lmeval_gen.jsonl", "--actual target --predicted filtered_resps[0]", 11, 20),
        ("free_text_answers.csv", "--extract --missing wrong", 436, 600),
        ("conn.log", "", 3, 6),
    ],
)
def test_the_sample_of_each_layout(judge, name, flags, right, n):
    report = judge(data_file(f"layouts/{name}"), *flags.split())
    assert (report["n"] - report["errors"], report["n"]) == (right, n)


OBJECTS = {
    **{way: FRAME.to_json(orient=way) for way in ("columns", "index", "split", "table")},
    "arrays": json.dumps({**FRAME.to_dict("list"), "labels": ["cat", "dog"], "acc": 0.8}, indent=2),
    "beside a matrix": json.dumps({**FRAME.to_dict("list"), "cm": [[2, 0], [1, 2]]}),
    "nested arrays": json.dumps({"config": {"lr": 1}, "results": FRAME.to_dict("list")}),
    "records": json.dumps({"steps": [{"name": "fit"}], "eval": {"rows": RECORDS}}),
    "in a list": json.dumps({"runs": [{"seed": 1, "rows": RECORDS}]}),
    "by id": json.dumps(dict(zip("abcde", RECORDS, strict=True))),
}


@pytest.mark.parametrize("layout", OBJECTS)
def test_a_json_object(write, judge, layout):
    assert judge(write(OBJECTS[layout], "run.json")).cells == CELLS


@pytest.mark.parametrize("test", [RECORDS, FRAME.to_dict("list")], ids=["records", "arrays"])
def test_several_tables_in_one_object_need_a_choice(write, judge, refusal, test):
    train = RECORDS[:2] if test is RECORDS else FRAME[:2].to_dict("list")
    name = write(json.dumps({"train": train, "test": test}), "run.json")
    assert "--records test" in refusal(name)
    assert judge(name, "--records", "test").cells == CELLS
    assert uc.read(name, records="train").n == 2
    assert "no table under 'dev'" in refusal(name, "--records", "dev")


def test_a_matrix_in_json_takes_its_classes_from_the_list_beside_it(write, judge, refusal):
    matrix = {"confusion_matrix": [[2, 1], [0, 2]], "normalized": [[0.7, 0.3], [0, 1]]}
    name = write(json.dumps({"test": {**matrix, "class_names": ["dog", "cat"]}}), "run.json")
    assert "--rows" in refusal(name)
    assert judge(name, "--rows", "actual").cells == CELLS
    name = write(json.dumps({**matrix, "labels": ["dog", "cat", "emu"]}), "run.json")
    assert "has 2 classes" in refusal(name, "--rows", "actual")


def chats():
    return [
        {"gold": one, "log": {"turns": [{"text": "Which?"}] * at + [{"text": other}]}}
        for at, (one, other) in enumerate(zip(ACTUAL, PREDICTED, strict=True))
    ]


@pytest.mark.parametrize("ending", ["jsonl", "parquet"])
def test_a_path_leads_into_a_list(write, judge, refusal, ending):
    name = write(as_lines(chats()), f"run.{ending}")
    if ending == "parquet":
        pd.DataFrame(chats()).to_parquet(name)
    assert judge(name, "--predicted", "log.turns[-1].text").cells == CELLS
    assert "4 rows have no value" in refusal(name, "--predicted", "log.turns[4].text")
    assert "has no column" in refusal(name, "--predicted", "log.turns[0].words")


SCORES = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6], [0.5, 0.1, 0.4]]


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "npz", "json"])
def test_a_list_of_scores(write, judge, ending):
    frame = pd.DataFrame({"label": [0, 1, 2, 2], "probs": SCORES})
    content = {
        "jsonl": as_lines(frame.to_dict("records")),
        "parquet": frame.to_parquet(),
        "npz": saved(np.savez, label=frame.label, probs=SCORES),
        "json": json.dumps(frame.to_dict("list")),
    }
    name = write(content[ending], f"run.{ending}")
    cells = {(0, 0): 1, (1, 1): 1, (2, 2): 1, (2, 0): 1}
    assert judge(name).cells == judge(name, "--class-scores", "probs").cells == cells


def test_the_order_of_a_list_of_scores_needs_evidence(write, judge, refusal):
    def name(actual, scores=SCORES):
        records = [{"gold": one, "out": row} for one, row in zip(actual, scores, strict=True)]
        return write(as_lines(records), "run.jsonl"), "--class-scores", "out"

    assert judge(*name("abcc"))["errors"] == 1
    assert "--labels" in refusal(*name("cabb"))
    assert judge(*name("cabb"), "--labels", "c,a,b")["errors"] == 1
    assert "--labels" in refusal(*name([1, 2, 2, 2]))
    ragged = name([0, 1, 2, 2] * 300 + [0], SCORES * 300 + [[0.1, 0.1, 0.1, 0.7]])
    assert "differ in their length" in refusal(*ragged)


@pytest.mark.parametrize("kind", ["U", "S"])
def test_numpy_files_of_text(write, judge, kind):
    arrays = {"y_true": np.array(ACTUAL, kind), "y_pred": np.array(PREDICTED, kind)[:, None]}
    assert judge(write(saved(np.savez_compressed, **arrays, epoch=3), "run.npz")).cells == CELLS
    table = np.array(
        list(zip(ACTUAL, PREDICTED, strict=True)), [(one, kind + "3") for one in arrays]
    )
    assert judge(write(saved(np.save, table), "run.npy")).cells == CELLS


class Trap:
    def __reduce__(self):
        return open, ("unpickled", "w")


def test_nothing_is_ever_unpickled(write, judge, refusal, tmp_path):
    objects = np.array([Trap(), Trap()], object)
    assert "pickle" in refusal(write(saved(np.save, objects), "run.npy"))
    assert "'y_pred'" in refusal(write(saved(np.savez, y_true=[0, 1], y_pred=objects), "run.npz"))
    assert "a Python pickle" in refusal(write(pickle.dumps(Trap()), "run.csv"))
    assert (
        judge(write(saved(np.savez, y_true=[0, 1], y_pred=[1, 1], meta=objects), "run.npz"))["n"]
        == 2
    )
    assert not (tmp_path / "unpickled").exists()


def test_an_array_that_promises_more_than_it_holds(write, refusal):
    stream = io.BytesIO()
    header = {"descr": "<i8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(stream, header)
    with zipfile.ZipFile(write("", "run.npz"), "w") as archive:
        archive.writestr("y_true.npy", stream.getvalue())
    assert "cut short" in refusal("run.npz")
    assert "cut short" in refusal(write(stream.getvalue(), "run.npy"))


@pytest.mark.parametrize(
    "show", [str, repr, lambda one: f"Confusion matrix:\n {one}\nAccuracy 0.9"]
)
@pytest.mark.parametrize("kind", [int, float])
def test_a_printed_matrix_whose_rows_are_wrapped(write, show, kind):
    counts = np.arange(900).reshape(30, 30)
    matrix = uc.read(write(show(counts.astype(kind)), "out.txt"), rows="actual")
    assert matrix.to_numpy().tolist() == counts.tolist()


def test_printed_matrices_that_cannot_be_read(write, refusal):
    assert "shortened" in refusal(write(str(np.ones((40, 40), int)), "out.txt"))
    assert "several tables" in refusal(write("[[1 2]\n [3 4]]\n[[5 6]\n [7 8]]\n", "out.txt"))
    assert "no closing brackets" in refusal(write("[[1 2]\n [3 4", "out.txt"))


def test_wekas_matrix_of_the_training_data_is_passed_over(write, judge):
    part = "=== {} ===\n\n=== Confusion Matrix ===\n\n a b   <-- classified as\n{}\n"
    training = part.format("Error on training data", " 2 0 | a = cat\n 0 3 | b = dog\n")
    tested = part.format("Stratified cross-validation", " 2 0 | a = cat\n 1 2 | b = dog\n")
    report = judge(write(f"\nJ48 pruned tree\n---\n\n{training}{tested}", "out.txt"))
    assert report.cells == CELLS
    assert report.says("training data")


ARFF = """% A comment, with a comma
@RELATION pets
@attribute 'true class' {cat, 'big, \\'bad\\' dog'}
@attribute predicted {cat, 'big, \\'bad\\' dog'}
@attribute weight_kg numeric

@data
cat, cat, 4 % light
'big, \\'bad\\' dog',"big, 'bad' dog",?
% Sparse rows leave out the first class.
{0 'big, \\'bad\\' dog', 2 30}
{}
?,cat,1
"""


def test_arff(write, judge, refusal):
    report, dog = judge(write(ARFF, "run.arff")), "big, 'bad' dog"
    assert report.cells == {("cat", "cat"): 2, (dog, dog): 1, (dog, "cat"): 1}
    assert report["left_out"]["missing_actual"] == 1
    assert "line 14 of run.arff" in refusal(write(ARFF + "cat,?,1\n", "run.arff"))
    assert "Line 14 of run.arff" in refusal(write(ARFF + "cat,cat,1,{5}\n", "run.arff"))


def zeek(between="\t"):
    rows = [f'1.0\t/a#"b\t-{between}{one}{between}{other}\n' for one, other in FRAME.to_numpy()]
    fields = f"#fields\tts\turi\tparents{between}label{between}pred\n"
    return f"#separator \\x09\n#unset_field\t-\n{fields}{''.join(rows)}#close\t2020\n"


@pytest.mark.parametrize("between", ["\t", "   "])
def test_zeek_logs(write, judge, refusal, between):
    log = zeek(between)
    assert judge(write(log, "conn.log")).cells == CELLS
    assert judge(write(gzip.compress(log.encode() * 300), "conn.log.gz"))["n"] == 1500
    assert judge(write(log.replace("\n", "\r\n", 5), "conn.log")).cells == CELLS
    unset = f"1.0\t/\t-{between}cat{between}-\n"
    assert "1 row has no value" in refusal(write(log + unset, "conn.log"))
    assert "Line 2,701 of" in refusal(write(log * 300 + "1.0\t/\n", "conn.log"))
    assert "other fields" in refusal(write(log + log.replace("uri", "host"), "conn.log"))


@pytest.mark.parametrize(
    ("content", "name", "title"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "run.rda", "an R workspace"),
        (gzip.compress(b"X\n\0\0\0\3\0\4"), "run.rds", "an R object"),
        (pickle.dumps({"a": 1}, protocol=0), "run.pkl", "a Python pickle"),
        (b"x\x9c\xff\x01\x02", "run.joblib", "a Python pickle"),
        (b"\x89HDF\r\n\x1a\n\0\0", "run.csv", "an HDF5 file"),
        (b"ARROW1\0\0\xff\xff", "run.feather", "an Arrow or Feather file"),
        (b"SQLite format 3\0\x10\0", "run.db", "an SQLite database"),
        (b"<!DOCTYPE html>\n<html>", "run.csv", "a web page"),
        (b"version https://git-lfs.example/spec/v1\noid 1\n", "run.csv", "a pointer to a file"),
    ],
    ids=range(9),
)
def test_a_format_that_is_not_read_is_named(write, refusal, content, name, title):
    message = refusal(write(content, name))
    assert f"{name} is {title}" in message
    assert "encoding" not in message
    assert "quote" not in message


WHOLE = {
    "run.npz": saved(np.savez_compressed, y_true=[0, 1, 1], y_pred=[0, 1, 0]),
    "run.npy": saved(np.save, np.array([[2, 0], [1, 2]])),
    "run.json": OBJECTS["records"].encode(),
    "run.arff": ARFF.encode(),
    "conn.log": zeek().encode(),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_damaged_file_gives_a_result_or_an_input_error(write, name):
    random, whole, refused = np.random.default_rng(0), WHOLE[name], 0
    for at in random.integers(len(whole), size=8).tolist():
        for content in (whole[:at], whole[:at] + random.bytes(2) + whole[at + 2 :]):
            try:
                uc.read(write(content, name), rows="actual" if name == "run.npy" else None)
            except uc.InputError:
                refused += 1
    assert refused


def test_a_lone_column_asks_for_the_other(write, refusal):
    assert "--truth" in refusal(write("cat\ndog\ncat\n", "labels.txt"))


LISTS = {
    "lines": lambda labels: "\n".join(labels) + "\n\n",
    "quoted": lambda labels: "".join(f'"{one}"\r\n' for one in ["label", *labels]),
    "one line": ",".join,
    "JSON": json.dumps,
    "NumPy": lambda labels: saved(np.save, labels),
}


@pytest.mark.parametrize("layout", LISTS)
def test_files_of_one_column(write, judge, layout):
    def name(labels, file):
        return write(LISTS[layout]([one.replace("dog", "not cat") for one in labels]), file)

    report = judge(name(PREDICTED, "pred.txt"), "--truth", name(ACTUAL, "gold.txt"))
    assert report.cells == {("cat", "cat"): 2, ("not cat", "cat"): 1, ("not cat", "not cat"): 2}


def test_an_empty_line_keeps_its_place(write, judge):
    files = write("a\n\nb\n", "pred.txt"), "--truth", write("a\nb\nb\n", "gold.txt")
    assert judge(*files, "--missing", "wrong").cells == {
        ("a", "a"): 1,
        ("b", None): 1,
        ("b", "b"): 1,
    }


def test_a_first_line_that_may_be_a_heading(write, refusal):
    name = write("animal\n" + "\n".join(ACTUAL), "gold.txt")
    assert "may be a heading or a label" in refusal(name, "--truth", write("a\nb\n", "pred.txt"))


def test_labels_by_id_in_a_json_object(write, judge):
    predicted = dict(reversed(list(zip("abcde", PREDICTED, strict=True))))
    truth = write(json.dumps(dict(zip("abcde", ACTUAL, strict=True))), "gold.json")
    assert judge(write(json.dumps(predicted), "pred.json"), "--truth", truth).cells == CELLS


MATRIX = {"labels": ["dog", "cat"], "confusion_matrix": [[2, 1], [0, 2]]}


@pytest.mark.parametrize(
    "content",
    [
        {**MATRIX, "per_class": [{"label": "dog", "f1_score": 0.8}], "auc_scores": [0.7, 0.8]},
        {"labels": MATRIX["labels"], "metrics": {"cm": MATRIX["confusion_matrix"]}},
        {"index": ["dog", "cat"], "columns": ["cat", "dog"], "data": [[1, 2], [2, 0]]},
    ],
    ids=["beside metrics", "under its labels", "from pandas"],
)
def test_a_matrix_among_other_results(write, judge, content):
    assert judge(write(json.dumps(content), "run.json"), "--rows", "actual").cells == CELLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({**MATRIX, "examples": RECORDS[:2]}), "several tables"),
        (json.dumps({"rows": [*RECORDS, None], "errors": RECORDS[2:3]}), "several tables"),
        (json.dumps({**MATRIX, "columns": ["cat", "dog"]}), "in one order"),
        (json.dumps({**MATRIX, "rows": "predicted"}), "says otherwise"),
        (json.dumps({"cm": [[2, None], [1, 2]]}), "'null'"),
        (pd.crosstab(FRAME.y_true, FRAME.y_pred).to_json(), "outer keys"),
        (OBJECTS["by id"].replace('"b"', '"a"'), "the key 'a' more than once"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_a_json_object_that_leaves_a_doubt(write, refusal, content, message):
    assert message in refusal(write(content, "run.json"), "--rows", "actual")


def test_an_id_with_no_record_is_counted(write, judge):
    report = judge(write(json.dumps({**json.loads(OBJECTS["by id"]), "f": None}), "run.json"))
    assert (report.cells, report["left_out"]["missing_actual"]) == (CELLS, 1)


def test_predictions_that_are_lists_of_scores(write, judge):
    arrays = {"predictions": [[2.5, -1], [0.2, 0.8], [0.6, 0.4]], "label_ids": [0, 1, 1]}
    for name in write(json.dumps(arrays), "run.json"), write(saved(np.savez, **arrays), "run.npz"):
        assert judge(name).cells == {(0, 0): 1, (1, 1): 1, (1, 0): 1}
