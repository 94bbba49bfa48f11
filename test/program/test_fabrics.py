# SPDX-License-Identifier: GPL-2.0-only
"""Meshes, shared leaves, oversubscribed cores, flowlets, long links, and the presets."""

import unittest

from fabrics import BOTH, SWITCH, FabricTest, wire_ns
from harness import outcome

MIB = 1 << 20
SERVER = "Switch(2,800Gbps,300ns)_"
FABRICS = [
    "Mesh(3x2,400Gbps,300ns)",
    "Switch(2,400Gbps,300ns)_Mesh(4,200Gbps,1us)",
    "Mesh(3,800Gbps,300ns)_Ring(4,200Gbps,1us)",
    *(f"{SERVER}Dragonfly(6,200Gbps,1us,leaf=1,routers=2,globals=1,route={route})"
      for route in ("minimal", "valiant", "ugal")),
    SERVER + "FatTree(4,200Gbps,3us,leaf=1,spines=2,pod=2,cores=2,core-oversub=2,tor=shared)",
    SERVER + "Rail(4,200Gbps,2us,leaf=2,spines=2,cross-rail=spines)",
    SERVER + "Switch(2,200Gbps,100km)",
    "HPN(servers=4,gpus=2,leaf=2,spines=2)", "rail-only(servers=2,gpus=4)",
    "MI300X(servers=2,gpus=4)", "TPU-v5p(2x1x4)", "Trainium2(servers=1)",
]


class Everywhere(FabricTest):
    def test_every_collective_verifies_under_every_scheduler(self):
        for topology in FABRICS:
            runs = self.simulate(
                topology, "--size=96KiB", "--verify", "--chunks=2", "--fidelity=train",
                "--collective=all-reduce,reduce-scatter,all-gather,all-to-all,broadcast,reduce,"
                "gather,scatter,barrier", "--scheduler=baseline,themis,optimal,adaptive,nccl")
            for run in runs:
                self.assertTrue(run["verified"], run)
                self.assertGreaterEqual(run["completion_ns"], run["bound_ns"], run)

    def test_shortcuts_change_nothing(self):
        folded = set()
        for topology in FABRICS:
            runs = self.simulate(topology, "--size=384KiB", "--scheduler=themis", "--iterations=6",
                                 "--chunks=4", BOTH, "--fold=auto,off")
            for fidelity in "packet", "train":
                auto, off = (run for run in runs if run["fidelity"] == fidelity)
                self.assertEqual(outcome(auto), outcome(off))
                folded |= {topology} if auto["simulated_npus"] < auto["npus"] else set()
        self.assertLessEqual({"MI300X(servers=2,gpus=4)", "Trainium2(servers=1)"}, folded)

    def test_other_makers_npus_train_at_their_own_peaks(self):
        model = "--workload=transformer(layers=2,hidden=1024,seq=2048,efficiency=0.5)"
        for topology, flops, memory in (("MI300X(gpus=2)", 1307e12, 5300),
                                        ("TPU-v5p(2x1x1)", 459e12, 2760),
                                        ("Trainium2(servers=1)", 667e12, 2900)):
            flags = [model, "--scheduler=baseline", "--fidelity=train"]
            [own] = self.simulate(topology, *flags)
            [told] = self.simulate(topology, *flags, f"--peak-flops={flops}",
                                   f"--memory-bandwidth={memory}GB/s")
            self.assertEqual(own["completion_ns"], told["completion_ns"])


