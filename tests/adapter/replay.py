"""A pytest plugin that also hands the adapter every call that scikit-learn's tests make."""

import functools
import json
import sys
import warnings
from collections import Counter
from pathlib import Path

import sklearn.metrics
from adapter.sides import THEIRS, difference, outcome

HOMES = {function.__module__ for function in THEIRS.values()}

calls = Counter()
differences = []


def both_sides(name):
    @functools.wraps(THEIRS[name])
    def call(*args, **kwargs):
        if sys._getframe(1).f_globals["__name__"] in HOMES:
            # One of scikit-learn's metrics is calling another.
            return THEIRS[name](*args, **kwargs)
        theirs = outcome(THEIRS[name], args, kwargs)
        calls.update([name, *["errors"] * bool(theirs.error), *["warnings"] * bool(theirs.caught)])
        if found := difference(name, args, kwargs, theirs):
            differences.append(f"{name}{args!r:.300} {kwargs!r:.300}: {found:.600}")
        for one in theirs.caught:
            warnings.warn(one.message, stacklevel=2)
        if theirs.error:
            raise theirs.error
        return theirs.result

    return call


for name in THEIRS:
    setattr(sklearn.metrics, name, both_sides(name))
    # Pickle looks a function up in the module that defined it.
    setattr(sys.modules[THEIRS[name].__module__], name, getattr(sklearn.metrics, name))


def pytest_sessionfinish():
    Path("replayed.json").write_text(json.dumps({"calls": calls, "differences": differences}))
