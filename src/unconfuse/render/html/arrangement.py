"""A report's sections as the parts of a page. The matrix, classes and slider are special."""

from collections.abc import Iterable, Iterator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Bullets, Heading, Paragraph
from unconfuse.analysis.neighbourhoods import worst_blocks
from unconfuse.analysis.pictures import Chart
from unconfuse.analysis.settings import ALWAYS_LISTED
from unconfuse.analysis.words import group_title
from unconfuse.errors import counted
from unconfuse.render.grid import Grid
from unconfuse.render.html.charts import svg_chart
from unconfuse.render.html.classes import class_parts
from unconfuse.render.html.heatmap import heatmap, show_menu
from unconfuse.render.html.parts import Beside, Fold, Part
from unconfuse.render.html.slider import slider_parts
from unconfuse.render.layout import Laid, laid_out
from unconfuse.sections import sections_of
from unconfuse.sections.basis import Opening
from unconfuse.sections.comparison import Models
from unconfuse.sections.findings import Findings
from unconfuse.sections.groups import ByGroup
from unconfuse.sections.matrix import Matrix, TopConfusions
from unconfuse.sections.metrics import ByClass, Overall
from unconfuse.sections.scores import ScoreQuality
from unconfuse.sections.section import Section

_LARGEST_GRID = 30
#: A grid of up to so many classes leaves room beside it.
_SMALL_GRID = 10
_IN_BLOCKS = 20
#: The classes that a page lists. The models of a comparison share them.
MOST_CLASSES = 2_000
#: The models that a comparison draws and reports one by one. page.css has a colour for each.
MOST_MODELS = 6


def _laid(section: Section, blocks: Iterable[Block] | None = None) -> list[Part]:
    parts = laid_out(section.blocks() if blocks is None else blocks, section.settings)
    text = " ".join(words for part in parts for words in _words(part))
    if "FPR" in text and "false positive rate" not in text:
        parts.append(Paragraph("FPR is the false positive rate.", "quiet"))
    return [*parts]


def _words(part: Laid) -> Iterable[str]:
    if isinstance(part, Grid):
        return [*part.header, *(row[0].text for row in part.rows)]
    return part.items if isinstance(part, Bullets) else [part.text]


def _in_reading_order(analysis: Analysis) -> list[Section]:
    sections = sections_of(analysis)
    top = sections.index(analysis.once(Findings)) + 1
    return [*sections[:top], *sorted(sections[top:], key=lambda section: not section.is_urgent)]


def page_parts(analysis: Analysis) -> Iterator[Part]:
    for section in _in_reading_order(analysis):
        yield from _on_page(section, MOST_CLASSES)
    if analysis.is_comparison:
        yield from _model_by_model(analysis)


def _on_page(section: Section, most_classes: int) -> Iterator[Part]:
    analysis = section.analysis
    if isinstance(section, Matrix):
        yield from _matrix(section)
    elif isinstance(section, ByClass) and analysis.has_matrix and analysis.view.size > 2:
        yield from class_parts(section, most_classes)
    elif isinstance(section, ByClass):
        yield from _labels(section, most_classes)
    elif isinstance(section, ScoreQuality) and analysis.has_one_score:
        yield from slider_parts(section)
        yield from _laid(section)
    elif not (analysis.has_matrix and isinstance(section, Overall | TopConfusions)):
        yield from _with_charts(section)
    if isinstance(section, ByGroup) and analysis.has_matrix:
        yield from _group_matrices(section)


def _labels(section: ByClass, most: int) -> Iterator[Part]:
    """The worst labels and, a click away, the others too."""
    few, many = section.listed(section.settings.top), section.listed(most)
    keys = section.card.shown_by_class
    if len(many) <= len(few) or not keys:
        yield from _laid(section)
        return
    yield from _laid(section, section.table(few, keys))
    title = f"Show {counted(len(many), *section.analysis.nouns)}"
    yield Fold(title, _laid(section, section.table(many, keys)))


def _with_charts(section: Section) -> Iterator[Part]:
    parts = _laid(section, section.in_full())
    pictures = (offer.make() for offer in section.pictures() if offer.is_on_page)
    most = MOST_MODELS if isinstance(section, Models) else None
    charts: list[list[Part]] = [
        [svg_chart(one, most)] for one in pictures if isinstance(one, Chart)
    ]
    if charts and parts:
        columns = [parts[1:], *charts]
        # A lone chart leads, or on a phone it would lie under a long table.
        yield from (parts[0], Beside(columns[::-1] if len(charts) == 1 else columns))
    else:
        yield from parts


def _matrix(section: Matrix) -> Iterator[Part]:
    """The matrix, with the metrics and the top confusions beside it."""
    analysis, size = section.analysis, section.view.size
    metrics, top = _laid(analysis.once(Overall)), analysis.once(TopConfusions)
    confusions = _laid(top, top.in_full()) if size > 2 else []
    menu, real = show_menu(analysis), section.classes.real
    if size <= _LARGEST_GRID:
        key = _laid(section, section.key())
        grid = [Heading("Confusion matrix"), menu, heatmap(analysis), *key]
        tables = [metrics + confusions] if size <= _SMALL_GRID else [metrics, confusions]
        yield Beside([grid, *tables])
        return
    yield Beside([metrics, confusions])
    blocks = worst_blocks(section.cells, len(real), _IN_BLOCKS)
    if indices := [index for block in blocks for index in block.indices]:
        yield Heading("Classes that are confused with each other")
        yield Paragraph(
            f"The worst blocks of the matrix: {len(indices)} of its "
            f"{len(real):,} classes. Shares count the other classes too."
        )
        # Missed and spurious come last, as in the whole matrix.
        yield from (menu, heatmap(analysis, [*indices, *range(len(real), size)]))


def _group_matrices(section: ByGroup) -> Iterator[Part]:
    if len(section.groups) <= ALWAYS_LISTED and section.view.size <= _SMALL_GRID:
        columns: list[list[Part]] = [
            [Heading(group_title(group)), heatmap(part, fixed_scale=True)]
            for group, part in section.analysis.groups.items()
        ]
        yield Fold("The matrix of each group", [show_menu(section.analysis), Beside(columns)])


def _model_by_model(analysis: Analysis) -> Iterator[Part]:
    models = list(analysis.models.items())[:MOST_MODELS]
    yield Heading("Model by model")
    for name, model in models:
        own = (one for one in sections_of(model) if not (isinstance(one, Opening) or one.is_urgent))
        most = MOST_CLASSES // len(models)
        yield Fold(name, [part for section in own for part in _on_page(section, most)])
    if more := len(analysis.models) - len(models):
        yield Paragraph(f"Only the tables above hold the other {counted(more, 'model')}.", "quiet")


def notebook_parts(analysis: Analysis) -> Iterator[Part]:
    for section in _in_reading_order(analysis):
        parts = [] if isinstance(section, Matrix) else _laid(section)
        if isinstance(section, Matrix):
            top = analysis.once(TopConfusions)
            is_small = analysis.view.size <= ALWAYS_LISTED
            cells = [heatmap(analysis)] if is_small else _laid(top, top.in_full())
            yield Beside([cells, _laid(analysis.once(Overall))])
        elif isinstance(section, ByClass) and parts and isinstance(parts[0], Heading):
            yield Fold(parts[0].text, parts[1:])
        elif not (analysis.has_matrix and isinstance(section, Overall | TopConfusions)):
            yield from parts
