"""Cells of a sheet that are merged down a column, as pandas writes a repeated index."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import python_calamine as calamine

from unconfuse.errors import InputError
from unconfuse.files.delimited import TITLE_ROWS
from unconfuse.files.headings import actual_rank, is_header, predicted_rank

_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(?!1")')


def may_have_merges(path: str) -> bool:
    """The reader refuses to look for them in OpenDocument, so it is asked only if there are any."""
    if not zipfile.is_zipfile(path):
        return True
    with zipfile.ZipFile(path) as archive:
        return "content.xml" not in archive.namelist() or bool(
            _ROWS_SPANNED.search(archive.read("content.xml"))
        )


def unmerged(
    sheet: calamine.CalamineSheet, rows: Iterator[list[str]], name: str, named: Sequence[str]
) -> Iterator[list[str]]:
    """The rows, with each merged cell's text in all of its rows. A heading stays in its own."""
    first_column = sheet.start[1] if sheet.start else 0
    # By column, the last row of the merged cell that starts in each row.
    spans: dict[int, dict[int, int]] = defaultdict(dict)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right >= first_column:
            spans[left - first_column][top] = bottom
    merged: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows):
        if spans and number < TITLE_ROWS and is_header(row, named):
            for bottoms in spans.values():
                bottoms.pop(number, None)
            _refuse_tall_cases(row, spans, name, named)
        # A row with nothing of its own is only the lower half of a tall one.
        for at, bottoms in spans.items() if any(row) else ():
            if number in bottoms and at < len(row):
                merged[at] = row[at], bottoms[number]
            elif at in merged and number <= merged[at][1]:
                row[at] = merged[at][0]
        yield row


def _refuse_tall_cases(
    header: Sequence[str], spans: Mapping[int, Mapping[int, int]], name: str, named: Sequence[str]
) -> None:
    judged = [
        spans.get(at)
        for at, heading in enumerate(header)
        if heading in named or actual_rank(heading) == 2 or predicted_rank(heading) == 2
    ]
    if len(judged) > 1 and judged[0] and all(one == judged[0] for one in judged):
        raise InputError(
            f"From row {min(judged[0]) + 1:,} of {name}, the actual and the predicted cells are "
            "merged over the same rows, which may be one case or several.",
            "Give each case one row. In pandas, save with merge_cells=False.",
        )
