# SPDX-License-Identifier: GPL-2.0-only
"""What ns-3's test.py runs: (command, whether to run it, whether under valgrind too)."""

cpp_examples = [
    ("themis-first", "True", "True"),
    # test.py runs each example two folders below ns-3's own.
    ("themis-training --workload=../../contrib/themis/examples/workloads/mlp.txt --plots=0",
     "True", "False"),
    ("themis-jobs", "True", "False"),
    ("themis-experts", "True", "False"),
    ("themis-watch", "True", "False"),
    ("themis-policies --topology=DGX-A100 --routing=two-choices --size=1MiB "
     "--plots=0 --out=policies", "True", "False"),
    ("themis-algorithm", "True", "False"),
    ("themis-scheduler", "True", "False"),
    ("themis-robustness-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-scheduler-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-cluster-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-control-study --trial", "True", "False"),
    ("themis-layout-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-tasks --workload=solver --topology=DGX-H100 --plots=0 --out=tasks", "True", "False"),
    ("themis-nccl -b 1K -e 1M -f 32", "True", "False"),
    ("themis-nccl-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-paper --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-batching --workload=lookups --topology=DGX-A100 --plots=0 --out=batching",
     "True", "False"),
    ("themis-serving-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-transport-study --trial", "BUILD_PROFILE != 'debug'", "False"),
    ("themis-controller", "True", "False"),
    ("themis-congestion-study --trial", "True", "False"),
    ("themis-sim --topology=DGX-H100-SU --size=1MiB --chunks=4 --verify --plots=0",
     "True", "False"),
]

python_examples = []
