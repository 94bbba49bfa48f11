#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Measures what --explain adds to the CPU time and the peak memory of a run.

    explain.py THEMIS_SIM [--trial]
"""

import json
import pathlib
import statistics
import subprocess
import sys
import tempfile
from typing import Tuple

GRID = "--topology=Switch(16,400Gbps,1us)_Switch(16,400Gbps,1us) --fold=off"
RUNS = {
    "The default, folded": "",
    "256 NPUs, packets": GRID + " --size=128MiB",
    "256 NPUs, trains": GRID + " --size=1GiB --fidelity=train",
    "A ring, messages of one packet":
        "--topology=Ring(256,400Gbps,1us) --size=2MiB --chunks=4 --fold=off --scheduler=baseline",
    "A Clos, stripes of a few packets":
        "--topology=Clos(128,400Gbps,2us,leaf=16,spines=8) --size=32MiB",
    "All-to-all over UET": "--topology=Clos(64,400Gbps,2us,leaf=8,spines=8) --size=32MiB "
                           "--collective=all-to-all --transport=uet",
    "NCCL on 64 GPUs, unfolded":
        "--topology=DGX-H100(servers=8) --size=128MiB --scheduler=nccl --fold=off --fidelity=train",
    "Serving": "--topology=DGX-H100(servers=4) --fidelity=train "
               "--workload=serve(model=llama3-70b,tp=4,prefill=2,decode=4,rate=5,count=100)",
    "Llama 3 405B on 16,384 GPUs":
        "--topology=DGX-H100(servers=2048) --workload=llama3-405b --fidelity=train",
}


def measure(program: str, flags: str, explain: int) -> Tuple[float, float]:
    """CPU seconds, and MiB."""
    words = flags.split() + ([] if "--scheduler" in flags else ["--scheduler=themis"])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, *words, f"--explain={explain}", "--plots=0"], cwd=folder,
                       capture_output=True, check=True)
        manifest = json.loads(pathlib.Path(folder, "results/manifest.json").read_text())
    return manifest["cpu_seconds"], manifest["peak_memory_bytes"] / 2**20


def main(program: str, *options: str) -> None:
    trial = "--trial" in options
    print(f"{'run':34}{'CPU s':>7}{'MiB':>6}   explained: CPU   MiB")
    for name, flags in list(RUNS.items())[:1 if trial else None]:
        pairs = [(measure(program, flags, 0), measure(program, flags, 1))
                 for _ in range(1 if trial else 7)]
        added = statistics.median(explained[0] / plain[0] - 1 for plain, explained in pairs)
        (time, memory), (_, more_memory) = min(pairs)
        print(f"{name:34}{time:7.2f}{memory:6.0f}{added:+17.0%}{more_memory:6.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
