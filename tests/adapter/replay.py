"""A pytest plugin that also hands the adapter every call that scikit-learn's tests make."""

import functools
import json
import warnings
from collections import Counter
from pathlib import Path

import sklearn.metrics
from adapter.sides import THEIRS, difference, outcome

calls = Counter()
differences = []


def both_sides(name):
    @functools.wraps(THEIRS[name])
    def call(*args, **kwargs):
        theirs = outcome(THEIRS[name], args, kwargs)
        calls.update([name, *["errors"] * bool(theirs.error), *["warnings"] * bool(theirs.caught)])
        if found := difference(name, args, kwargs, theirs):
            differences.append(f"{name}{args!r:.300} {kwargs!r:.300}: {found:.600}")
        for one in theirs.caught:
            warnings.warn(one.message, stacklevel=2)
        if theirs.error:
            raise theirs.error
        return theirs.result

    # So that pickle finds the wrapper, and not the function that it wraps.
    call.__module__ = "sklearn.metrics"
    return call


for name in THEIRS:
    setattr(sklearn.metrics, name, both_sides(name))


def pytest_sessionfinish():
    Path("replayed.json").write_text(json.dumps({"calls": calls, "differences": differences}))
