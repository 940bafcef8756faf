#!/usr/bin/env python3
"""usage: explain.py FOLDER RANKS ENTRIES

Writes the Flight Recorder dumps of a made-up job with tensor groups of eight, in which rank 77 has stalled. They have
the fields and the opcodes of PyTorch's, without stacks.
"""

import pickle
import sys
from pathlib import Path

STALLED = 77
# Each rank's own groups replace these in the bytes, which is far quicker than pickling for each.
TENSOR = "TTTTTT"
DATA = "DDDDDD"
GROUPS = [(TENSOR, "TENSOR_MODEL_PARALLEL_GROUP"), (DATA, "DATA_PARALLEL_GROUP")]


def entry(index: int, done: bool) -> dict[str, object]:
    name, description = GROUPS[index % 2]
    return {
        "record_id": index, "pg_id": 1 + index % 2, "process_group": (name, description), "thread_name": "python",
        "thread_id": "1", "collective_seq_id": 1 + index // 2, "p2p_seq_id": 0, "op_id": 1 + index // 2,
        "profiling_name": "nccl:all_reduce", "time_created_ns": 10**18 + index, "input_sizes": [[4096, 512]],
        "input_dtypes": ["Float"], "output_sizes": [[4096, 512]], "output_dtypes": ["Float"],
        "state": "completed" if done else "scheduled", "time_discovered_started_ns": None,
        "time_discovered_completed_ns": 10**18 + index if done else None, "retired": done, "timeout_ms": 600000,
        "is_p2p": False,
    }


def pickled(entries: list[dict[str, object]]) -> bytes:
    config = {name: {"name": name, "desc": description, "ranks": f"<{name[0]}>"} for name, description in GROUPS}
    config["0"] = {"name": "0", "desc": "default_pg", "ranks": "<0>"}
    return pickle.dumps({"version": "2.10", "pg_config": config, "pg_status": {}, "entries": entries}, protocol=2)


def text(words: str) -> bytes:
    return b"X" + len(words).to_bytes(4, "little") + words.encode()


def main(folder: Path, ranks: int, length: int) -> None:
    folder.mkdir(parents=True)
    last = length - 2
    finished = [entry(index, True) for index in range(last)]
    stalled = pickled(finished)
    in_tensor = pickled(finished + [entry(last, False)])
    in_data = pickled(finished + [entry(last, True), entry(last + 1, False)])
    world = text(str(list(range(ranks))))
    columns = [text(str(list(range(first, ranks, 8)))) for first in range(8)]
    for rank in range(ranks):
        row = rank // 8
        dump = stalled if rank == STALLED else in_tensor if row == STALLED // 8 else in_data
        for old, new in [(TENSOR, text(str(9 + row))), (DATA, text(str(1 + rank % 8))), ("<0>", world),
                         ("<T>", text(str(list(range(8 * row, 8 * row + 8))))), ("<D>", columns[rank % 8])]:
            dump = dump.replace(text(old), new, 1)
        (folder / f"trace_{rank}").write_bytes(dump)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
