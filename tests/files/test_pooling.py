"""Paths, globs, folders and pipes; and what reading may not do to the process around it."""

import io
import os
import subprocess
import sys
import tempfile

import duckdb
import pytest

import unconfuse as uc
from unconfuse.files import database as engine
from unconfuse.files import plan

PETS = "actual,predicted\ncat,cat\ncat,dog\ndog,dog\n"


def test_files_pool_by_column_name_and_count_once(write, judge):
    write(PETS, "runs/a.csv")
    write("x;Predicted;Actual\n1;cat;dog\n", "runs/deep/b.CSV")
    write('{"predicted": "cat", "actual": "dog"}\n', "runs/c.jsonl")
    for other in ("runs/README.md", "runs/.hidden.csv", "runs/_temporary/a.csv", "runs/~$a.xlsx"):
        write(PETS, other)
    write("actual,predicted\n", "runs/empty.csv")
    os.symlink("runs/a.csv", "link.csv")
    report = judge("runs", "runs/*.csv", "./runs/a.csv", "link.csv")
    assert report.cells == {
        ("cat", "cat"): 1,
        ("cat", "dog"): 1,
        ("dog", "cat"): 2,
        ("dog", "dog"): 1,
    }


def test_the_report_lists_each_file_with_its_rows(write):
    text = str(uc.read([write(PETS, "a.csv"), write(PETS + "dog,cat\n", "b.csv")]).report())
    assert "a.csv (3 rows)" in text
    assert "b.csv (4 rows)" in text


def test_files_with_other_columns_do_not_pool(write, refusal):
    files = write(PETS, "a.csv"), write(PETS.replace("predicted", "pred_v2"), "b.csv")
    assert "'pred_v2' in b.csv" in refusal(*files)
    assert "b.csv has no column 'predicted'" in refusal(*files, "--predicted", "predicted")


def test_the_file_at_fault_is_named(write, refusal):
    files = write(PETS, "a.csv"), write(PETS + "dog,\n", "b.csv")
    assert "in line 5 of b.csv" in refusal(*files)


@pytest.mark.parametrize(
    "name",
    [
        "r[1].csv",
        "r*.csv",
        "r?.csv",
        "it's.csv",
        "a\\b.csv",
        "é 猫.csv",
        "r.csv.gz",
        "{a,b}.csv",
        "~/r.csv",
        "\udce9.csv",
    ],
)
def test_a_name_is_only_a_name(write, judge, name):
    write(PETS + "dog,cat\n", "r1.csv")
    assert judge(write(PETS, name))["n"] == 3


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("nothing.csv", "no file"),
        ("*.tsv", "No file matches"),
        ("notes", "holds no"),
        ("delta", "Delta"),
        ("s3://bucket/run.csv", "not a file"),
    ],
)
def test_what_names_no_file(write, refusal, path, expected):
    write("", "notes/README.md")
    write("{}", "delta/_delta_log/0.json")
    assert expected in refusal(path)


def test_folders_are_columns_only_when_named(write, judge):
    write(PETS, "out/predicted=cat/site=north%20east/part.csv")
    write(PETS + "dog,cat\n", "out/predicted=cat/site=south/part.csv")
    assert judge("out", "--predicted", "predicted").cells["dog", "dog"] == 2
    groups = judge("out", "--by", "site")["groups"]
    assert {one["group"][0]: one["n"] for one in groups} == {"north east": 3, "south": 4}


def test_standard_input(judge, refusal, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((PETS + PETS).encode())))
    assert judge("-")["n"] == 6
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((PETS + "dog,\n").encode())))
    assert "in line 5 of standard input" in refusal("-")


def test_a_named_pipe_is_read_once(judge):
    reader, writer = os.pipe()
    os.write(writer, PETS.encode())
    os.close(writer)
    assert judge(f"/dev/fd/{reader}")["n"] == 3
    os.close(reader)


