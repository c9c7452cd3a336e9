"""A private DuckDB that stays off the network, with a scratch folder and a progress line."""

import csv
import glob
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from itertools import count
from typing import IO, Any, Self, TypeVar

import duckdb

from unconfuse.count.engines.sql_expressions import literal
from unconfuse.errors import InputError
from unconfuse.progress import is_shown, progress
from unconfuse.threads import usable_cpus

Result = TypeVar("Result")

# Each thread holds buffers of its own, so this also caps the memory.
_MOST_THREADS = 8
# What DuckDB may hold while it joins. Python and the ids' hashes need room beside it.
_JOIN_MEMORY = "700MB"


class Engine:
    """The DuckDB connection and the scratch folder of one run."""

    def __init__(self) -> None:
        try:
            self._scratch = tempfile.TemporaryDirectory(prefix="unconfuse-")
        except OSError as error:
            raise InputError(
                f"Cannot make a temporary folder: {error.strerror}.",
                "Set TMPDIR to a folder that is writable.",
            ) from None
        self._numbers = count()
        self._spills = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "python_enable_replacements": False,
            "temp_directory": self.scratch_file(),
            "threads": min(usable_cpus(), _MOST_THREADS),
        }
        connection = duckdb.connect(config=settings)
        # DuckDB's own bar would go to standard output.
        connection.execute("SET enable_progress_bar_print = false")
        return connection

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def table_name(self) -> str:
        """A new name for a table."""
        return f"stored_{next(self._numbers)}"

    def spill(self) -> None:
        """From now on, tables and joins that outgrow a fixed memory go to the scratch folder."""
        if not self._spills:
            self.rows(f"SET memory_limit = '{_JOIN_MEMORY}'")
            self._spills = True

    def run(self, work: Callable[[], Result]) -> Result:
        """Run queries. Work that cannot spill, such as very wide rows, gets all the memory."""
        try:
            return self._run_interruptibly(work)
        except duckdb.OutOfMemoryException:
            if not self._spills:
                raise
        self.rows("RESET memory_limit")
        self._spills = False
        return self._run_interruptibly(work)

    def _run_interruptibly(self, work: Callable[[], Result]) -> Result:
        """Run queries on another thread, since DuckDB ignores Ctrl-C within a long task."""
        connection, done = self.connection, threading.Event()
        results: list[Result] = []
        errors: list[BaseException] = []

        def run_work() -> None:
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)
            done.set()

        threading.Thread(target=run_work, daemon=True).start()
        try:
            done.wait()
        finally:
            while not done.is_set():
                connection.interrupt()
                done.wait(0.05)
        if errors:
            raise errors[0]
        return results[0]

    def scratch_file(self) -> str:
        """A new name in a folder that only this user can read, and that `close` removes."""
        return os.path.join(self._scratch.name, str(next(self._numbers)))

    def scratch_copy(self, stream: IO[bytes]) -> str:
        """Copy a stream to a new scratch file, and return its path."""
        copy = self.scratch_file()
        with open(copy, "wb") as file:
            shutil.copyfileobj(stream, file, 1 << 20)
        return copy

    def scratch_csv(self, rows: Iterable[Iterable[object]], *, quote_all: bool = False) -> str:
        """Write rows to a new scratch file as CSV, and return its path."""
        copy = self.scratch_file()
        with open(copy, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(
                rows
            )
        return copy

    def file_literal(self, path: str) -> str:
        """SQL for one file, whatever characters its name has."""
        path = os.path.abspath(path)
        # DuckDB takes only Unicode names, and reads a backslash as a folder's end. Names on
        # Windows, where a link needs a privilege, are unaffected by both.
        if re.search("[\ud800-\udfff]", path) or (os.sep == "/" and "\\" in path):
            link = self.scratch_file()
            os.symlink(path, link)
            path = link
        return literal(glob.escape(path))

    def progress(self, title: str) -> AbstractContextManager[None]:
        """Shows on a terminal how far each query has come, once the work has taken a while."""
        if not is_shown():
            return nullcontext()
        self.connection.execute("SET enable_progress_bar = true; SET progress_bar_time = 0")
        return progress(title, self.connection.query_progress)

    def close(self) -> None:
        if "connection" in self.__dict__:
            self.connection.close()
        self._scratch.cleanup()
