"""The repr of a result: its summary, first table and notes."""

from jupyter_rr.results.content import ResultContent
from jupyter_rr.results.tables import escape_html, format_table_html, format_table_text

MAX_PREVIEW_ROWS = 15


def _describe_tables(names: list[str]) -> str:
    return f"In full in .tables(): {', '.join(names)}."


def format_preview_text(result: ResultContent) -> str:
    """Return the text repr of `result`."""
    tables = result.tables()
    parts = ["\n".join([result.title, *result.summary()])]
    if tables:
        first_table = format_table_text(next(iter(tables.values())), MAX_PREVIEW_ROWS)
        parts.append(f"{first_table}\n{_describe_tables(list(tables))}")
    if result.notes:
        parts.append("\n".join(["Notes", *(f"- {note}" for note in result.notes)]))
    return "\n\n".join(parts)


def format_preview_html(result: ResultContent) -> str:
    """Return the HTML repr of `result`."""
    tables = result.tables()
    parts = [f"<p><strong>{escape_html(result.title)}</strong></p>"]
    if summary := result.summary():
        parts.append(f"<p>{'<br>'.join(map(escape_html, summary))}</p>")
    if tables:
        parts.append(format_table_html(next(iter(tables.values())), MAX_PREVIEW_ROWS))
        parts.append(f'<p style="opacity: 0.7">{escape_html(_describe_tables(list(tables)))}</p>')
    if result.notes:
        notes = "".join(f"<li>{escape_html(note)}</li>" for note in result.notes)
        parts.append(f"<p><strong>Notes</strong></p><ul>{notes}</ul>")
    return f'<div class="rr-result">{"".join(parts)}</div>'
