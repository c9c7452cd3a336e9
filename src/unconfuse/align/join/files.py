"""Deciding what the files of one run are to each other, and reading each as that."""

from collections.abc import Sequence

from unconfuse.align.join.models import ModelsReading, model_names, split
from unconfuse.align.join.truth import Parts, TruthReading, read_truth
from unconfuse.errors import InputError, listed, option_name
from unconfuse.files import headings
from unconfuse.files.database import Engine
from unconfuse.files.formats.opening import open_table
from unconfuse.files.options import ReadOptions
from unconfuse.files.reading import SOURCE_FILE, Reading
from unconfuse.files.table import FileTable
from unconfuse.tally.tally import Origin, Source


def _refuse_on(wanted: ReadOptions) -> None:
    if "on" in wanted.options and "truth" not in wanted.options:
        on, truth, model = (option_name(keyword) for keyword in ("on", "truth", "model"))
        raise InputError(
            f"{on} pairs rows, and there are none to pair.",
            f"Leave it out, or name the actual labels' file with {truth} or the models' column "
            f"with {model}.",
        )


class Files:
    """The open files of one run, which are parts of one table or are each a model."""

    def __init__(
        self, engine: Engine, files: Sequence[str], wanted: ReadOptions, pooled: bool
    ) -> None:
        self._engine, self._files, self._wanted, self._pooled = engine, files, wanted, pooled
        self._truth = read_truth(engine, files, wanted) if "truth" in wanted.options else None
        own = wanted._replace(actual=None) if self._truth else wanted
        self._opened = {file: open_table(engine, file, own) for file in files}

    def reading(self) -> Reading:
        files, wanted = self._files, self._wanted
        model = wanted.options.get("model")
        if model not in (None, SOURCE_FILE):
            return self._long(model)
        if model is None and (wanted.purpose != "compare" or self._holds_models()):
            _refuse_on(wanted)
            return self._read(files, wanted)
        _refuse_unused(list(self._opened.values()), wanted)
        models = {
            name: self._read([file], _of_one_model(self._opened[file], wanted))
            for name, file in zip(model_names(files), files, strict=True)
        }
        return ModelsReading(models)

    def _rows(self, files: Sequence[str]) -> Parts:
        return Parts({file: self._opened[file] for file in files}, self._wanted)

    def _read(self, files: Sequence[str], wanted: ReadOptions) -> Reading:
        if self._truth is None:
            return Reading(self._engine, files, wanted, self._pooled, self._opened)
        rows = self._rows(files)
        is_one = len(files) < len(self._files)
        return TruthReading(rows.table, rows.origin, self._truth, wanted, is_one_of_several=is_one)

    def _holds_models(self) -> bool:
        """Whether the first file is a comparison by itself, of which the others hold more rows."""
        first, wanted = self._files[0], self._wanted
        table = self._opened[first]
        named = wanted.predicted or wanted.scores
        if len(self._files) == 1 or named:
            return len(self._files) == 1 or len(_among(named, table)) > 1
        if self._truth:
            return sum(map(headings.is_firm_prediction, table.names)) > 1
        try:
            return bool(self._read([first], wanted).plans)
        except InputError:
            return False

    def _long(self, column: str) -> Reading:
        rows, truth, file = self._rows(self._files), self._truth, self._files[0]
        _refuse_unused([rows.table], self._wanted)
        models: dict[str, Reading] = {}
        for name, part in split(rows.table, column).items():
            wanted = _of_one_model(part, self._wanted)
            if truth is None:
                models[name] = Reading(self._engine, [file], wanted, False, {file: part})
            else:
                origin = Origin((Source(part.name, part.size),))
                models[name] = TruthReading(part, origin, truth, wanted, is_one_of_several=True)
        return ModelsReading(models, rows.origin.plus(truth.origin) if truth else rows.origin)


def _among(names: Sequence[str], table: FileTable) -> tuple[str, ...]:
    return tuple(name for name in names if headings.matches(name, table.names))


def _refuse_unused(tables: Sequence[FileTable], wanted: ReadOptions) -> None:
    """Each model gives one column, so any other that is named would be passed over."""
    for name in (*wanted.predicted, *wanted.scores):
        if not any(_among([name], table) for table in tables):
            tables[0].find(name)
    for table in tables:
        if len(named := _among((*wanted.predicted, *wanted.scores), table)) > 1:
            raise InputError(
                f"Each model is judged by one column, and {table.name} has {listed(named)}.",
                "Name one of them.",
            )


def _of_one_model(table: FileTable, wanted: ReadOptions) -> ReadOptions:
    """The options for one model's table. Of several named columns, it may have only its own."""
    scores = _among(wanted.scores, table) or wanted.scores[:1]
    return wanted._replace(
        purpose="report",
        predicted=_among(wanted.predicted, table) or wanted.predicted[:1],
        scores=scores,
        lower_is_positive=tuple(name for name in wanted.lower_is_positive if name in scores),
    )