def test_nothing_is_left_behind(write, judge, refusal, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    judge(write(PETS.encode("utf-16")))
    refusal(write((PETS + "a,b,c\n").encode("utf-16")))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["run.csv", "scratch"]


def test_an_interrupted_query_is_a_keyboard_interrupt():
    script = (
        "import os, signal, sys, threading; from unconfuse.files.database import Engine\n"
        "from unconfuse.files.table import FileTable\n"
        "with Engine() as engine:\n"
        "    engine.rows('SELECT 1')\n"
        "    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "    endless = 'SELECT sum(hash(i)) FROM range(1e13::BIGINT) t(i)'\n"
        "    try: FileTable(engine, '').attempt(lambda: engine.rows(endless))\n"
        "    except KeyboardInterrupt: sys.exit(42)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 42


def test_progress_goes_to_a_terminal_on_standard_error(write, capsys, monkeypatch):
    monkeypatch.setattr("unconfuse.progress._QUIET_SECONDS", 0)
    name = write(PETS)
    uc.read(name)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    uc.read(name)
    out, err = capsys.readouterr()
    assert (out, "Reading..." in err, err[-2:]) == ("", True, " \r")


def test_a_tidy_file_is_counted_in_one_pass(write, monkeypatch):
    passes = []
    count = plan.count_relation
    monkeypatch.setattr(plan, "count_relation", lambda *given: passes.append(1) or count(*given))
    assert uc.read(write(PETS + "dog,cat\n" * 5000)).n == 5003
    assert len(passes) == 1


@pytest.mark.parametrize("name", ["run.parquet", "run.jsonl"])
def test_rows_are_not_fetched_to_find_the_columns(write, monkeypatch, name):
    duckdb.sql(f"COPY (SELECT * FROM '{write(PETS)}', range(9000)) TO '{name}'")
    sizes, rows = [], engine.Engine.rows

    def watched(self, sql):
        sizes.append(len(found := rows(self, sql)))
        return found

    monkeypatch.setattr(engine.Engine, "rows", watched)
    assert uc.read(name).n == 27_000
    assert sum(sizes) < 3000


def test_a_small_file_imports_no_frame_library(write):
    script = "import sys, unconfuse as uc; uc.read('run.csv'); print(*sys.modules)"
    write("actual,predicted,score\n1,1,0.9\n0,0,0.1\n,1,0.7\n")
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert {"pandas", "pyarrow", "polars", "python_calamine"}.isdisjoint(loaded.stdout.split())


def test_no_extension_is_fetched():
    with engine.Engine() as private:
        settings = private.rows(
            "FROM duckdb_settings() SELECT value WHERE name LIKE 'auto%_known_ext%'"
        )
    assert settings == [("false",), ("false",)]


@pytest.mark.parametrize(("lowest", "has_score"), [(0.35, False), (0.5, True)])
def test_a_saved_score_proves_itself_again(lowest, has_score, write, judge):
    header = "actual,predicted,prob\n"
    write(header + "0,0,0.1\n0,0,0.4\n1,1,0.6\n1,1,0.9\n", "a.csv")
    write(header + f"0,0,0.1\n0,1,{lowest}\n1,1,0.7\n1,1,0.9\n", "b.csv")
    judge("a.csv", "--save", "a.json")
    for first in ("a.csv", "a.json"):
        report = judge(first, "b.csv")
        assert ("scores" in report, report.says("taken as the score")) == (has_score, has_score)


def test_a_dash_is_never_a_file(write, judge, refusal, monkeypatch):
    good = write("actual,predicted\n1,1\n0,0\n")
    assert "not -" in refusal(good, "--save", "-")
    judge(good, "--save", "./-")
    monkeypatch.setattr("sys.stdin", io.StringIO("actual,predicted\n1,0\n0,1\n"))
    assert judge("-").value("accuracy") == 0


def test_a_saved_score_is_not_the_other_class_too(write, judge):
    file = write("actual,predicted,prob\n0,0,.1\n0,1,.6\n1,0,.4\n1,1,.8\n")
    judge(file, "--save", "saved.json")
    assert "scores" in judge("saved.json")
    assert "scores" not in judge("saved.json", "--positive", "0")
