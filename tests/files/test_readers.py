"""Files as other programs write them: each is read in full, or refused for its true cause."""

import gzip
import importlib
import io
import json
import ntpath
import os
import re
import sys
import zipfile
from pathlib import PureWindowsPath

import duckdb
import pytest
from support import need

import unconfuse as uc
from unconfuse.files import paths
from unconfuse.files.formats import opening, readers
from unconfuse.files.formats.delimited import Delimited
from unconfuse.files.formats.source import Reader

zstd = importlib.import_module(
    "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
)

PETS = "actual,predicted\ncat,cat\ncat,dog\ndog,dog\n"
PET_ROWS = [line.split(",") for line in PETS.split()]
PET_CELLS = {("cat", "cat"): 1, ("cat", "dog"): 1, ("dog", "dog"): 1}


def xlsx(rows):
    book, out = need("openpyxl").Workbook(), io.BytesIO()
    book.active.title = "Notes"
    sheet = book.create_sheet("Rows")
    for row in rows:
        sheet.append(row)
    book.save(out)
    return out.getvalue()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def edited(workbook, pattern, replacement):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(re.search(pattern, part) for part in parts.values())
    return zipped({name: re.sub(pattern, replacement, part) for name, part in parts.items()})


def parquet(columns):
    out = io.BytesIO()
    need("pyarrow.parquet").write_table(need("pyarrow").table(columns), out)
    return out.getvalue()


def test_a_reader_is_one_declaration(write, judge, monkeypatch):
    def open_arrows(source):
        with open(source.text_path, "rb") as file:
            text = b"actual,predicted\n" + file.read().replace(b" -> ", b",")
        return Delimited(
            source.engine, source.name, source.with_contents(io.BytesIO(text)).path, ()
        )

    arrows = Reader("Arrows", (), lambda source: b" -> " in source.text_head, open_arrows)
    monkeypatch.setattr(opening, "readers", lambda: (*list(readers())[:-1], arrows))
    content = gzip.compress("cat -> cat\ncat -> dog\ndog -> dog\n".encode("utf-16"))
    assert judge(write(content, "run.gz")).cells == PET_CELLS


@pytest.mark.parametrize("share", [0.3, 0.5, 0.999])
def test_zstandard_that_was_cut_short_is_refused(write, refusal, share):
    rows = "".join(f"{row * 7919 % 100_003},cat,dog\n" for row in range(60_000))
    packed = zstd.compress(f"id,actual,predicted\n{rows}".encode())
    assert "cut short" in refusal(write(packed[: int(share * len(packed))], "run.csv.zst"))


def test_zstandard_holds_any_format(write, judge):
    packed = zstd.compress(f"{PETS}café,café\n".encode("cp1252"))
    assert judge(write(packed, "a.zst"), "--encoding", "cp1252").cells["café", "café"] == 1
    frames = zstd.compress(PETS[:20].encode()) + zstd.compress(PETS[20:].encode())
    for content in (frames, zstd.compress(xlsx(PET_ROWS)), zstd.compress(PETS.encode("utf-16"))):
        assert judge(write(content, "b.zst")).cells == PET_CELLS


def test_archives_in_archives(write, judge, refusal):
    content = zipped({"run.xlsx.gz": gzip.compress(gzip.compress(xlsx(PET_ROWS)))})
    assert judge(write(content, "run.zip")).cells == PET_CELLS
    assert "packed more than 3 times" in refusal(write(gzip.compress(content), "run.zip.gz"))


@pytest.mark.parametrize("rows", [0, 3000])
@pytest.mark.parametrize("gap", [" ", "  ", "      "])
def test_spaces_before_a_quote_are_no_part_of_the_label(write, judge, rows, gap):
    text = "actual,predicted\n" + "a,a\n" * rows + f'"a",{gap}"a"\n{gap}"b",{gap}"b"\n'
    assert judge(write(text)).cells == {("a", "a"): rows + 1, ("b", "b"): 1}


