import csv
import json
from typing import NamedTuple

import pytest

from unconfuse.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)

    @property
    def prose(self):
        """Both streams without their line breaks."""
        return " ".join((self.out + self.err).split())


@pytest.fixture
def command(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def csv_file(tmp_path):
    """Writes columns to a CSV file."""

    def write(name="rows.csv", /, **columns):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return tmp_path / name

    return write
