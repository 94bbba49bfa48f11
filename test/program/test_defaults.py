# SPDX-License-Identifier: GPL-2.0-only
"""What a topology and a size give, with all else left to the planner."""

import random
import unittest

from harness import SMALL, ProgramTest

PAPER = ["--chunks=64", "--window=8"]
WIRE = 4178 / 4096  # A full packet with its headers, over its payload.


class DefaultsTest(ProgramTest):
    def simulate(self, *flags):
        self.table = self.sim("--plots=0", "--fidelity=train", *flags).stdout
        return self.runs()

    def test_a_few_bytes_take_the_latency_of_their_steps(self):
        for topology, steps in ("Switch(8", 6), ("Switch(6", 6), ("Ring(5", 8), ("FC(7", 2):
            for run in self.simulate(f"--topology={topology},800Gbps,1us)", "--size=8,4KiB"):
                self.assert_near(run["completion_ns"], steps * 1000, 0.05)

    def test_a_small_broadcast_takes_no_chain(self):
        flags = ["--topology=Switch(32,400Gbps,1us)", "--size=8", "--scheduler=baseline"]
        for run in self.simulate(*flags, "--collective=broadcast,reduce", "--verify"):
            self.assertEqual(run["algorithm"], "direct")
            self.assert_near(run["completion_ns"], 1000, 0.1)
        [run] = self.simulate(*flags, "--collective=broadcast", "--chunks=1")
        self.assert_near(run["completion_ns"], 31 * 1000, 0.01)

    def test_a_small_all_reduce_of_an_odd_group_takes_no_ring(self):
        (self.folder / "ranks").write_text(" ".join(map(str, range(13))))
        for run in self.simulate("--topology=Switch(4,800Gbps,1us)_Switch(4,800Gbps,1us)",
                                 "--mapping=ranks", "--size=64", "--verify"):
            # Twice four steps, each over at most two dimensions; a ring has 24.
            self.assertLess(run["completion_ns"], 1.02 * 8 * 2000)

    def test_many_bytes_reach_the_bandwidth(self):
        runs = self.simulate("--topology=Switch(4,800Gbps,1us)", "--size=16GiB",
                             "--collective=all-reduce,all-to-all,broadcast", "--scheduler=themis")
        for run, part in zip(runs, (1.5, 0.75, 1)):
            self.assert_near(run["completion_ns"], part * 2**34 * WIRE / 100, 0.025)

    def test_a_double_tree_gets_chunks_that_fit_the_buffers(self):
        [run] = self.simulate("--topology=Switch(4,800Gbps,1us)", "--size=2GiB",
                              "--collective=broadcast", "--algorithm=double-tree",
                              "--scheduler=themis")
        self.assert_near(run["completion_ns"], 2**31 * WIRE / 100, 0.025)

    def test_the_window_covers_the_latency_of_many_chunks(self):
        narrow, chosen = self.simulate("--topology=Switch(4,800Gbps,2us)", "--size=8MiB",
                                       "--chunks=512", "--window=8,0", "--scheduler=themis")
        self.assert_near(narrow["completion_ns"], 512 / 8 * 4 * 2000, 0.1)
        self.assert_near(chosen["completion_ns"], 1.5 * 2**23 * WIRE / 100, 0.05)

    def test_themis_does_not_lose(self):
        dice = random.Random(1)
        for kind in ["all-reduce", "reduce-scatter", "all-gather"] * 2:
            networks = [
                "_".join(f"{dice.choice(['Switch', 'Ring', 'FC'])}({dice.randint(2, 4)},"
                         f"{dice.choice([25, 400, 3600])}Gbps,{dice.choice([20, 700, 5000])}ns)"
                         for _ in range(count))
                for count in (1, 2, 2, 3)
            ]
            runs = self.simulate("--topology=" + ",".join(networks), f"--collective={kind}",
                                 f"--size={int(2 ** dice.uniform(8, 23))}", "--verify")
            for baseline, themis in zip(runs[::2], runs[1::2]):
                self.assertLess(themis["completion_ns"], 1.02 * baseline["completion_ns"], themis)
                self.assertEqual(themis["chunks"], baseline["chunks"])

    def test_only_the_papers_algorithm_gives_a_chunk_to_a_slow_dimension(self):
        flags = ["--topology=FC(8,800Gbps,200us)_FC(2,8Gbps,0)", "--size=8MiB", "--chunks=2",
                 "--collective=reduce-scatter", "--window=8"]
        published, guarded = self.simulate(*flags, "--scheduler=themis-nominal,themis")
        # Half of what comes to dimension 2 is sent there: an eighth of a chunk, or all of it.
        self.assertEqual(published["payload_bytes_per_dimension"][1], (2**19 + 2**22) / 2)
        self.assertEqual(guarded["payload_bytes_per_dimension"][1], 2**19)

    def test_themis_still_fills_equal_dimensions(self):
        [run] = self.simulate("--topology=Switch(3,800Gbps,700ns)_Switch(4,800Gbps,700ns)",
                              "--size=64MiB", "--scheduler=themis")
        self.assertGreater(run["utilization"], 0.9)

    def test_the_report_has_the_numbers_that_were_used(self):
        flags = [SMALL, "--size=1MiB", "--scheduler=baseline"]
        [chosen] = self.simulate(*flags, "--chunks=0", "--window=0")
        self.assertIn(f" in {chosen['chunks']} chunks on ", self.table)
        [named] = self.simulate(*flags, *(f"--{key}={chosen[key]}" for key in ("chunks", "window")))
        self.assertEqual(named["completion_ns"], chosen["completion_ns"])
        self.simulate(SMALL, "--size=8,1MiB")
        title, _, headings = self.table.splitlines()[:3]
        self.assertNotIn("chunk", title)
        self.assertIn("chunks", headings)

    def test_auto_keeps_the_chunks_that_are_named(self):
        for run in self.simulate(SMALL, "--size=1MiB", "--algorithm=auto", "--chunks=3"):
            self.assertTrue(run["chosen"].endswith(" in 3 chunks"))

    def test_each_collective_of_a_workload_has_its_own_chunks(self):
        rows = [f"l{i} -1 0 NONE 0 0 NONE 0 0 ALLREDUCE {size} 0"
                for i, size in enumerate((64, 4096))]
        (self.folder / "layers.txt").write_text("\n".join(["DATA", "2", *rows, ""]))
        for run in self.simulate("--topology=Switch(4,800Gbps,1us)", "--workload=layers.txt"):
            self.assertEqual((run["chunks"], run["window"]), ("auto", "auto"))
            self.assertLess(run["completion_ns"], 1.05 * 2 * 4000)

    def test_the_forecast_follows_a_switch_that_reduces(self):
        for run in self.simulate("--topology=Switch(4,800Gbps,1us)_Switch(4,400Gbps,1us)",
                                 "--algorithm=in-network", "--size=16MiB", *PAPER):
            self.assert_near(run["predicted_ns"], run["completion_ns"], 0.1)

    def test_direct_to_a_few_peers_at_a_time(self):
        flags = ["--topology=FC(8,700Gbps,1us)", "--size=64", "--scheduler=baseline", "--verify"]
        runs = self.simulate(*flags, "--algorithm=direct1,Direct3,direct7,direct9",
                             "--collective=all-gather,all-to-all")
        for run, steps in zip(runs, (7, 3, 1, 1) * 2):
            self.assert_near(run["completion_ns"], steps * 1000, 0.02)
        self.assertIn("from 1 to", self.sim(*flags, "--algorithm=direct0", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
