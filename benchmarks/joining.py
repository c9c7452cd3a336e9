"""Joining predictions to their truth by a text id, beside DuckDB with no checks at all."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.harness import COMMAND, Job, Peer, output_of

ROWS = 10_000_000
_BARE = """
import duckdb, sys
answers, truth, memory = sys.argv[1:]
duckdb.execute("SET enable_progress_bar = false" + (memory and f"; SET memory_limit = '{memory}'"))
cells = duckdb.execute(
    "SELECT t.label, p.label, count(*) FROM read_csv(?) t JOIN read_csv(?) p USING (id) "
    "GROUP BY ALL", [truth, answers]
).fetchall()
print(sum(rows for actual, predicted, rows in cells if actual != predicted))
"""


def jobs() -> Iterator[Job]:
    with TemporaryDirectory() as folder:
        answers, truth = Path(folder, "answers.csv"), Path(folder, "truth.csv")
        # 7919 is prime, so the predictions have every id once, in another order.
        for path, step, slip in ((truth, 1, "0"), (answers, 7919, "(i % 5 = 0)::INTEGER")):
            duckdb.execute(
                f"COPY (SELECT printf('case-%09d', i) AS id, 'class_' || hash(i + {slip}) % 10 "
                f"AS label FROM (SELECT range * {step} % {ROWS} AS i FROM range({ROWS}))) "
                f"TO '{path}'"
            )
        bare = partial(output_of, sys.executable, "-c", _BARE, answers, truth)

        def agrees(ours: str, theirs: str) -> bool:
            return json.loads(ours)["errors"] == int(theirs)

        yield Job(
            "Two CSV files of 10M rows, joined by a text id",
            partial(output_of, COMMAND, "report", answers, "--truth", truth, "--format", "json"),
            [
                Peer("DuckDB", partial(bare, ""), 1 / 1.2, agrees),
                Peer("DuckDB, in the same memory", partial(bare, "700MB"), 1 / 1.2, agrees),
            ],
        )
