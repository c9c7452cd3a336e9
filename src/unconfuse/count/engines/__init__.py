"""Counting inside DuckDB, Spark, lazy Polars and Dask. Only the cells come back."""
