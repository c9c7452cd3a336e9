"""The command as a process: signals, closed streams and the machine that it runs on."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from unconfuse import progress, threads
from unconfuse.cli import main
from unconfuse.cli.terminal import terminal_width
from unconfuse.files.database import Engine

COMMAND = [sys.executable, "-m", "unconfuse", "report"]
COUNTS = ["--tp", "8", "--fn", "2", "--fp", "1", "--tn", "9"]


def run(*arguments, **settings):
    return subprocess.run(arguments, capture_output=True, text=True, timeout=120, **settings)


def with_import_hook(module, action):
    """Runs the command, with an action at the moment when it imports a module."""
    script = f"""
import os, signal, sys
def hook(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        {action}
sys.addaudithook(hook)
from unconfuse.cli import process
sys.exit(process())
"""
    return run(sys.executable, "-c", script, "report", *COUNTS)


@pytest.mark.parametrize("module", ["click", "numpy"])
def test_ctrl_c_during_imports(module):
    done = with_import_hook(module, "signal.raise_signal(signal.SIGINT)")
    assert (done.returncode, done.stderr) == (130, "")


def test_a_broken_installation_does_not_read_as_a_failed_gate():
    done = with_import_hook("numpy", "raise ImportError('no such library')")
    assert done.returncode == 2
    assert done.stderr.startswith("error: Unexpected ImportError: no such library")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_request_to_end_leaves_no_copy_of_the_data(tmp_path, number):
    with subprocess.Popen(
        [*COMMAND, "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # This is more than a pipe holds, so the copy has begun when the call returns.
        process.stdin.write(b"actual,predicted\n" + b"cat,dog\n" * 300_000)
        process.stdin.flush()
        assert list(tmp_path.glob("*/*"))
        process.send_signal(number)
        assert process.communicate(timeout=120)[1] == b""
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + number, [])


def on_screen(written):
    """The lines that a terminal is left with, where a carriage return goes back to the start."""
    lines = []
    for line in written.decode().split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return "\n".join(lines)


@pytest.mark.parametrize("rows", ["actual,predicted\ncat,dog\ndog,dog\n", "actual,predicted\n"])
def test_long_work_shows_progress_and_erases_it(rows):
    screen, terminal = pty.openpty()
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, "-"], stdin=pipe, stdout=pipe, stderr=terminal) as process:
        os.close(terminal)
        # The work lasts as long as its input is held back.
        written = b""
        while b"Reading... (" not in written:
            written += os.read(screen, 1000)
        output = process.communicate(rows.encode(), timeout=120)[0]
    with open(screen, "rb", buffering=0) as rest, suppress(OSError):
        while more := rest.read(1000):
            written += more
    piped = run(*COMMAND, "-", input=rows)
    assert (output.decode(), on_screen(written)) == (piped.stdout, piped.stderr)


@pytest.mark.parametrize(("is_terminal", "quiet_seconds"), [(True, 3600), (False, 0)])
def test_quick_work_and_logs_get_no_progress(capsys, monkeypatch, is_terminal, quiet_seconds):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet_seconds)
    assert main(["report", *COUNTS]) == 0
    assert capsys.readouterr().err == ""


def test_closed_streams_leave_the_exit_status_as_it_was():
    done = run(*COMMAND, *COUNTS, "--require", "recall>=0.5", preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (0, "")
    done = run(*COMMAND, "--tp", "many", preexec_fn=lambda: os.close(2))
    assert (done.returncode, done.stdout) == (2, "")


def test_a_picture_ignores_the_backend_of_a_notebook(tmp_path):
    settings = os.environ | {"MPLBACKEND": "a_backend_of_another_environment"}
    done = run(*COMMAND, *COUNTS, "-o", tmp_path / "x.png", env=settings)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_a_terminal_with_no_size(capsys, monkeypatch):
    def no_size(*_):
        raise OSError("The handle is invalid")

    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setattr(os, "get_terminal_size", no_size)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert terminal_width() == 80


@pytest.mark.parametrize(
    ("allowed", "files", "expected"),
    [
        (3, {}, 3),
        (64, {}, 8),
        (64, {"cpu.max": "150000 100000\n"}, 2),
        (5, {"cpu.max": "max 100000\n"}, 5),
        (64, {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        (5, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 5),
    ],
)
def test_threads_follow_the_cpus_of_a_container(tmp_path, monkeypatch, allowed, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    with Engine() as engine:
        assert engine.rows("SELECT current_setting('threads')") == [(expected,)]
    assert threads.thread_count() == min(expected, 4)
