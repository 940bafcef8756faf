"""How often muster's default verdicts are wrong on simulated clusters, through the command line.

usage: verdicts.py [--healthy RUNS] [--faulty RUNS] [--first-seed N] [--only TEXT]
Each wrong run is printed with its command and its cluster, and then the count of each outcome.
"""
import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

Cluster = dict[str, Any]

MUSTER = os.environ.get("MUSTER", str(Path(__file__).resolve().parent.parent / "build/muster"))
ALL_REDUCE = ["--category", "communication/gpu-all-reduce"]
COMMANDS = {
    "certify": ["certify", *ALL_REDUCE],
    "certify by rack": ["certify", *ALL_REDUCE, "--test-scale", "intra-rack", "--topology-key", "rack"],
    "certify in fours": ["certify", *ALL_REDUCE, "--nodes-per-job", "4"],
    "certify all-to-all": ["certify", "--category", "communication/gpu-alltoall"],
    "certify each node": ["certify", *ALL_REDUCE, "--category", "compute/gemm", "--category", "memory/bandwidth",
                          "--test-scale", "intra-node"],
    "diagnose": ["diagnose", *ALL_REDUCE],
    "preflight": ["preflight", "--framework", "megatron", "--tp", "8", "--pp", "4", "--on-could-not-test", "block"],
}
FAULTS = {
    "certify": ["slow-nic", "slow-gpu", "lossy-uplink", "dead-nic", "hang"],
    "certify by rack": ["slow-nic", "slow-gpu", "dead-nic"],
    "certify in fours": ["slow-nic", "slow-gpu", "dead-nic"],
    "certify each node": ["slow-gpu", "crash"],
    "diagnose": ["slow-nic", "slow-gpu", "lossy-uplink", "dead-nic"],
    "preflight": ["slow-nic", "slow-gpu", "lossy-uplink", "dead-nic"],
}


def healthy_cluster(seed: int) -> Cluster:
    dice = random.Random(seed)
    return {"kind": "SimulatedCluster", "seed": seed + 1,
            "racks": dice.choice([1, 2, 3, 4, 4, 8, 8, 16, 32]), "nodesPerRack": dice.choice([4, 8, 16, 16]),
            "noise": dice.choice([0.005, 0.01, 0.02, 0.03]), "nodeSpread": dice.choice([0.003, 0.01, 0.015]),
            "hiccups": dice.choice([0, 0.005, 0.01, 0.02]), "collisions": dice.choice([0, 0, 0, 0.3]),
            "tiers": [{"oversubscription": dice.choice([1, 1, 2, 4])},
                      {"children": 4, "oversubscription": dice.choice([1, 2])}]}


def plant(cluster: Cluster, kind: str, seed: int) -> str:
    """Returns the name of the faulty part."""
    dice = random.Random(f"fault {seed}")
    cluster["racks"] = max(cluster["racks"], 3)
    on_switch = kind == "lossy-uplink"
    name = (f"leaf-{dice.randint(1, cluster['racks']):02}" if on_switch
            else f"node-{dice.randint(1, cluster['racks'] * cluster['nodesPerRack']):03}")
    cluster["faults"] = [{"kind": kind, "switch" if on_switch else "node": name,
                          "factor": dice.choice([0.1, 0.3, 0.5] if on_switch else [0.1, 0.3, 0.5, 0.7])}]
    return name


def run(command: str, cluster: Cluster) -> tuple[str, set[str]]:
    """The result, and the names in its findings."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([MUSTER, *COMMANDS[command], "--backend", "sim", "--inventory", "-", "-q", "-o", "json"],
                              input=json.dumps(cluster), env=os.environ | {"MUSTER_STATE_DIR": folder},
                              capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3):
        sys.exit(f"{command} exited {done.returncode} on {json.dumps(cluster)}: {done.stderr}")
    report = json.loads(done.stdout)
    return report["result"], {finding["name"] for finding in report["findings"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--healthy", type=int, default=1400)
    parser.add_argument("--faulty", type=int, default=600)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="only the commands whose title holds this")
    options = parser.parse_args()
    counts: Counter[str] = Counter()

    def note(outcome: str, right: str, command: str, cluster: Cluster) -> None:
        counts[outcome] += 1
        if outcome != right:
            print(f"{outcome}: {command}: {json.dumps(cluster)}", flush=True)

    commands = [command for command in COMMANDS if options.only in command]
    for seed in range(options.first_seed, options.first_seed + options.healthy):
        command, cluster = commands[seed % len(commands)], healthy_cluster(seed)
        note("healthy, " + run(command, cluster)[0], "healthy, passed", command, cluster)
    cases = [(command, kind) for command in commands for kind in FAULTS.get(command, [])]
    for seed in range(options.first_seed, options.first_seed + options.faulty):
        (command, kind), cluster = cases[seed % len(cases)], healthy_cluster(seed)
        planted = plant(cluster, kind, seed)
        result, named = run(command, cluster)
        outcome = "exact" if named == {planted} else "named otherwise" if named else result
        note("faulty, " + outcome, "faulty, exact", command, cluster)

    for outcome, count in sorted(counts.items()):
        print(f"{outcome:30}{count:6}")


if __name__ == "__main__":
    main()
