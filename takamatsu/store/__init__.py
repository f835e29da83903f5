"""This package stores work on disk: a run's manifest and Parquet chunks, and a study's journal."""