class Meshes(FabricTest):
    def test_the_ends_of_a_line_are_as_far_apart_as_it_is_long(self):
        for run in self.send("Mesh(5x3,400Gbps,1us)", [(0, 14, 4096)], BOTH):
            self.assertEqual(run["packet_hops"], 4 + 2)

    def test_a_failed_link_cuts_a_line_but_not_a_plane(self):
        flags = ["--size=1MiB", "--verify", BOTH, "--fault=down(rank=1,peer=2,at=5us)"]
        for run in self.simulate("Mesh(4x3,400Gbps,500ns)", *flags):
            self.assertTrue(run["verified"])
            self.assertGreater(run["drops"], 0)
        done = self.sim("--topology=Mesh(4,400Gbps,500ns)", "--plots=0", *flags, status=3)
        self.assertIn(" is down", done.stderr)

    def test_a_reduce_scatter_fills_the_links_from_the_ends(self):
        for run in self.simulate("Mesh(8,400Gbps,500ns)", "--size=32MiB", BOTH,
                                 "--collective=reduce-scatter"):
            self.assertEqual(run["algorithm"], "line")
            self.assert_near(run["completion_ns"], wire_ns(32 * MIB * 7 / 8, 200), 0.01)

    def test_an_all_reduce_sends_the_buffer_once_each_way_over_each_link(self):
        baseline, themis = self.simulate("Mesh(8,400Gbps,500ns)", "--size=64MiB",
                                         "--fidelity=train")
        self.assertEqual(themis["packet_hops"], 2 * 7 * 64 * MIB // 4096)
        self.assertGreater(themis["completion_ns"], wire_ns(64 * MIB, 200))
        self.assert_near(themis["completion_ns"], wire_ns(64 * MIB, 200), 0.1)
        for run in baseline, themis:
            self.assert_near(run["predicted_ns"], run["completion_ns"], 0.05)


class Trees(FabricTest):
    def test_oversubscribed_cores_hold_traffic_between_pods_back(self):
        tree = "FatTree(16,100Gbps,3us,leaf=2,spines=2,pod=2,cores=2,core-oversub=4)"
        for distance, slowdown in (2, 1), (4, 4):
            for run in self.send(tree, [(n, n ^ distance, 4 * MIB) for n in range(16)],
                                 "--routing=spray", BOTH):
                self.assert_near(run["completion_ns"], slowdown * wire_ns(4 * MIB, 100), 0.04)
        [run] = self.simulate(tree, "--size=16MiB", "--collective=all-to-all", "--scheduler=themis")
        self.assert_near(run["completion_ns"], 4 * wire_ns(12 * MIB, 100), 0.05)
        self.assert_near(run["predicted_ns"], run["completion_ns"], 0.05)

    def test_traffic_changes_rail_where_the_user_says(self):
        shared = "Clos(4,100Gbps,2us,leaf=2,spines=2,tor=shared"
        rail = "Rail(4,100Gbps,2us,leaf=2,spines=2"
        for tree, links, inside in ((shared + ")", 2, 0), (shared + ",cross-rail=nvlink)", 4, 1),
                                    (rail + ")", 4, 1), (rail + ",cross-rail=spines)", 4, 0)):
            [run] = self.send(SERVER + tree, [(0, 3, 4096)])
            self.assertEqual(run["packet_hops"], links, tree)
            self.assertEqual(run["payload_bytes_per_dimension"], [inside * 512, 512], tree)

    def test_a_rail_alone_has_all_uplinks_of_a_shared_leaf(self):
        for tor, senders, slowdown in ("rail", (0, 2), 2), ("shared", (0, 2), 1), (
                "shared", (0, 1, 2, 3), 2):
            [run] = self.send(f"{SERVER}Clos(4,100Gbps,2us,leaf=2,spines=1,oversub=2,tor={tor})",
                              [(n, n + 4, 4 * MIB) for n in senders])
            self.assert_near(run["completion_ns"], slowdown * wire_ns(4 * MIB, 100), 0.03)

    def test_the_planner_expects_collisions_between_rails(self):
        # Each rail sends one flow, and four that fall on four spines seldom find one each.
        tree = "Switch(4,3200Gbps,300ns)_Clos(8,100Gbps,2us,leaf=1,spines=4,tor=shared)"
        spread, hashed = self.simulate(tree, "--size=8MiB", "--scheduler=baseline",
                                       "--paths=spread,hashed")
        for key in "completion_ns", "predicted_ns":
            self.assertGreater(hashed[key], 1.8 * spread[key])

    def test_tiers_that_a_path_does_not_reach_leave_its_latency_alone(self):
        # nic-latency and one switch-delay each way, and two links for 86 bytes each way.
        for tiers in "", ",leaf=2,spines=1", ",leaf=2,spines=1,pod=2,cores=1":
            run, = self.send(f"DGX-H100(servers=8,gpus=1{tiers})", [(0, 1, 4)])
            self.assertAlmostEqual(run["completion_ns"], 2 * 1700 + 4 * 86 / 50, delta=0.01)

    def test_trunks_take_their_part_of_the_latency(self):
        for peer, ns, links in (1, 1800, 2), (2, 2000, 4):
            run, = self.send("Clos(4,400Gbps,2us,leaf=2,spines=2,trunk=100ns)", [(0, peer, 4)])
            self.assertAlmostEqual(run["completion_ns"], 2 * (ns + links * 86 / 50), delta=0.01)
        self.assertIn("must fit", self.sim("--topology=Clos(4,1Gbps,2us,leaf=2,spines=2,trunk=2us)",
                                           status=2).stderr)

    def test_a_machine_takes_the_same_keys(self):
        [run] = self.send("DGX-H100(servers=4,gpus=2,leaf=1,spines=2,pod=2,cores=2,tor=shared)",
                          [(0, 7, 4096)])
        self.assertEqual(run["packet_hops"], 6)


class Flowlets(FabricTest):
    CLOS = "Clos(8,100Gbps,2us,leaf=4,spines=4)"

    def test_flows_that_start_apart_find_a_spine_each(self):
        flows = [(n, n + 4, 2 * MIB, n * 1e-7) for n in range(4)]
        for run in self.send(self.CLOS, flows, "--routing=flowlet", "--RngRun=1,2,3,4", BOTH):
            self.assert_near(run["completion_ns"], wire_ns(2 * MIB, 100), 0.04)

    def test_a_flow_without_gaps_keeps_to_one_spine(self):
        # Each uplink has a quarter of the NIC's rate.
        thin = "Clos(2,100Gbps,2us,leaf=1,spines=4)"
        for gap, gbps in ("0s", 25), ("100ns", 100):
            for run in self.send(thin, [(0, 1, 2 * MIB)], "--routing=flowlet", BOTH,
                                 f"{SWITCH}FlowletGap={gap}"):
                self.assert_near(run["completion_ns"], wire_ns(2 * MIB, gbps), 0.05)
                self.assertEqual(run["retransmissions"], 0)

    def test_tcp_has_flowlets_too(self):
        [run] = self.simulate(self.CLOS, "--size=256KiB", "--scheduler=baseline", "--verify",
                              "--routing=flowlet", "--transport=tcp")
        self.assertTrue(run["verified"])


class DataCentres(FabricTest):
    def test_plans_cover_the_latency(self):
        sites = "Switch(2,800Gbps,700ns)_Switch(4,100Gbps,1000km)"
        for run in self.simulate(sites, "--size=32MiB", "--algorithm=auto", "--fidelity=train",
                                 "--scheduler=baseline,themis,optimal"):
            # There and back, and half of the buffer goes to three others and comes from them.
            self.assertGreater(run["completion_ns"], 2 * 5e6)
            self.assertLess(run["completion_ns"], 2 * 5e6 + wire_ns(2 * 16 * MIB * 3 / 4, 100))
            self.assert_near(run["predicted_ns"], run["completion_ns"], 0.01)


if __name__ == "__main__":
    unittest.main()
