import json

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a scratch folder, which is also the working one, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="run.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


class Judged(dict):
    """A JSON report."""

    @property
    def cells(self):
        return {
            (one["actual"], one["predicted"]): one["count"] for one in self["cells"] if one["count"]
        }

    def value(self, name, section="overall"):
        return self[section][name]["value"]

    def says(self, text):
        return text in json.dumps(self, ensure_ascii=False)


@pytest.fixture
def judge(command):
    """Runs the command, which must succeed, and gives its report."""
    run = command

    def judge(*arguments, command="report"):
        done = run(command, *arguments, "--format", "json")
        assert done.status == 0, done.err
        return Judged(done.json)

    return judge


@pytest.fixture
def refusal(command):
    """Runs the command, which must stop on bad input, and gives its message."""
    run = command

    def refusal(*arguments, command="report"):
        done = run(command, *arguments)
        assert (done.status, done.out) == (2, "")
        return done.prose

    return refusal
