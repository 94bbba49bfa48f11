# SPDX-License-Identifier: GPL-2.0-only
"""The flags for the collectives and algorithms."""

import unittest

from harness import SMALL, ProgramTest

QUICK = ["--scheduler=baseline", "--fidelity=train", "--plots=0"]
SIZES = "--size=1KiB,16KiB,256KiB,4MiB,64MiB,1GiB"
TREES = "direct,binomial,knomial,chain,double-tree,scatter-allgather"


class CollectivesTest(ProgramTest):
    def test_each_collective_sends_what_it_must(self):
        size = 1 << 20
        # Summed over the 16 NPUs, in each of the two dimensions of 4.
        due = {
            "all-to-all": [12 * size, 12 * size],
            "broadcast": [12 * size, 3 * size],
            "reduce": [12 * size, 3 * size],
            "scatter": [size * 3 // 4, size * 3 // 4],
            "gather": [size * 3 // 4, size * 3 // 4],
        }
        self.sim(SMALL, "--size=1MiB", "--root=6", "--collective=" + ",".join(due), "--verify")
        for run in self.runs():
            sent = [16 * mean for mean in run["payload_bytes_per_dimension"]]
            self.assertEqual(sent, due[run["collective"]])
            self.assertTrue(run["verified"])

    def test_traces_and_figures_work_for_every_kind(self):
        self.sim("--topology=Switch(2,400Gbps,1us)_Switch(3,400Gbps,1us)", "--size=100KB",
                 "--chunks=2", "--scheduler=themis", "--collective=all-reduce,reduce,barrier",
                 "--algorithm=in-network", "--trace=all", "--pcap=0", "--verify")
        phases = [
            {row["phase"] for row in self.rows(run["folder"] + "/chunks.csv")}
            for run in self.runs()
        ]
        self.assertEqual(phases[0], {"reduce-scatter", "reduce", "broadcast", "all-gather"})
        self.assertEqual(phases[1], {"reduce"})
        self.assertEqual(self.runs()[2]["size_bytes"], 0)

    def test_bad_choices_are_named(self):
        for flags, cause in [
            (["--collective=broadcast", "--root=16"], "--root"),
            (["--collective=all-to-all", "--algorithm=chain"], "choose from ring, direct"),
            (["--algorithm=in-network"], "dimension 1 is not one"),
            (["--skew=1"], "for an all-to-all"),
        ]:
            self.assertIn(cause, self.sim(SMALL, *flags, status=2).stderr)

    def assert_auto_is_near_the_best(self, topology, collective, algorithms, sizes=SIZES):
        flags = [f"--topology={topology}", f"--collective={collective}", sizes, *QUICK]
        self.sim(*flags, "--algorithm=auto", "--out=auto")
        self.sim(*flags, f"--algorithm={algorithms}", "--chunks=1,8,64")
        for chosen in self.runs("auto"):
            best = min(r["completion_ns"] for r in self.runs() if r["size"] == chosen["size"])
            self.assertLess(chosen["completion_ns"], 1.05 * best, chosen)

    def test_auto_broadcast(self):
        self.assert_auto_is_near_the_best("Switch(8,200Gbps,2us)", "broadcast", TREES)

    def test_auto_sees_oversubscription(self):
        self.assert_auto_is_near_the_best(
            "Clos(8,400Gbps,1us,leaf=4,spines=1,oversub=4)", "broadcast", "chain,binomial",
            "--size=1KiB,256KiB,16MiB",
        )

    def test_auto_all_reduce(self):
        self.assert_auto_is_near_the_best(
            "Ring(4,800Gbps,500ns)_Switch(2,200Gbps,2us)", "all-reduce",
            "ring,direct,halving-doubling",
        )


if __name__ == "__main__":
    unittest.main()