@pytest.mark.parametrize("rows", [0, 3000])
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"he said \"no\", twice"', 'he said "no", twice'),
        (r'"5\" disk"', '5" disk'),
        (r'"size 5\""', 'size 5"'),
        (r'"C:\\a \"b\""', r'C:\a "b"'),
        ('"two\nlines, \\"quoted\\""', 'two\nlines, "quoted"'),
        # These follow CSV's own rules, in which a backslash is a character like any other.
        (r'"C:\data\"', "C:\\data\\"),
        (r'"a \""b\"""', r"a \"b\""),
    ],
)
def test_quotes_escaped_as_spark_does(write, judge, rows, written, meant):
    text = "actual,predicted\n" + "x,x\n" * rows + f"{written},x\na\\b,{written}\nx,a\\b\n"
    cells = judge(write(text), "--exact-labels").cells
    assert cells.pop(("x", "x"), 0) == rows
    assert cells == {(meant, "x"): 1, ("a\\b", meant): 1, ("x", "a\\b"): 1}


def test_an_escaped_quote_that_could_end_the_row_is_named(write, refusal):
    assert "Spark" in refusal(write('text,actual,predicted\nx,a,a\n"5\\"\nlong",b,b\n'))


@pytest.mark.parametrize("rows", [0, 3000])
@pytest.mark.parametrize("as_array", [False, True])
def test_json_text_that_was_cut_inside_an_emoji(write, judge, rows, as_array):
    notes = ["cut \ud83d", "\ude00 cut", "\\ud83d", "\\\ud83d"]
    records = [{"label": "a", "pred": "a", "text": ""}] * (rows + 1)
    records += [{"label": "😀", "pred": "😀", "text": note} for note in notes]
    text = json.dumps(records) if as_array else "\n".join(map(json.dumps, records))
    assert judge(write(text, "run.json")).cells == {("a", "a"): rows + 1, ("😀", "😀"): 4}


@pytest.mark.parametrize(
    "text",
    [
        '// run 4\n{"actual": 1, "pred": 1}\n',
        '```json\n[{"actual": 1, "pred": 1}]\n```\n',
        '{"actual": 1, "pred": 1,}\n',
    ],
)
def test_what_json_forbids_is_named(write, refusal, text):
    message = refusal(write(text, "run.json"))
    assert "not well-formed JSON" in message
    assert "comment, trailing comma or text around" in message


CASES = {"Y": [1, 0, 0], "y": [0, 1, 1], "y_1": [1, 1, 1], "pred": [0, 1, 1]}


@pytest.mark.parametrize("prefix", ["", "row."])
@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
@pytest.mark.parametrize(("actual", "right"), [("y", 3), ("Y", 0), ("y_1", 2)])
def test_names_that_differ_only_in_case(write, judge, ending, prefix, actual, right):
    records = [dict(zip(CASES, row, strict=True)) for row in zip(*CASES.values(), strict=True)]
    if ending == "parquet":
        content = parquet({"tags": [[1]] * 3, "row": records} if prefix else CASES)
    else:
        content = "\n".join(json.dumps({"row": one} if prefix else one) for one in records)
    name = write(content, f"run.{ending}")
    report = judge(name, "--actual", prefix + actual, "--predicted", prefix + "pred")
    assert report.value("accuracy") == pytest.approx(right / 3)


def test_names_that_differ_only_in_case_in_a_relation():
    rows = duckdb.sql(
        "SELECT a AS Y, b AS y, b AS pred, 9 AS N, 2 AS n FROM (VALUES (1, 0), (0, 1)) t(a, b)"
    )
    same = uc.confusion_matrix("y", "pred", data=rows, counts="n")
    assert same.to_numpy().tolist() == [[2, 0], [0, 2]]
    assert uc.confusion_matrix("Y", "pred", data=rows, counts="").to_numpy().tolist() == [
        [0, 1],
        [1, 0],
    ]
    assert uc.sweep("y", "Y", data=rows, counts="").at(0.5).tp == 0


