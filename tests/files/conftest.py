import json

import pytest

from unconfuse.cli import main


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
def judge(capsys):
    """Runs the command, which must succeed, and gives its report."""

    def judge(*arguments, command="report"):
        status = main([command, *map(str, arguments), "--format", "json"])
        out, err = capsys.readouterr()
        assert status == 0, err
        return Judged(json.loads(out))

    return judge


@pytest.fixture
def refusal(capsys):
    """Runs the command, which must stop on bad input, and gives its message."""

    def refusal(*arguments, command="report"):
        status = main([command, *map(str, arguments)])
        out, err = capsys.readouterr()
        assert (status, out) == (2, "")
        return " ".join(err.split())

    return refusal
