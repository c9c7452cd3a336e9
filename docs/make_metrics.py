"""Rewrites the tables of metrics.md from the registry: python docs/make_metrics.py"""

from pathlib import Path

from unconfuse.render.explain import TOOLS, by_theme, peer_names, span

PAGE = Path(__file__).with_name("metrics.md")
MARK = "<!-- make_metrics.py writes everything below. -->"


def table(headings, rows):
    return [f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)]


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def meaning(metric):
    subject = "class" if metric.scope == "class" else "matrix"
    return [
        code([metric.name]),
        metric.notes["Question"],
        subject if metric.worst is None else "class, average",
        span(metric),
        metric.better or "",
        code(metric.aliases),
        metric.notes.get("Source", ""),
    ]


def elsewhere(metric):
    names = {tool: [] for tool in TOOLS}
    for tool, name, keyword in peer_names(metric):
        names[tool].append(f"{name} (`{keyword}`)" if keyword else name)
    return [code([metric.name]), *(", ".join(theirs) for theirs in names.values())]


def page():
    themes = by_theme()
    lines = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, "", "## All metrics"]
    headings = ["Name", "Question", "Of", "Range", "Better", "Aliases", "Source"]
    for theme, metrics in themes.items():
        lines += ["", f"### {theme}", "", *table(headings, map(meaning, metrics))]
    shared = [metric for metrics in themes.values() for metric in metrics if metric.peers]
    lines += ["", "## Names in other tools", ""]
    lines += ["A keyword in brackets is what to pass to `cm.metric` to get that figure.", ""]
    lines += table(["Here", *TOOLS.values()], map(elsewhere, shared))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
