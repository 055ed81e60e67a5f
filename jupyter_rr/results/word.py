"""A `Paper` as a Word document."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

from jupyter_rr.results.paper import Paper
from jupyter_rr.results.tables import to_single_line, to_text_rows

if TYPE_CHECKING:
    from docx.document import Document
    from docx.table import _Cell

_MARGIN_POINTS = 72
_MAX_COLUMN_CHARACTERS = 40
_MAX_PORTRAIT_CHARACTERS = 95
_PADDING_CHARACTERS = 3


def to_docx(paper: Paper) -> bytes:
    """Return a document with the table and its note, the paragraph and its references."""
    import docx
    from docx.shared import Pt

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    font = document.styles["Normal"].font
    font.name, font.size = "Times New Roman", Pt(11)
    document.add_paragraph().add_run(to_single_line(paper.caption)).italic = True
    _add_table(document, to_text_rows(paper.table), paper.stubs)
    note = document.add_paragraph()
    note.paragraph_format.space_before = Pt(6)
    note.add_run("Note. ").italic = True
    note.add_run(to_single_line(paper.note))
    for heading, paragraphs in (("Method", [paper.paragraph]), ("References", paper.references)):
        if paragraphs:
            document.add_paragraph().add_run(heading).bold = True
        for text in paragraphs:
            document.add_paragraph(to_single_line(text))
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _measure_columns(rows: list[list[str]]) -> list[int]:
    """Return each column's width in characters: its longest cell, or its header's longest word."""
    widths = []
    for header, *cells in zip(*rows, strict=True):
        longest = max(map(len, [*header.split(), *(cells or [header])]))
        widths.append(min(longest, _MAX_COLUMN_CHARACTERS) + _PADDING_CHARACTERS)
    return widths


def _add_table(document: Document, rows: list[list[str]], stub_count: int) -> None:
    """Add a table with rules above and below its header and at its end, as wide as the page."""
    from docx.enum.section import WD_ORIENT
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Emu, Pt

    character_counts = _measure_columns(rows)
    page: Any = document.sections[0]
    page.left_margin = page.right_margin = Pt(_MARGIN_POINTS)
    if sum(character_counts) > _MAX_PORTRAIT_CHARACTERS:
        page.orientation = WD_ORIENT.LANDSCAPE
        page.page_width, page.page_height = page.page_height, page.page_width
    text_width = page.page_width - Pt(2 * _MARGIN_POINTS)
    table = document.add_table(0, len(character_counts))
    for column, character_count in zip(table.columns, character_counts, strict=True):
        column.width = Emu(int(text_width * character_count / sum(character_counts)))
    for row_index, texts in enumerate(rows):
        row = table.add_row()
        edges = []
        if row_index == 0:
            edges = ["top", "bottom"]
            # python-docx has no public call for a header that repeats on each page.
            row._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {nsdecls('w')}/>"))
        elif row_index == len(rows) - 1:
            edges = ["bottom"]
        for column_index, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(text).font.size = Pt(10)
            paragraph.paragraph_format.space_after = Pt(2)
            if column_index >= stub_count:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if edges:
                _add_borders(cell, edges)


def _add_borders(cell: _Cell, edges: list[str]) -> None:
    """Add rules at the `edges` of `cell`, for which python-docx has no public call."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    rules = "".join(f'<w:{edge} w:val="single" w:sz="6"/>' for edge in edges)
    cell._tc.get_or_add_tcPr().append(
        parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>")
    )
