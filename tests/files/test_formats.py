"""One table in many dialects and formats gives one tally; a damaged one gives an InputError."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import zipfile
from collections import Counter
from contextlib import suppress

import duckdb
import pytest
from support import need

import unconfuse as uc
from unconfuse.files import table
from unconfuse.files.formats import sheets

LABELS = ["cat", "dog", "sea lion", "a,b", 'say "hi"', "x;y", "café", "猫", "o'clock", "a|b", "#1"]
NOTES = ["", "plain", "a, b; c", 'a 5" nail', "two\nlines", "tab\there", "back\\slash", '"']
PETS = "actual,predicted\ncat,cat\ncat,dog\ndog,dog\n"
PET_CELLS = {("cat", "cat"): 1, ("cat", "dog"): 1, ("dog", "dog"): 1}


def cells_of(matrix):
    labels, grid = matrix.labels, matrix.to_numpy()
    return {(labels[a], labels[p]): grid[a, p] for a, p in zip(*grid.nonzero(), strict=True)}


def made_up(rng):
    labels = rng.sample(LABELS, rng.randint(2, 5))
    rows = [
        {"y_true": actual, "y_pred": rng.choice([actual, *labels]), "note": rng.choice(NOTES)}
        for actual in labels + rng.choices(labels, k=rng.choice([1, 30, 1200]))
    ]
    return rows, Counter((row["y_true"], row["y_pred"]) for row in rows)


def as_delimited(rows, rng):
    names = rng.sample(list(rows[0]), 3)
    lines = [names, *([row[name] for name in names] for row in rows)]
    if rng.random() < 0.3:
        lines = [[at - 1 if at else "", *line] for at, line in enumerate(lines)]
    if rng.random() < 0.2:
        lines = [[*line, ""] for line in lines]
    for blank in rng.sample([[], [""] * len(lines[0]), ["  "], lines[0]], rng.randint(0, 2)):
        lines.insert(rng.randint(2, len(lines)), blank)
    lines[:0] = rng.choice([[], [], [["Results of run 4"], []], [["Exported", "2024"], []]])
    endings = rng.choice([["\n"], ["\n"], ["\r\n"], ["\r"], ["\r\r\n"], ["\n", "\r\n"]])
    dialect = {
        "delimiter": rng.choice(",;\t|"),
        "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    text = ""
    for line in lines:
        csv.writer(out := io.StringIO(), **dialect).writerow(line)
        text += out.getvalue()[:-2] + rng.choice(endings)
    text = text.rstrip("\r\n") if rng.random() < 0.3 else text
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def as_json(rows, rng):
    escaped = rng.random() < 0.5
    text = rng.choice(
        [
            json.dumps(rows, ensure_ascii=escaped, indent=rng.choice([None, 2])),
            rng.choice(["\n", "\r\n", "\n\n", "\r"]).join(
                json.dumps(row, ensure_ascii=escaped) for row in rows
            ),
            "\n".join(json.dumps(row, indent=1) for row in rows),
            "\n".join(json.dumps({"id": at, "result": row}) for at, row in enumerate(rows)),
        ]
    )
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def as_parquet(rows, _):
    arrow, out = need("pyarrow"), io.BytesIO()
    need("pyarrow.parquet").write_table(arrow.Table.from_pylist(rows), out)
    return out.getvalue()


def as_workbook(contents):
    book, out = need("openpyxl").Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, lines in contents.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(out)
    return out.getvalue()


def as_xlsx(rows, rng):
    margin = [None] * rng.randint(0, 2)
    lines = [[*margin, *line] for line in (rows[0], *(row.values() for row in rows))]
    return as_workbook({"Sheet": [*rng.choice([[], [[], [*margin, "A title"], []]]), *lines]})


def zipped(content):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run.csv", content)
    return out.getvalue()


def written(seed):
    rng = random.Random(seed)
    rows, cells = made_up(rng)
    writer = rng.choice([as_delimited] * 7 + [as_json, as_json, as_parquet, as_xlsx])
    packers = [bytes] * 8 + [gzip.compress, bz2.compress, lzma.compress, zipped]
    return rng.choice(packers)(writer(rows, rng)), cells


@pytest.mark.parametrize("seed", range(120))
def test_every_dialect_gives_the_same_tally(write, seed):
    content, cells = written(seed)
    matrix = uc.read(write(content, "run.dat"))
    assert cells_of(matrix) == cells
    assert not any(matrix.left_out.values())


def damaged(content, rng):
    at = rng.randrange(len(content))
    insert = rng.choice([b'"', b",", b"\n", b"\0", b"\xff", b"{", b"\r", rng.randbytes(9)])
    return rng.choice(
        [
            content[:at],
            content[at:],
            content[:at] + insert + content[at:],
            content[:at] + insert + content[at + len(insert) :],
            content[:at] + content[at + rng.randint(1, 40) :],
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_a_damaged_file_gives_a_result_or_an_input_error(write, seed):
    rng = random.Random(seed)
    square = b"actual,a,b,Total\na,5,1,6\nb,2,7,9\nTotal,7,8,15\nAccuracy,0.8\n"
    for content in (written(seed)[0], rng.choice([square, b"TP,FP,TN,FN\n1,2,3,4\n"])):
        for _ in range(2):
            with suppress(uc.InputError):
                assert uc.read(write(damaged(content, rng), "run.dat")).n > 0


@pytest.mark.parametrize("rows", [0, 3000])
@pytest.mark.parametrize(
    ("line", "fields"),
    [("7,a, b,cat,dog", "5 fields"), ("7,cat,dog", "3 fields"), ("7", "1 field")],
)
def test_a_ragged_row_stops_the_run_with_its_line(write, refusal, rows, line, fields):
    text = 'id,note,actual,predicted\n1,"two\nlines",cat,cat\n\n' + "2,x,dog,dog\n" * rows
    assert f"Line {rows + 5:,} of run.csv has {fields}" in refusal(write(text + line + "\n"))


def test_rows_that_are_all_too_long_are_not_taken_for_row_names(write, refusal):
    assert "Line 2" in refusal(write("id,actual,predicted\n1,a,b,c\n2,a,b,c\n"))


@pytest.mark.parametrize("rows", [0, 3000])
@pytest.mark.parametrize("note", ['5" nail', '"big" nail', '"never closed', '"a "b" c"', 'a "b"'])
def test_a_stray_quote_swallows_no_row(write, judge, rows, note):
    text = "note,actual,predicted\n" + "x,dog,dog\n" * rows
    text += f"{note},cat,dog\nplain,cat,cat\n{note},cat,dog\nplain,dog,dog\n"
    assert judge(write(text)).cells == {
        ("cat", "dog"): 2,
        ("cat", "cat"): 1,
        ("dog", "dog"): rows + 1,
    }


@pytest.mark.parametrize(
    "text",
    [
        '"actual" "predicted"\n"1" "cat" "cat"\n"2" "cat" "dog"\n"3" "dog" "dog"\n',
        "sep=;\n" + PETS.replace(",", ";"),
        "# made by train.py: actual, predicted\n" + PETS,
        "Actual against predicted\n" + PETS,
        '"Run 4, final",\n,\n' + PETS,
        "Model,forest\nPrediction date,2024-01-02\n\n" + PETS,
        "Labels,Model\n" + PETS,
        'actual, predicted\n"cat", "cat"\ncat, dog\n dog , dog\n',
        "actual,predicted,\ncat,cat\ncat,dog,\ndog,dog\n",
        "actual,predicted\ncat,cat,\ncat,dog,\ndog,dog,\n",
        PETS + "\x1a",
        f"```csv\n{PETS}```\n",
    ],
)
def test_untidy_files(write, judge, text):
    assert judge(write(text)).cells == PET_CELLS


@pytest.mark.parametrize(
    "text", ["1;0,9\n0;0,25\n1;0,4\n0;1E-3\n", '1,"0,9"\n0,"0,25"\n1,"0,4"\n0,0\n']
)
def test_decimal_commas(write, judge, text):
    report = judge(write(f"actual{text[1]}probability\n{text}"))
    assert report.cells == {(0, 0): 2, (1, 0): 1, (1, 1): 1}


@pytest.mark.parametrize("value", ["1,234", "73%", "high", "1.234,5"])
def test_a_score_that_is_no_plain_number_is_refused(write, refusal, value):
    message = refusal(write(f'actual,s\n1,0.5\n0,"{value}"\n0,0.25\n'), "--score", "s")
    assert f"'{value}', in line 3 of run.csv" in message


@pytest.mark.parametrize("rows", [0, 3000])
def test_another_encoding_is_asked_for(write, judge, refusal, rows):
    name = write((PETS + "dog,dog\n" * rows + "café,café\n").encode("cp1252"))
    assert f"Line {rows + 5:,} of run.csv is not UTF-8" in refusal(name)
    assert "--encoding" in refusal(name)
    assert judge(name, "--encoding", "cp1252").cells["café", "café"] == 1
    assert "no text encoding" in refusal(name, "--encoding", "klingon")


@pytest.mark.parametrize("separator", ",\t")
def test_two_stray_quotes_that_pair_up_stop_the_run(write, refusal, separator):
    text = 'note,actual,predicted\nx,cat,cat\n"Hello,cat,dog\nx,cat,cat\nworld",dog,dog\n'
    assert "line 3 of run.csv joins 3 lines" in refusal(write(text.replace(",", separator)))


@pytest.mark.parametrize("note", ["x", ""])
@pytest.mark.parametrize("layout", ["{note},{0},{1}", "{0},{note},{1}", "{0},{1},{note}"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_stray_quotes_far_down_a_file_stop_the_run_too(write, refusal, judge, note, layout, ending):
    def file(*notes):
        header = layout.format("actual", "predicted", note="note")
        rows = [layout.format("cat", "dog", note=text) for text in [note] * 5000 + list(notes)]
        return write(ending.join([header, *rows, layout.format("dog", "dog", note=note), ""]))

    assert "line 5,002 of run.csv joins 2 lines" in refusal(file('"Hello', 'size 5"'))
    assert judge(file(f'"Well,{ending}yes, fine"')).cells["cat", "dog"] == 5001


def test_rows_above_the_header_are_no_title(write, refusal, judge):
    assert "Line 1 of run.csv looks like a row" in refusal(write("cat,dog\n" + PETS))
    assert judge(write("Run 4\n\n" + PETS)).says("Passed over 1 line above the header")


def test_zstandard(write, judge, refusal, tmp_path):
    duckdb.sql(f"COPY (FROM '{write(PETS + 'dog,dog' + chr(10))}', range(9000)) TO 'run.csv.zst'")
    assert judge("run.csv.zst")["n"] == 4 * 9000
    assert "cut.zst" in refusal(write((tmp_path / "run.csv.zst").read_bytes()[:-20], "cut.zst"))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_an_archive_that_was_cut_short_is_refused(write, refusal, pack):
    assert "cut short" in refusal(write(pack(PETS.encode() * 500)[:-6]))


def test_typed_values_are_read_as_their_text(write, judge):
    write("")
    rows = "(1, 1.0, true), (0, 'nan'::DOUBLE, false), (0, 0.0, true), (NULL, 1.0, true)"
    duckdb.sql(f"COPY (FROM (VALUES {rows}) t(actual, a, b)) TO 'run.parquet'")
    report = judge("run.parquet", "--predicted", "a", "--missing", "drop")
    assert report.cells == {(0, 0): 1, (1, 1): 1}
    assert report["left_out"] == {"missing_actual": 1, "missing_predicted": 1, "ignored": 0}
    assert judge("run.parquet", "--predicted", "b").cells == {(0, 0): 1, (0, 1): 1, (1, 1): 1}


def test_json_numbers_stay_exact_and_absent_keys_are_missing(write, judge, refusal):
    big = 1234567890123456789012
    records = [
        {"gold": big, "pred": big + 1},
        {"gold": big + 1, "pred": str(big + 1)},
        {"gold": big},
    ]
    name = write("\n".join(map(json.dumps, records)), "run.jsonl")
    assert "in record 3 of run.jsonl" in refusal(name)
    assert judge(name, "--missing", "drop").cells == {(big, big + 1): 1, (big + 1, big + 1): 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"actual": [1, 0], "predicted": [1]}', "'actual' has 2 and 'predicted' has 1"),
        ('{"actual": [1, 0], "predicted": [1, 1],}', "not well-formed JSON, in line 1"),
        ('{"actual": 1, "predicted": 1}\n{"actual": 1, "pre\n', "run.json"),
        ('{"actual": 1, "predicted": 1}\n' * 2000 + '{"actual": 1,\n', "run.json"),
        ('[["a", "b"], ["a", "a"]]', "Record 1"),
        ('{"actual": ' + "[" * 50_000 + "]" * 50_000 + "}", "run.json"),
        ("[]", "no rows"),
        ("", "no rows"),
        ("\u2003\n", "no rows"),
        ("actual,predicted\n", "no rows"),
        ("\x89PNG\r\n\x1a\n" + "\0" * 99, "is not CSV"),
    ],
    ids=range(11),
)
def test_what_is_not_a_table_is_refused(write, refusal, text, expected):
    assert expected in refusal(write(text, "run.json"))


def test_sheets(write, judge, refusal):
    pets = [line.split(",") for line in PETS.split()]
    name = write(as_workbook({"About": [["Run 4"]], "Empty": [], "Test": pets}), "run.xlsx")
    assert judge(name).cells == PET_CELLS
    assert judge(name).says("passed over 'About'")
    write(as_workbook({"Train": pets + pets[1:], "Test": pets}), name)
    assert "'Train' and 'Test'" in refusal(name)
    assert judge(name, "--sheet", "Test")["n"] == judge(name, "--sheet", "2")["n"] == 3
    assert "no sheet 'Dev'" in refusal(name, "--sheet", "Dev")


def test_cells_of_a_workbook(write, judge, refusal):
    lines = [[], [], ["actual", "predicted"], [1, 1.0], ["0", False], [], [0, "#N/A"]]
    name = write(as_workbook({"Sheet": lines}), "run.xlsx")
    assert "in row 7 of run.xlsx" in refusal(name)
    assert judge(name, "--missing", "drop").cells == {(0, 0): 1, (1, 1): 1}


def test_limits_of_a_workbook(write, refusal, monkeypatch):
    book = need("openpyxl").Workbook()
    book.active["A1"], book.active["XFD1048576"] = "actual", "stray"
    book.save(write("", "far.xlsx"))
    assert "spans more than" in refusal("far.xlsx")
    monkeypatch.setattr(sheets, "MAX_UNPACKED", 100)
    assert "unpacks to more than" in refusal("far.xlsx")


def test_limits_of_a_row(write, judge, refusal):
    def with_note(size):
        return write("actual,predicted,note\n" + "a,a,\n" * 2000 + f'b,b,"{"x" * size}"\n')

    assert judge(with_note(table.MAX_LINE // 2))["n"] == 2001
    assert "Line 2,002 of run.csv is longer than 8 MB" in refusal(with_note(table.MAX_LINE))
    assert "50,000 columns" in refusal(write("x," * table.MAX_COLUMNS + "actual,predicted\n"))
