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
from unconfuse.sections import all_pictures

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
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


def anchors(page):
    """The anchors of a page's headings, as GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", page.read_text()), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"]+)', prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_reference_names_every_flag_and_public_name():
    flags = {
        flag for one in unconfuse.commands.values() for option in one.params for flag in option.opts
    }
    text = (ROOT / "docs" / "command.md").read_text()
    assert [flag for flag in flags if flag[0] == "-" and f"`{flag}" not in text] == []
    text = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in uc.__all__ if name not in text] == []
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []


def test_the_reference_names_every_finding_and_picture():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("sections/*.py"))
    codes = re.findall(r'Finding\(\s*"(\w+)"', source)
    for page, names in ("reading.md", codes), ("pictures.md", all_pictures()):
        text = (ROOT / "docs" / page).read_text()
        assert names
        assert [name for name in names if f"`{name}`" not in text] == []
