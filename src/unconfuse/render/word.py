"""Blocks as a Word document, whose tables are real ones that an author can restyle."""

from collections.abc import Sequence
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Pt, RGBColor
from docx.table import _Cell

from unconfuse.analysis.blocks import Bullets, Heading
from unconfuse.output import visible
from unconfuse.render.grid import Grid, width_of
from unconfuse.render.layout import Laid

#: The characters of a table's type that fit across a page.
WIDTH = 84
_TEXT_WIDTH, _TABLE_TYPE, _NOTE_TYPE = Inches(6.5), Pt(9), Pt(9)
# XML has no place for these two, which `visible` lets through.
_NOT_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}


def write_document(blocks: Sequence[Laid], path: Path) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Normal"].font.name = "Times New Roman"
    document.styles["Heading 2"].font.color.rgb = RGBColor(0, 0, 0)
    for block in blocks:
        if isinstance(block, Grid):
            _add_table(document, block)
        elif isinstance(block, Bullets):
            for item in block.items:
                document.add_paragraph(_text(item), "List Bullet")
        elif isinstance(block, Heading):
            document.add_heading(_text(block.text), 2)
        else:
            run = document.add_paragraph().add_run(_text(block.text))
            run.bold = block.tone == "strong" or None
            run.font.size = _NOTE_TYPE if block.tone == "quiet" else None
    document.save(str(path))


def _text(text: str) -> str:
    return visible(text).translate(_NOT_XML)


def _add_table(document: Document, grid: Grid) -> None:
    """With three rules, as journals set tables."""
    texts = [list(grid.header), *([cell.in_full for cell in row] for row in grid.rows)]
    widths = [max(map(width_of, column)) + 3 for column in zip(*texts, strict=True)]
    if grid.spanner:
        texts.insert(0, [""] * len(widths))
    headings = len(texts) - len(grid.rows) if any(grid.header) else 0
    texts = texts if headings else texts[1:]
    table = document.add_table(len(texts), len(widths))
    table.autofit = False
    unit = _TEXT_WIDTH // max(sum(widths), WIDTH)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Emu(unit * width)
    for index, (row, line) in enumerate(zip(table.rows, texts, strict=True)):
        for cell, text, align, column in zip(
            row.cells, line, grid.align, table.columns, strict=True
        ):
            cell.width = column.width
            _fill(cell, text, align, is_heading=index < headings)
            _rule(cell, top=index == 0, bottom=index + 1 in (headings, len(texts)))
        if index < headings:
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    if grid.spanner:
        spanner = table.cell(0, 1).merge(table.cell(0, len(widths) - 1))
        _fill(spanner, grid.spanner, "c", is_heading=True)
    document.add_paragraph().paragraph_format.space_after = Pt(0)


def _fill(cell: _Cell, text: str, align: str, *, is_heading: bool) -> None:
    paragraph = cell.paragraphs[0]
    sides = {"r": WD_ALIGN_PARAGRAPH.RIGHT, "c": WD_ALIGN_PARAGRAPH.CENTER}
    paragraph.alignment = sides.get(align, WD_ALIGN_PARAGRAPH.LEFT)
    paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(1.5)
    if text:
        run = paragraph.add_run(_text(text))
        run.bold, run.font.size = is_heading or None, _TABLE_TYPE


def _rule(cell: _Cell, **sides: bool) -> None:
    if any(sides.values()):
        borders = OxmlElement("w:tcBorders")
        for side in filter(sides.get, sides):
            borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
        cell._tc.get_or_add_tcPr().append(borders)
