#!/usr/bin/env python3
"""usage: nccl-jobs.py FOLDER FAULT

Runs a PyTorch job over NCCL with one planted fault, and keeps what an operator would have: the job's log, the Flight
Recorder's dumps and NCCL RAS's replies. truth.json says what was planted.

It needs root, one GPU and PyTorch 2.9 or later; the fault illegal-access also CuPy. Three torchrun agents with host
names of their own start two ranks each. All ranks share the GPU, and NCCL joins them over sockets on loopback.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

NODES = 3
RANKS_PER_NODE = 2
STEPS = 8
FAULTY_STEP = 5
TIMEOUT = timedelta(seconds=30)
# Each fault's rank and cause.
FAULTS = {
    "none": (None, "none"),
    "stall": (3, "unknown"),
    "stopped": (4, "unknown"),
    "killed": (2, "unknown"),
    "exception": (5, "program"),
    "wrong-size": (1, "program"),
    "wrong-collective": (3, "program"),
    "skipped-send": (2, "program"),
    "device-assert": (4, "program"),
    "illegal-access": (1, "program"),
    "out-of-memory": (3, "program"),
}


def misbehave(fault: str) -> None:
    import torch

    if fault == "stall":
        time.sleep(3600)
    elif fault in ("stopped", "killed"):
        os.kill(os.getpid(), signal.SIGSTOP if fault == "stopped" else signal.SIGKILL)
    elif fault == "exception":
        raise KeyError("input_ids")
    elif fault == "device-assert":
        torch.zeros(4, device="cuda")[torch.tensor([9], device="cuda")].sum().item()
    elif fault == "illegal-access":
        import cupy

        cupy.RawKernel('extern "C" __global__ void store(int* to) { *to = 1; }', "store")((1,), (1,), (0,))
        torch.cuda.synchronize()
    elif fault == "out-of-memory":
        torch.empty(1 << 40, device="cuda")


def train(folder: Path, fault: str) -> None:
    """A step is an all-reduce in each node, one across nodes, a pipeline's sends, and an all-reduce over all ranks."""
    rank = int(os.environ["RANK"])
    # NCCL refuses two ranks on one GPU, unless it takes them to be on different hosts.
    os.environ["NCCL_HOSTID"] = f"rank{rank}"
    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl", timeout=TIMEOUT, device_id=torch.device("cuda:0"))
    ranks = list(range(NODES * RANKS_PER_NODE))
    rows = [ranks[first:first + RANKS_PER_NODE] for first in ranks[::RANKS_PER_NODE]]
    columns = [ranks[first::RANKS_PER_NODE] for first in range(RANKS_PER_NODE)]
    tensor, _ = dist.new_subgroups_by_enumeration(rows, TIMEOUT, group_desc="TENSOR_MODEL_PARALLEL_GROUP")
    data, _ = dist.new_subgroups_by_enumeration(columns, TIMEOUT, group_desc="DATA_PARALLEL_GROUP")
    pipeline, _ = dist.new_subgroups_by_enumeration(columns, TIMEOUT, group_desc="PIPELINE_MODEL_PARALLEL_GROUP")
    values = torch.ones(1 << 16, device="cuda")
    for step in range(1, STEPS + 1):
        now = fault if (rank, step) == (FAULTS[fault][0], FAULTY_STEP) else "none"
        if now != "none":
            (folder / "planted").touch()
        misbehave(now)
        dist.all_reduce(values, dist.ReduceOp.AVG, tensor)
        if now == "wrong-collective":
            dist.broadcast(values, rank, data)
        else:
            dist.all_reduce(values[:1024] if now == "wrong-size" else values, dist.ReduceOp.AVG, data)
        if rank >= RANKS_PER_NODE:
            dist.recv(values, rank - RANKS_PER_NODE, pipeline)
        if rank + RANKS_PER_NODE in ranks and now != "skipped-send":
            dist.send(values, rank + RANKS_PER_NODE, pipeline)
        dist.all_reduce(values, dist.ReduceOp.AVG)
        loss = values.mean().item()
        if rank == 0:
            print(f"step {step}/{STEPS} loss {loss:.3f}", flush=True)
    if fault == "none":
        (folder / f"trace_{rank}").write_bytes(torch._C._distributed_c10d._dump_nccl_trace())
        (folder / f"trace_{rank}.json").write_bytes(torch._C._distributed_c10d._dump_nccl_trace_json())
        (folder / "planted").touch()
        # RAS answers only while the job lives.
        time.sleep(8)
    dist.destroy_process_group()


def ask_ras(port: int, commands: str, reply: Path) -> None:
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=20) as server:
            server.sendall(commands.encode())
            reply.write_bytes(server.makefile("rb").read())
    except OSError as error:
        print(f"no {reply.name}: {error}", file=sys.stderr)


def launch(folder: Path, fault: str) -> None:
    folder.mkdir(parents=True)
    # Jobs with different faults can run at once.
    port = 21000 + 10 * list(FAULTS).index(fault)
    agents = []
    with open(folder / "job.log", "ab") as log:
        for node in range(NODES):
            variables = {
                "NCCL_SOCKET_IFNAME": "lo",
                "NCCL_DEBUG": "WARN",
                "NCCL_RAS_ADDR": f"127.0.0.1:{port + 1 + node}",
                "OMP_NUM_THREADS": "1",
                "TORCH_FR_BUFFER_SIZE": "16",
                "TORCH_FR_DUMP_TEMP_FILE": str(folder / "trace_"),
                "TORCH_NCCL_DUMP_ON_TIMEOUT": "1",
                "TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC": "2000",
            }
            command = ["unshare", "--uts", "sh", "-c", f'hostname gpu-0{node + 1} && exec "$@"', "-", "torchrun",
                       f"--nnodes={NODES}", f"--node-rank={node}", f"--nproc-per-node={RANKS_PER_NODE}",
                       "--master-addr=127.0.0.1", f"--master-port={port}", __file__, str(folder), fault]
            agents.append(subprocess.Popen(command, env=variables | dict(os.environ), stdout=log, stderr=log))
    while not (folder / "planted").exists() and any(agent.poll() is None for agent in agents):
        time.sleep(0.1)
    time.sleep(2)
    ask_ras(port + 1, "VERBOSE STATUS\n", folder / "ras.txt")
    ask_ras(port + 1, "SET FORMAT json\nSTATUS\n", folder / "ras.json")
    for agent in agents:
        agent.wait()
    (folder / "planted").unlink()
    rank, cause = FAULTS[fault]
    suspects = [] if rank is None else [{"rank": rank, "host": f"gpu-0{rank // RANKS_PER_NODE + 1}"}]
    (folder / "truth.json").write_text(json.dumps({"cause": cause, "suspects": suspects}) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in FAULTS:
        sys.exit(f"{__doc__}\nFAULT is one of: {', '.join(FAULTS)}")
    (train if "RANK" in os.environ else launch)(Path(sys.argv[1]).resolve(), sys.argv[2])
