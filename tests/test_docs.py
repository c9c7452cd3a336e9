"""The code in the README and the docs runs, and the output that they show is real."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import ROOT

import unconfuse as uc
from unconfuse.cli.commands import unconfuse

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_CODE = [page for page in PAGES if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_the_code_runs(page, command, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for step in re.split(r"^\$ ", code.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            line, *shown = step.splitlines()
            program, *arguments = shlex.split(line, comments=True)
            if program == "python":
                subprocess.run([sys.executable, *arguments], check=True)
            elif program == "unconfuse":
                run = command(*arguments)
                status = re.search(r"# exits (\d)", line)
                assert run.status == (int(status[1]) if status else 0), run.err
                printed = (run.out + run.err).splitlines()
                assert [one for one in shown if one.strip(". ") and one not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_flag_and_public_name():
    flags = {
        flag for one in unconfuse.commands.values() for option in one.params for flag in option.opts
    }
    text = (ROOT / "docs" / "command.md").read_text()
    assert [flag for flag in flags if flag[0] == "-" and f"`{flag}" not in text] == []
    text = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in uc.__all__ if name not in text] == []
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []
