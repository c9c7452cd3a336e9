"""Groups from a column of numbers."""

from itertools import pairwise

import numpy as np
import pytest

import unconfuse as uc

RANDOM = np.random.default_rng(0)
ROWS = 20_000
ACTUAL = RANDOM.integers(0, 2, ROWS)
COLUMNS = {
    "hundredths": RANDOM.integers(0, 100, ROWS) / 100,
    "narrow float32": (RANDOM.integers(0, 1000, ROWS) / 1000).astype(np.float32),
    "skewed": RANDOM.lognormal(10, 2, ROWS),
    "far from 0": RANDOM.normal(-122.4, 0.05, ROWS),
    "signed": RANDOM.normal(0, 3, ROWS).round(1),
    "mostly 0": RANDOM.exponential(5, ROWS) * (RANDOM.random(ROWS) < 0.2),
}


def sizes(groups):
    return {name: part.n for name, part in groups.items()}


def by(values, name="x", **options):
    labels = ACTUAL[: len(values)]
    return uc.by_group(labels, labels, {name: values}, **options)


def test_an_even_spread_gets_even_edges():
    ages = np.arange(20, 100).repeat(10)
    decades = {f"{low} to <{low + 10}": 100 for low in range(30, 90, 10)}
    assert list(sizes(by(ages, "age")).items()) == [("<30", 100), *decades.items(), (">=90", 100)]


@pytest.mark.parametrize("name", COLUMNS)
def test_each_range_holds_the_rows_that_its_title_says(name, csv_file):
    values = COLUMNS[name]
    found = sizes(by(values))
    edges = [-np.inf, *(float(title.split("<")[1]) for title in list(found)[:-1]), np.inf]
    written = values.astype(str).astype(float)
    expected = [((written >= low) & (written < high)).sum() for low, high in pairwise(edges)]
    assert list(found.values()) == expected
    assert 2 < len(found) <= 12
    ordered = np.sort(values).astype(str)
    assert sizes(uc.read(csv_file(actual=ACTUAL, predicted=ACTUAL, x=ordered), groups="x")) == found


@pytest.mark.parametrize("name", COLUMNS)
def test_saved_parts_add_up_to_the_ranges_of_the_whole(name, tmp_path):
    values = np.sort(COLUMNS[name])
    by(values[:30]).save(tmp_path / "a.json")
    by(values[30:5000]).save(tmp_path / "b.json")
    total = uc.load(tmp_path / "a.json") + uc.load(tmp_path / "b.json") + by(values[5000:])
    assert sizes(total) == sizes(by(values))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("year", range(1990, 2025)),
        ("site", range(3000)),
        ("age", range(10, 30)),
        ("rate", [0.1, 0.01, 0.001]),
        ("icd_code", np.arange(25001, 25100) / 100),
    ],
)
def test_codes_and_a_few_values_stay_groups(name, values):
    assert list(by(list(values), name)) == sorted(values)


def test_missing_is_a_group_after_the_ranges(csv_file):
    file = csv_file(actual=[0, 1] * 51, predicted=[0, 1] * 51, age=[*range(100), "NA", ""])
    assert list(sizes(uc.read(file, groups="age")).items())[-2:] == [(">=90", 10), (None, 2)]


def test_exact_labels_keeps_each_number_that_was_counted(tmp_path):
    values = COLUMNS["skewed"][:500]
    assert list(by(values, exact_labels=True)) == sorted(values)
    by(values).save(tmp_path / "saved.json")
    assert list(uc.read(tmp_path / "saved.json", exact_labels=True)) == list(by(values))
