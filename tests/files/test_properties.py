"""Seeded searches for the next misread: a result is right or refused, never another number."""

import numpy as np
import pandas as pd
import pytest
from files.generated import (
    FIRM_ACTUAL,
    LOOSE_ACTUAL,
    UNKNOWN_ACTUAL,
    cells_of,
    made_table,
    suggested,
    write_split,
)
from support import DATA, absent, need

import unconfuse as uc

FAULTS = DATA.parent / "faults"


def cells(result):
    counts = result.to_numpy()
    labels = result.labels
    return {(labels[row], labels[at]): counts[row, at] for row, at in np.argwhere(counts)}


@pytest.mark.parametrize("names", [FIRM_ACTUAL, LOOSE_ACTUAL], ids=["firm", "loose"])
def test_decoys_never_give_another_number(names, tmp_path):
    refused, seeds = 0, range(40)
    for seed in seeds:
        made = made_table(seed, names)
        try:
            result = uc.read(write_split(made.frame, tmp_path / str(seed), seed))
        except uc.InputError:
            refused += 1
        else:
            assert cells(result) == made.cells, seed
    assert refused <= 0.1 * len(seeds)


@pytest.mark.parametrize("seed", range(12))
def test_an_unknown_name_stops_and_the_first_command_is_right(seed, tmp_path, command):
    made = made_table(seed, UNKNOWN_ACTUAL)
    done = command("report", write_split(made.frame, tmp_path / "run", seed), "--format", "json")
    assert done.status == 2
    first, *others = [command(*arguments) for arguments in suggested(done.err)]
    assert cells_of(first.json) == made.cells
    assert [other.status for other in others] == [0] * len(others)


@pytest.mark.parametrize("seed", range(12))
def test_a_table_of_counts_is_never_read_as_cases(seed, tmp_path, command):
    made = made_table(seed, FIRM_ACTUAL)
    name = ["count", "n", "size", "Freq"][seed % 4]
    by = [made.actual, made.predicted] + ["site"] * (seed % 3 == 0)
    many = pd.concat([made.frame.assign(site=site) for site in "ab" * 3])
    many.groupby(by).size().rename(name).to_csv(tmp_path / "counts.csv")
    done = command("report", tmp_path / "counts.csv", "--format", "json")
    if done.status:
        done = command(*suggested(done.err)[0])
    assert cells_of(done.json) == {pair: 6 * rows for pair, rows in made.cells.items()}


@pytest.mark.parametrize("seed", range(6))
def test_every_form_of_a_table_gives_one_result(seed, tmp_path):
    polars = need("polars")
    frame, actual, predicted, right = made_table(seed, FIRM_ACTUAL)
    frame.to_csv(tmp_path / "run.csv", index=False)
    frame.to_parquet(tmp_path / "run.parquet")
    frame.to_json(tmp_path / "run.jsonl", orient="records", lines=True)
    frame.to_excel(tmp_path / "run.xlsx", index=False)
    results = [uc.read(path) for path in sorted(tmp_path.iterdir())]
    results += [
        uc.confusion_matrix(actual, predicted, data=data)
        for data in (frame, polars.from_pandas(frame))
    ]
    results.append(uc.confusion_matrix(frame[actual].to_numpy(), frame[predicted].to_numpy()))
    for result in results:
        assert cells(result) == right
        assert (result.labels, result.positive) == (results[0].labels, results[0].positive)


def test_every_command_that_a_faulty_file_suggests_works(command):
    if not FAULTS.exists():
        absent("../shared/faults")
    tried = 0
    for path in sorted(FAULTS.glob("*/*")):
        done = command("report", path, "--format", "json")
        for arguments in suggested(done.err):
            again = command(*arguments)
            # A file may leave two things open, and the second answer must then be the last.
            last = [command(*more) for more in suggested(again.err)] or [again]
            assert [one.status for one in last] == [0] * len(last), (arguments, again.err)
            tried += 1
    assert tried > 20
