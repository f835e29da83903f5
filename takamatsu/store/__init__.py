"""A run as it is kept: a manifest, copies of the plugins, and Parquet chunks."""
