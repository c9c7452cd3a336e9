"""Blocks as Markdown and as LaTeX."""

import re
from collections.abc import Iterator, Sequence

from unconfuse.analysis.blocks import Bullets, Heading
from unconfuse.output import visible
from unconfuse.render.grid import Grid
from unconfuse.render.layout import Laid

# An underscore inside a word marks nothing, and a bare address would become a link.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_MARKDOWN_OPENER = re.compile(r"^(\d*)([#+=-]|(?<=\d)[.)](?= ))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # After a line break or an \item these would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_NEEDS_UNICODE = (
    "% Some names here are not ASCII, and pdfLaTeX stops at letters outside the Latin alphabet.\n"
    "% Compile with XeLaTeX or LuaLaTeX, and choose a font that has them with fontspec.\n"
)


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", visible(text)).translate(_ENTITIES)


def _markdown_line(text: str) -> str:
    return _MARKDOWN_OPENER.sub(r"\1\\\2", _markdown(text).strip())


def as_markdown(blocks: Sequence[Laid]) -> str:
    return "\n\n".join("\n".join(_markdown_block(block)) for block in blocks) + "\n"


def _markdown_block(block: Laid) -> Iterator[str]:
    if isinstance(block, Grid):
        header = list(block.header)
        if block.spanner:
            header[0] = f"{header[0]} (rows) / {block.spanner} (columns)"
        rule = [":--" if align == "l" else "--:" for align in block.align]
        rows = [[_markdown(cell.in_full) for cell in row] for row in block.rows]
        yield from (f"| {' | '.join(row)} |" for row in ([*map(_markdown, header)], rule, *rows))
    elif isinstance(block, Bullets):
        yield from (f"- {_markdown_line(item)}" for item in block.items)
    else:
        yield "## " * isinstance(block, Heading) + _markdown_line(block.text)


def _latex(text: str) -> str:
    return visible(text).translate(_LATEX)


def as_latex(blocks: Sequence[Laid]) -> str:
    """A fragment to `\\input`, which needs no package."""
    text = "\n\n".join("\n".join(_latex_block(block)) for block in blocks) + "\n"
    return text if text.isascii() else _NEEDS_UNICODE + text


def _latex_block(block: Laid) -> Iterator[str]:
    if isinstance(block, Grid):
        yield rf"\noindent\begin{{tabular}}{{{block.align}}}"
        yield r"\hline"
        if block.spanner:
            yield rf" & \multicolumn{{{len(block.align) - 1}}}{{c}}{{{_latex(block.spanner)}}} \\"
        yield " & ".join(map(_latex, block.header)) + r" \\ \hline"
        yield from (" & ".join(_latex(cell.in_full) for cell in row) + r" \\" for row in block.rows)
        yield r"\hline"
        yield r"\end{tabular}"
    elif isinstance(block, Bullets):
        yield r"\begin{itemize}"
        yield from (rf"\item {_latex(item)}" for item in block.items)
        yield r"\end{itemize}"
    elif isinstance(block, Heading):
        yield rf"\subsection*{{{_latex(block.text)}}}"
    else:
        yield rf"\noindent {_latex(block.text)}"
