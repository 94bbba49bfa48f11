# SPDX-License-Identifier: GPL-2.0-only
"""Random runs, in each of which one known cause makes the time much longer than it need be.

Each function takes a random.Random and gives the run's flags, the lines of any flow file, and what
the first cause must be: its kind, and a test of the place that it names.
"""

SMALL = ("Switch(8,{0}Gbps,1us)", "Ring(4,{0}Gbps,500ns)_Switch(4,{0}Gbps,1us)",
         "Clos(16,{0}Gbps,2us,leaf=4,spines=2)", "FC(4,{0}Gbps,500ns)_Switch(2,{0}Gbps,1us)")


def collective(dice, gbps):
    return [
        "--topology=" + dice.choice(SMALL).format(gbps),
        "--collective=" + dice.choice(("all-reduce", "all-gather", "reduce-scatter", "all-to-all")),
        "--scheduler=" + dice.choice(("baseline", "themis")),
        "--fidelity=" + dice.choice(("packet", "train")),
        f"--size={dice.choice((2, 3, 4))}MiB",
    ]


def touches(npu):
    return lambda cause: f"npu{npu}" in (cause["from"], cause["to"])


def slow_link(dice):
    npu = dice.randrange(8)
    flags = collective(dice, dice.choice((100, 400)))
    flags += [f"--fault=slow(rank={npu},factor={dice.uniform(0.1, 0.5):.2f})",
              dice.choice(("--cc=none", "--cc=dcqcn", "--cc=hpcc", "--transport=uet"))]
    return flags, None, "slow-link", touches(npu)


def straggler(dice):
    npu = dice.randrange(8)
    flags = collective(dice, dice.choice((100, 400)))
    flags += [f"--fault=straggler(rank={npu},delay={dice.randrange(100, 1000)}us)"]
    return flags, None, "straggler", lambda cause: cause["npu"] == npu


def collision(dice):
    """More flows leave one leaf than it has uplinks for each, if hashing is uneven."""
    leaf = dice.choice((4, 8))
    size = dice.randrange(2, 8) * 10**6
    flows = [f"{n} {n + leaf} 3 {dice.randrange(1, 60000)} {size} 0" for n in range(leaf)]
    flags = [f"--topology=Clos({2 * leaf},100Gbps,2us,leaf={leaf},spines={leaf})",
             "--scheduler=baseline", "--cc=" + dice.choice(("none", "dcqcn", "hpcc"))]
    return flags, flows, "collision", lambda c: "npu" not in c["from"] + c["to"]


def pause_storm(dice):
    """An incast fills small buffers, and its pauses spread through the spines."""
    target = dice.randrange(16)
    senders = dice.sample([n for n in range(16) if n != target], dice.randrange(4, 13))
    flows = [f"{n} {target} 3 100 {dice.randrange(2, 4) * 10**6} 0" for n in senders]
    flags = ["--topology=Clos(16,100Gbps,2us,leaf=4,spines=2)", "--scheduler=baseline",
             "--fidelity=" + dice.choice(("packet", "train")),
             f"--ns3::themis::FabricSwitch::BufferSize={dice.choice((256, 512, 1024))}KiB"]
    return flags, flows, "pauses", lambda cause: cause["to"] == f"npu{target}"


def loss(dice):
    npu = dice.randrange(8)
    flags = collective(dice, 400)
    flags += [f"--fault=loss(rank={npu},rate={dice.uniform(0.03, 0.08):.3f})",
              dice.choice(("--transport=rdma", "--transport=uet", "--cc=dcqcn"))]
    return flags, None, "loss", touches(npu)


def bubble(dice):
    stages = dice.choice((2, 4, 8))
    flags = ["--topology=DGX-H100(servers=1)", "--scheduler=themis", "--fidelity=train",
             f"--workload=transformer(layers={stages * dice.choice((2, 3))},hidden=2048,heads=16,"
             f"tp={8 // stages},pp={stages},micro={dice.randrange(1, 9)})"]
    return flags, None, "bubble", lambda cause: True


CAUSES = (slow_link, straggler, collision, pause_storm, loss, bubble)
