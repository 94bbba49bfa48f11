# SPDX-License-Identifier: GPL-2.0-only
"""Schedules hold under jitter and loss, on leaves and spines, and beside other collectives."""

import unittest

from harness import ProgramTest

FIRST = "Switch(4,800Gbps,700ns)_"
SWITCHES = FIRST + "Switch(8,800Gbps,1700ns)"
PAPER = ("--chunks=64", "--window=8")
HEADERS = 4178 / 4096


class RealFabricTest(ProgramTest):
    def simulate(self, topology, *flags):
        self.sim(f"--topology={topology}", "--plots=0", "--fidelity=train", *flags)
        return self.runs()

    def times(self, topology, *flags):
        return [run["completion_ns"] for run in self.simulate(topology, *flags)]

    def test_jitter_and_loss_cost_little_more_than_themselves(self):
        flags = (SWITCHES, "--size=64MiB", "--scheduler=themis", *PAPER)
        plain, *late = self.times(*flags, "--jitter=0us,1us,10us")
        for skew, time in zip((1e3, 10e3), late):
            self.assertLess(time - skew, 1.03 * plain)
        lossy = self.simulate(*flags, "--loss=1e-6", "--RngRun=1,2")
        self.assertGreater(sum(run["drops"] for run in lossy), 0)
        self.assertLess(max(run["completion_ns"] for run in lossy), 1.03 * plain)

    def test_uneven_shares_do_not_make_npus_drift(self):
        [run] = self.simulate("Ring(6,800Gbps,700ns)_Switch(8,800Gbps,1700ns)", "--size=64MiB",
                              "--scheduler=themis", *PAPER)
        self.assert_near(run["completion_ns"], run["predicted_ns"], 0.005)
        self.assertLess(run["max_queue_bytes"], 64 << 10)

    def test_fifo_is_level_over_sizes(self):
        runs = self.simulate("3D-FC_Ring_SW", "--size=200MiB,550MiB,700MiB,850MiB",
                             "--scheduler=themis", "--intra=fifo", *PAPER)
        used = [run["utilization"] for run in runs]
        self.assertLess(max(used) - min(used), 0.03)

    def test_the_papers_networks_get_the_papers_orders(self):
        runs = self.simulate("2D-SW_SW,3D-SW_SW_SW_hetero,3D-FC_Ring_SW,4D-Ring_FC_Ring_SW",
                             "--scheduler=themis,themis-nominal", "--chunks=4,64", "--window=8")
        for wary, nominal in zip(runs[::2], runs[1::2]):
            for key in "payload_bytes_per_dimension", "completion_ns":
                self.assertEqual(wary[key], nominal[key])

    def test_full_trees_are_as_good_as_one_switch(self):
        trees = [FIRST + text.format("8,800Gbps,1700ns,leaf=2") for text in (
            "Clos({},spines=2)", "Clos({},spines=4)", "Rail({},spines=2)",
            "FatTree({},spines=2,pod=2,cores=4)", "Clos({},spines=2,planes=2)")]
        flags = ("--size=32MiB", "--scheduler=themis", "--verify")
        switch, *spread = self.times(",".join([SWITCHES, *trees]), *flags)
        self.assertLess(max(spread), 1.05 * switch)
        self.assertGreater(self.times(trees[0], *flags, "--paths=hashed")[0], 1.15 * switch)

    def test_stripes_leave_a_dead_spine_out(self):
        # The other three carry 3/4 of the rate, and every step leaves the leaf.
        flags = ("Clos(4,100Gbps,1us,leaf=1,spines=4)", "--size=32MiB", "--scheduler=baseline",
                 "--fault=down(spine=1)")
        once, twice = self.times(*flags, "--iterations=1,2")
        self.assert_near(twice - once, 8 * 1.5 * 2**25 * HEADERS / 75, 0.03)

    def test_themis_knows_of_narrow_trunks(self):
        clos = FIRST + "Clos(8,800Gbps,1700ns,leaf=2,spines=2,oversub=4)"
        times = self.times(clos, "--size=32MiB", "--paths=spread,hashed", *PAPER,
                           "--scheduler=baseline,themis,themis-nominal")
        for baseline, themis, nominal in times[:3], times[3:]:
            self.assertLess(themis, 1.03 * baseline)
            self.assertGreater(nominal, 1.5 * baseline)

    def test_themis_knows_of_an_edge_lists_shared_links(self):
        # Four leaves of four NPUs, whose one link carries both dimensions, under one spine.
        links = [f"{npu} {16 + npu // 4} 400Gbps 500ns 0" for npu in range(16)]
        links += [f"{leaf} 20 400Gbps 500ns 0" for leaf in range(16, 20)]
        path = self.folder / "edges.txt"
        path.write_text("\n".join(["21 5 20", "16 17 18 19 20", *links, ""]))
        baseline, themis, nominal = self.simulate(
            path, "--logical-dims=4x4", "--size=16MiB", *PAPER,
            "--scheduler=baseline,themis,themis-nominal")
        self.assertLess(themis["completion_ns"], 1.03 * baseline["completion_ns"])
        self.assertGreater(nominal["completion_ns"], 1.3 * baseline["completion_ns"])
        # All that an NPU sends must pass its one link.
        self.assertGreater(baseline["predicted_ns"], 8 * 2 * 15 / 16 * 2**24 / 400)

    def test_gradients_avoid_the_dimension_that_tensors_take(self):
        # Tensor parallelism has dimension 1 and half of dimension 2.
        flags = ("Switch(2,200Gbps,700ns)_Switch(4,400Gbps,700ns)_Switch(4,800Gbps,700ns)",
                 "--workload=transformer(layers=8,hidden=4096,tp=4)", "--compute-scale=0.2")
        folded, full = self.simulate(*flags, "--scheduler=themis", "--fold=auto,off")
        self.assertEqual(folded["completion_ns"], full["completion_ns"])
        [blind] = self.simulate(*flags, "--scheduler=themis-nominal")
        self.assertLess(full["payload_bytes_per_dimension"][1],
                        blind["payload_bytes_per_dimension"][1])
        self.assertLess(full["completion_ns"], blind["completion_ns"])

    def test_adaptive_goes_round_one_slow_link(self):
        flags = ("Switch(4,800Gbps,700ns)_Switch(4,800Gbps,700ns)", "--size=16MiB", "--verify",
                 "--iterations=4", "--scheduler=adaptive")
        [time] = self.times(*flags, "--fault=slow(dim=2,rank=5,factor=0.1)")
        # With even shares, that link carries at least 2 x 3/4 x 1/4 of each buffer.
        self.assertLess(time, 0.7 * 4 * 8 * 0.375 * 2**24 / 80)

    def test_paths_need_a_network_that_has_some(self):
        done = self.sim(f"--topology={SWITCHES}", "--paths=hashed", status=2)
        self.assertIn("leaves and spines", done.stderr)


if __name__ == "__main__":
    unittest.main()
