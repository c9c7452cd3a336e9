"""The command on files of many kinds, as a whole process, beside the bare engine or a script."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.harness import COMMAND, SIZES, Job, Peer, close, output_of, predictions
from benchmarks.targets import DUCKDB_SCRIPT, NAMES, PANDAS_SCRIPT, same_accuracy

WITHIN = 1 / 1.2
READ = "import sys, pandas\nfrom sklearn import metrics\nframe = pandas.read_csv(sys.argv[1])\n"
SCRIPTS = {
    "threshold": "_, recall, cuts = "
    "metrics.roc_curve(frame.actual, frame.score, drop_intermediate=False)\n"
    "print(cuts[(recall >= 0.9).argmax()])",
    "compare": "from statsmodels.stats.contingency_tables import mcnemar\n"
    "a, b = frame.predicted == frame.actual, frame.other == frame.actual\n"
    "print(mcnemar(pandas.crosstab(a, b)).pvalue, b.mean() - a.mean())",
    "groups": "for _, rows in frame.groupby('site'):\n"
    "    print(metrics.classification_report(rows.actual, rows.predicted, zero_division=0))\n"
    "print(metrics.accuracy_score(frame.actual, frame.predicted))",
}


def ours(*arguments: object):
    return lambda: output_of(COMMAND, *arguments, "--format", "json")


def script(text: str, file: Path):
    return lambda: output_of(sys.executable, "-c", text, file)


def format_jobs(folder: Path, rows: int) -> Iterator[Job]:
    actual, predicted = (pd.Categorical.from_codes(one, NAMES) for one in predictions(rows, 10))
    frame = pd.DataFrame({"actual": actual, "predicted": predicted})
    files = {"Parquet": "rows.parquet", "gzipped CSV": "rows.csv.gz", "JSON Lines": "rows.jsonl"}
    for name in files.values():
        duckdb.sql(f"COPY (SELECT * FROM frame) TO '{folder / name}'")
    if rows < SIZES[-1]:
        files["500-column CSV"] = "wide.csv"
        features = ", ".join(f"round(random(), 3) AS f{place}" for place in range(498))
        duckdb.sql(f"COPY (SELECT {features}, * FROM frame) TO '{folder / 'wide.csv'}'")
    for kind, name in files.items():
        peer = Peer("DuckDB", script(DUCKDB_SCRIPT, folder / name), WITHIN, same_accuracy)
        yield Job(f"report, {kind}", ours("report", folder / name), [peer])
    if rows < SIZES[-1]:
        frame.to_excel(folder / "rows.xlsx", index=False)
        reading = PANDAS_SCRIPT.replace(
            "read_csv(sys.argv[1]", "read_excel(sys.argv[1], engine='calamine'"
        )
        peer = Peer("pandas, scikit-learn", script(reading, folder / "rows.xlsx"), 2, same_accuracy)
        yield Job("report, xlsx", ours("report", folder / "rows.xlsx"), [peer])


def task_jobs(folder: Path, rows: int) -> Iterator[Job]:
    actual, predicted = predictions(rows, 2)
    random, file = np.random.default_rng(1), folder / "tasks.csv"
    columns = {
        "actual": actual,
        "predicted": predicted,
        "other": actual ^ (random.random(rows) < 0.11),
        "score": (random.normal(size=rows) + actual).round(6),
        "site": random.integers(0, min(1000, rows // 50), rows),
    }
    duckdb.from_df(pd.DataFrame(columns)).write_csv(str(file))

    def peer(task: str, agrees) -> list[Peer]:
        return [Peer("pandas, scikit-learn", script(READ + SCRIPTS[task], file), 2, agrees)]

    def same(pick):
        return lambda ours, theirs: close(pick(json.loads(ours)), float(theirs.split()[-1]))

    yield Job(
        "threshold",
        ours("threshold", file, "--score", "score", "--min-recall", 0.9),
        peer("threshold", same(lambda report: report["threshold"])),
    )
    yield Job(
        "compare",
        ours("compare", file, "--predicted", "predicted", "--predicted", "other"),
        peer(
            "compare", same(lambda report: report["pairs"][0]["differences"]["accuracy"]["value"])
        ),
    )
    yield Job(
        "report, up to 1,000 groups",
        ours("report", file, "--by", "site"),
        peer("groups", same_accuracy),
    )


def jobs() -> Iterator[Job]:
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for make in (format_jobs, task_jobs):
                for job in make(Path(folder), rows):
                    yield job._replace(name=f"{job.name}, {rows:,} rows")