def with_formulas(heading, result):
    rows = [[None, "actual", heading, "predicted" if heading != "predicted" else "id"]]
    rows += [[None, actual, "=1+0", 1] for actual in (1, 1, 0)]
    return edited(xlsx(rows), rb"</f><v ?/>|</f><v></v>", b"</f><v>%s</v>" % result)


@pytest.mark.parametrize("result", [b"", b"0"], ids=["openpyxl", "xlsxwriter"])
def test_formulas_that_were_never_calculated(write, judge, refusal, result):
    message = refusal(write(with_formulas("predicted", result), "run.xlsx"))
    assert "Cell C2 of run.xlsx holds a formula that was never calculated" in message
    name = write(with_formulas("site", result), "run.xlsx")
    assert judge(name).cells == {(1, 1): 2, (0, 1): 1}
    assert judge(name).says("formulas in column C")
    assert "never calculated" in refusal(name, "--by", "site")


def test_formulas_that_were_calculated(write, judge):
    assert judge(write(with_formulas("predicted", b"1"), "a.xlsx")).cells == {(1, 1): 2, (0, 1): 1}
    saved_by_excel = edited(with_formulas("predicted", b"0"), b'fullCalcOnLoad="1"', b"")
    assert judge(write(saved_by_excel, "b.xlsx")).cells == {(1, 0): 2, (0, 0): 1}


@pytest.mark.parametrize("repeats", [1, 400])
def test_a_row_of_errors_is_accounted_for(write, judge, repeats):
    rows = [[], PET_ROWS[0], *PET_ROWS[1:] * repeats, ["#REF!", "#REF!"], [], [None, "#DIV/0!"]]
    report = judge(write(xlsx(rows), "run.xlsx"))
    assert (report["n"], report["left_out"]["missing_actual"]) == (3 * repeats, 2)


def test_merged_cells_in_open_document(write, judge):
    def cell(text, extra=""):
        return f'<table:table-cell office:value-type="string" {extra}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    rows = [
        cell("actual") + cell("predicted"),
        cell("cat", 'table:number-rows-spanned="2"') + cell("cat"),
        "<table:covered-table-cell/>" + cell("dog"),
        cell("dog") + cell("dog"),
    ]
    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        '<table:table table:name="Rows">'
        f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>'
        + "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert judge(write(zipped(members), "run.ods")).cells == PET_CELLS


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_a_table_that_keeps_old_files_is_refused(write, judge, refusal, marker, kind):
    write("{}", f"lake/runs/{marker}")
    content = parquet({"actual": [0, 1], "predicted": [0, 1]})
    parts = [write(content, f"lake/runs/data/day=1/{part}.parquet") for part in "ab"]
    for typed in (["lake"], ["lake/runs/data"], ["lake/**/*.parquet"], parts):
        assert kind in refusal(*typed)
    assert judge(parts[0])["n"] == 2


def test_the_lock_file_of_an_open_workbook_is_passed_over(write, judge, refusal):
    names = [write(xlsx(PET_ROWS), "a.xlsx"), write(b"\x05owner" + b" " * 159, "~$a.xlsx")]
    assert judge("*.xlsx").cells == judge(*names).cells == PET_CELLS
    assert "lock file" in refusal(names[1])


def test_folders_on_windows_may_be_written_with_either_slash(monkeypatch):
    monkeypatch.setattr(paths, "PurePath", PureWindowsPath)
    name = ntpath.join("out/site=north/day=2", "fold=1", "a.csv")
    assert paths.partitions(name) == {"site": "north", "day": "2", "fold": "1"}


def test_odd_spaces_in_a_name_need_no_link(write, judge, monkeypatch):
    monkeypatch.delattr(os, "symlink")
    assert judge(write(PETS, "run\u202f1\u3000a\xa0.csv")).cells == PET_CELLS
