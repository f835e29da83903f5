"""Tables to Parquet and back. Workers encode, so that the parent only has to write bytes."""

import pyarrow as pa
import pyarrow.parquet as pq

# These rise or repeat, so their differences take next to no room.
_COUNTERS = ("game", "deal", "lineup", "move", "round")


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    counters = [name for name in table.column_names if name in _COUNTERS]
    pq.write_table(
        table,
        sink,
        compression="zstd",
        use_dictionary=[name for name in table.column_names if name not in counters],
        column_encoding=dict.fromkeys(counters, "DELTA_BINARY_PACKED"),
        write_statistics=["game", "deal"],
    )
    return bytes(sink.getvalue().to_pybytes())


def decode(data: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
