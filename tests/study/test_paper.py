"""What goes into a manuscript: Word tables, pictures, and the field's words."""

import re
import shutil
import subprocess

import docx
import pytest
from PIL import Image
from support import ROOT, absent

import unconfuse as uc

CANCER = ROOT / "examples" / "breast_cancer.csv"
STUDY = "report", "--tp", 100, "--fn", 5, "--fp", 10, "--tn", 50, "--metrics", "diagnostic"


def test_word_gets_real_tables(command, tmp_path):
    assert command(*STUDY, "-o", tmp_path / "table.docx").status == 0
    tables = docx.Document(tmp_path / "table.docx").tables
    rows = [[cell.text for cell in row.cells] for table in tables for row in table.rows]
    assert ["Sensitivity", "0.952", "0.893 to 0.979", "100/105", "Wilson"] in rows
    assert ["1", "FN 5", "TP 100", "105"] in rows


def test_any_label_stays_text_in_word(tmp_path):
    labels = ["<w:p/>&", "a\x00\x1b\uffff", "癌"]
    uc.confusion_matrix(labels, labels[::-1]).report().save(tmp_path / "odd.docx")
    cells = {cell.text for cell in docx.Document(tmp_path / "odd.docx").tables[0].columns[0].cells}
    assert {"<w:p/>&", r"a\x00\x1b\uffff", "癌"} <= cells


def test_libreoffice_opens_the_document(command, tmp_path):
    if not (shutil.which("soffice") and shutil.which("pdftotext")):
        absent("LibreOffice")
    command(*STUDY, "-o", tmp_path / "table.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = "soffice", profile, "--headless", "--convert-to", "pdf", "table.docx"
    subprocess.run(convert, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "table.pdf", "-"], text=True)
    assert re.search(r"Sensitivity +0\.952 +0\.893 to 0\.979 +100/105", text)


@pytest.mark.parametrize("ending", ["png", "tif", "tiff"])
def test_dots_an_inch(command, tmp_path, ending):
    sizes = []
    for dpi in (100, 300):
        command(*STUDY, "-o", tmp_path / f"{dpi}.{ending}", "--dpi", dpi)
        with Image.open(tmp_path / f"{dpi}.{ending}") as image:
            assert image.format.lower().startswith(ending)
            assert image.info["dpi"] == pytest.approx((dpi, dpi), abs=0.1)
            sizes.append(image.width)
    assert sizes[1] == pytest.approx(3 * sizes[0], abs=3)


@pytest.mark.parametrize(
    ("ending", "real", "drawn"),
    [("pdf", b"/FontFile2", b"/Type3"), ("eps", b"/FontType 42", b"/FontType 3")],
)
def test_vector_pictures_embed_real_fonts(command, tmp_path, caplog, ending, real, drawn):
    assert command(*STUDY, "-o", tmp_path / f"matrix.{ending}").status == 0
    assert "transparency" not in caplog.text
    written = (tmp_path / f"matrix.{ending}").read_bytes()
    assert real in written
    assert drawn not in written


@pytest.mark.parametrize(("name", "dpi"), [("a.md", 300), ("a.png", 0), ("a.png", 50_000)])
def test_dots_that_make_no_sense_are_refused(command, tmp_path, name, dpi):
    run = command(*STUDY, "-o", tmp_path / name, "--dpi", dpi)
    assert (run.status, list(tmp_path.iterdir())) == (2, [])
    assert "--dpi" in run.err


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
@pytest.mark.parametrize(
    "arguments",
    [
        ("threshold", "--min-recall", 0.9, "--prevalence", 0.1, "--cost-fn", 5, "--cost-fp", 1),
        ("threshold", "--min-recall", 1, "--min-precision", 0.99),
        ("threshold", "--min-recall", 0.99, "--min-precision", 0.95, "--grey-zone"),
        ("report", "--threshold", 0.9),
    ],
)
def test_the_diagnostic_words_are_used_throughout(command, format, arguments):
    name, *flags = arguments
    shown = "--metrics", "diagnostic", "--format", format
    run = command(name, CANCER, "--score", "probability", *flags, *shown)
    assert "sensitivity" in run.prose.lower()
    assert not re.findall(r"(?i).{20}(?<!average )\b(?:recall|precision)\b", run.prose)


def test_the_methods_are_those_that_were_used(command):
    def methods(*arguments):
        return command(*arguments, "--methods", "--format", "json").json["methods"]

    usual, exact = methods(*STUDY), methods(*STUDY, "--interval", "exact")
    assert f"unconfuse {uc.__version__}" in usual
    assert "(Wilson 1927)" in usual
    assert "Miettinen and Nurminen 1985" in usual
    assert "Clopper and Pearson 1934" in exact
    assert not re.search("Clopper|DeLong|cross-validation|McNemar", usual)
    assert "Wilson" not in exact
    chosen = methods("threshold", CANCER, "--score", "probability", "--min-recall", 0.9)
    assert "cross-validation" in chosen
    assert "DeLong" in chosen
    paired = uc.compare([0, 1, 1, 0], {"a": [0, 1, 0, 0], "b": [1, 1, 1, 0]}).report(methods=True)
    assert str(paired).count("The analysis used") == 1
    assert "McNemar" in paired.to_dict()["methods"]
