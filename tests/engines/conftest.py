import itertools
import shutil

import pytest
from engines.clusters import dask_cluster, spark_cluster
from support import absent, need

LAZY = [
    "lazy_polars",
    "duckdb",
    pytest.param("dask", marks=pytest.mark.xdist_group("dask")),
    pytest.param("spark", marks=pytest.mark.xdist_group("spark")),
]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    need("pyspark")
    if not shutil.which("java"):
        absent("Java")
    with spark_cluster(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="session")
def dask_client(tmp_path_factory):
    need("distributed")
    with dask_cluster(tmp_path_factory.mktemp("dask")) as client:
        yield client


def _reader(request):
    match request.param:
        case "pandas":
            return lambda folder: need("pandas").read_parquet(folder, dtype_backend="pyarrow")
        case "polars":
            return lambda folder: need("polars").read_parquet(folder / "*.parquet")
        case "pyarrow":
            return need("pyarrow.parquet").read_table
        case "lazy_polars":
            return lambda folder: need("polars").scan_parquet(folder / "*.parquet")
        case "duckdb":
            return lambda folder: need("duckdb").read_parquet(str(folder / "*.parquet"))
        case "dask":
            request.getfixturevalue("dask_client")
            return lambda folder: need("dask.dataframe").read_parquet(
                folder, dtype_backend="pyarrow"
            )
    return lambda folder: request.getfixturevalue("spark").read.parquet(str(folder))


def _source(request, tmp_path):
    """Turns a dict of columns into an engine's frame, by way of three Parquet files."""
    arrow, parquet, read = need("pyarrow"), need("pyarrow.parquet"), _reader(request)
    numbers = itertools.count()

    def frame(columns):
        folder, table = tmp_path / str(next(numbers)), arrow.table(columns)
        folder.mkdir()
        ends = [len(table) * part // 3 for part in range(4)]
        for part, (start, end) in enumerate(itertools.pairwise(ends)):
            parquet.write_table(table.slice(start, end - start), folder / f"{part}.parquet")
        return read(folder)

    return frame


@pytest.fixture(params=["pandas", "polars", "pyarrow", *LAZY])
def source(request, tmp_path):
    return _source(request, tmp_path)


@pytest.fixture(params=LAZY)
def lazy_source(request, tmp_path):
    return _source(request, tmp_path)
