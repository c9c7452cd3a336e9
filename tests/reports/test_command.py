"""The command as a process: streams, exit statuses and endings that are not of its choosing."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import ROOT

import unconfuse as uc

CANCER = ROOT / "examples" / "breast_cancer.csv"
COUNTS = ("--tp", "100", "--fn", "5", "--fp", "10", "--tn", "50")
PROGRAM = str(Path(sys.executable).with_name("unconfuse"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("report",), "nothing to read"),
        (("report", "absent.csv"), "absent.csv"),
        (("report", "--tp", 1, "--fn", 1), "lack --fp"),
        (("report", *COUNTS, CANCER), "do not go with"),
        (("report", *COUNTS, "--by", "site"), "--by"),
        (("report", CANCER, "--actual", "a", "--actual", "b"), "given twice"),
        (("report", CANCER, "--levle", 0.9), "--level"),
        (("report", CANCER, "--level", 95), "0.95"),
        (("report", CANCER, "--metrics", "recal"), "Did you mean"),
        (("report", CANCER, "--prevalence", 2), "0.02"),
        (("report", CANCER, "--top-k", 2), "--class-scores"),
        (("report", CANCER, "--reference", "x"), "--by"),
        (("report", CANCER, "--positive", "malignent"), "'malignent'"),
        (("report", CANCER, "--predicted", "probability"), "--score"),
        (("report", CANCER, "--predicted", "actual", "--predicted", "predicted"), "compare"),
        (("report", CANCER, "-o", "report.xyz"), ".html"),
        (("report", CANCER, "-o", "no/such/folder.txt"), "folder"),
        (("report", CANCER, "-o", "a.json", "--save", "a.json"), "same name"),
        (("report", CANCER, "--plot", "roc"), "-o"),
        (("threshold", CANCER, "--score", "probability"), "--min-recall"),
        (("threshold", CANCER, "--threshold", 0.5, "--min-recall", 0.9), "--threshold"),
        (("explain", "nonsense"), "nonsense"),
    ],
)
def test_bad_usage_exits_2_with_a_remedy(command, arguments, message):
    run = command(*arguments)
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("error: ")
    assert message in run.err


def test_a_printed_threshold_gives_the_same_matrix(command, csv_file):
    score = [0.1 + 0.2, 0.3, 1 / 3, 0.7, 2 / 3, 0.05]
    file = csv_file(actual=[1, 0, 1, 1, 0, 0], score=score)
    chosen = command("threshold", file, "--score", "score", "--min-recall", 1)
    printed = chosen.out.split("Threshold: ")[1].split()[0]
    again = command("report", file, "--score", "score", "--threshold", printed, "--format", "json")
    assert (chosen.status, printed) == (0, "0.30000000000000004")
    assert [cell["count"] for cell in again.json["cells"]] == [2, 1, 3]
    assert "optimistic" in chosen.out


def test_a_goal_out_of_reach_exits_1_and_shows_the_nearest(command):
    flags = (
        "--actual",
        "actual",
        "--score",
        "probability",
        "--min-recall",
        0.99,
        "--max-fpr",
        0.01,
    )
    run = command("threshold", CANCER, *flags)
    assert run.status == 1
    assert "The nearest threshold" in run.prose
    assert run.err.startswith("goal not met")


@pytest.mark.parametrize(
    ("ending", "start"),
    [
        ("txt", "165 rows"),
        ("md", "165 rows"),
        ("json", '{"schema": 1'),
        ("csv", "section,"),
        ("tex", "\\noindent"),
    ],
)
def test_the_ending_names_the_format(command, tmp_path, ending, start):
    run = command("report", *COUNTS, "-o", tmp_path / f"report.{ending}")
    assert (run.status, run.out) == (0, "")
    assert (tmp_path / f"report.{ending}").read_text().startswith(start)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("flag", ["-o", "--save", "--errors"])
def test_no_input_is_overwritten(command, csv_file, tmp_path, flag):
    file, names = (
        csv_file(actual=[0, 1], predicted=[1, 1]),
        csv_file("names.csv", id=[0], name=["no"]),
    )
    (tmp_path / "link.csv").symlink_to(file)
    before = file.read_bytes(), names.read_bytes()
    for source, target in (
        (file, file),
        (file, tmp_path / "link.csv"),
        (file, names),
        (tmp_path / "r*.csv", file),
    ):
        run = command("report", source, "--names", names, flag, target)
        assert (run.status, "is an input" in run.err) == (2, True)
    with pytest.raises(uc.InputError, match="is an input"):
        uc.read(file).report().save(file)
    assert (file.read_bytes(), names.read_bytes()) == before


def test_saved_results_pool_with_each_other_and_with_files(command, csv_file, tmp_path):
    monday, tuesday = tmp_path / "monday.json", tmp_path / "tuesday.json"
    file = csv_file(actual=[1, 1, 0], predicted=[1, 0, 0])
    command("report", file, "--save", monday)
    uc.confusion_matrix([1, 0], [1, 1]).save(tuesday)
    report = command("report", monday, tuesday, file, "--format", "json").json
    assert [cell["count"] for cell in report["cells"]] == [2, 1, 2, 3]
    assert [one["rows"] for one in report["files"]] == [3, 2, 3]
    assert "--by" not in command("report", monday, "--by", "site").out
    assert command("report", monday, "--by", "site").status == 2
    command("report", file, "--errors", tmp_path / "wrong.csv")
    assert "count them twice" in command("report", monday, tmp_path / "wrong.csv").err
    uc.sweep([0, 1], [0.2, 0.7]).save(tuesday)
    assert "cannot be added" in command("report", monday, tuesday).err
    assert (
        command("threshold", tuesday, "--min-recall", 1, "--format", "json").json["threshold"]
        == 0.7
    )


def on_a_terminal(**environment):
    ours, theirs = pty.openpty()
    inherited = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    subprocess.run(
        [PROGRAM, "report", *COUNTS], stdout=theirs, env=inherited | environment, check=True
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(1000)


def test_colour_only_on_a_terminal_and_never_with_no_color(command):
    assert b"\x1b[" in on_a_terminal(TERM="xterm")
    assert b"\x1b[" not in on_a_terminal(TERM="xterm", NO_COLOR="1")
    assert "\x1b" not in command("report", *COUNTS).out


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([PROGRAM, "report", *COUNTS], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_leaves_no_traceback_and_no_partial_file(tmp_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [PROGRAM, "report", *COUNTS], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr[:6], "Traceback" in done.stderr) == (2, "error:", False)

    def small_disk():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    old = tmp_path / "report.json"
    old.write_text("yesterday")
    done = subprocess.run(
        [PROGRAM, "report", *COUNTS, "-o", old],
        preexec_fn=small_disk,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Cannot write" in done.stderr) == (2, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["yesterday"]


def test_a_folder_without_write_access(command, tmp_path, monkeypatch):
    # The superuser may write anywhere, so the refusal is played.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    run = command("report", *COUNTS, "-o", tmp_path / "report.txt")
    assert (run.status, "permission" in run.err, list(tmp_path.iterdir())) == (2, True, [])


def test_ctrl_c_is_quiet(tmp_path):
    process = subprocess.Popen(
        [PROGRAM, "report", "-", "-o", tmp_path / "report.txt"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # More than a pipe holds, so this returns only once the command is reading.
    process.stdin.write(b"actual,predicted\n" + b"1,0\n" * 500_000)
    process.stdin.flush()
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert process.communicate()[1].strip() == b""
    assert list(tmp_path.iterdir()) == []


def test_a_text_report_imports_nothing_heavy():
    program = f"""
import sys
from unconfuse.cli import main
main(["report", {str(CANCER)!r}])
heavy = {{"scipy", "matplotlib", "pandas", "pyarrow", "polars", "jinja2", "narwhals", "rich"}}
print(sorted(heavy & sys.modules.keys()), file=sys.stderr)
"""
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
        == "[]\n"
    )


@pytest.mark.parametrize("name", ["report", "threshold", "compare", "explain"])
def test_help_has_an_example(command, name):
    run = command(name, "--help")
    assert (run.status, f"  unconfuse {name} " in run.out) == (0, True)


def test_shell_completion():
    asking = {
        "_UNCONFUSE_COMPLETE": "bash_complete",
        "COMP_WORDS": "unconfuse report --metrics spec",
        "COMP_CWORD": "3",
    }
    done = subprocess.run([PROGRAM], env=os.environ | asking, capture_output=True, text=True)
    assert "specificity" in done.stdout
