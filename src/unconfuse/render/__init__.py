"""The report model as text, JSON, CSV, Markdown, LaTeX, plots and HTML. No statistics."""
