"""Labels come back letter for letter from whatever parses a report."""

from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

import unconfuse as uc

LABELS = [r"a\.b", r"\\share", r"x\*y\*", "<i>it</i>", "&copy;"]


def texts_in(page):
    texts, parser = [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(page)
    return [text.strip() for text in texts]


@pytest.fixture
def report():
    return uc.confusion_matrix(LABELS * 2, LABELS + LABELS[::-1]).report()


def test_markdown_keeps_backslashes_and_tags(report):
    page = MarkdownIt("commonmark").enable("table").render(report.to_markdown())
    assert set(LABELS) <= set(texts_in(page))


def test_a_page_holds_no_tag_from_a_label(report):
    page = report.to_html()
    assert "<i>it" not in page
    assert set(LABELS) <= set(texts_in(page))


def test_csv_on_a_terminal_shows_escape_codes(command, csv_file, monkeypatch):
    file = csv_file(actual=["\x1b[31mred", "b"], predicted=["\x1b[31mred", "b"])
    assert "\x1b[31mred" in command("report", file, "--format", "csv").out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "\\x1b[31mred" in command("report", file, "--format", "csv").out
