# SPDX-License-Identifier: GPL-2.0-only
"""A Dragonfly's three routes, against the loads of its links."""

import unittest

from fabrics import BOTH, SWITCH, FabricTest, wire_ns

NPUS, GROUP, GROUPS = 72, 8, 9
BYTES = 4 << 20
SHIFT = [(npu, (npu + GROUP) % NPUS, BYTES) for npu in range(NPUS)]
UNIFORM = [(npu, (npu + step) % NPUS, BYTES // 64)
           for npu in range(NPUS) for step in range(1, NPUS)]
# Whole quanta would make uniform traffic a series of shifts.
SINGLY = "--ns3::themis::RdmaTransport::Quantum=4096"


def dragonfly(route, npus=NPUS):
    return f"Dragonfly({npus},100Gbps,1us,leaf=2,routers=4,globals=2,route={route})"


class Throughput(FabricTest):
    def check(self, route, flows, least, most, *flags):
        """The bounds are parts of an NPU's rate."""
        sent = sum(size for source, _, size in flows if source == 0)
        for run in self.send(dragonfly(route), flows, BOTH, *flags):
            self.assertGreater(wire_ns(sent, 100) / run["completion_ns"], least)
            self.assertLess(wire_ns(sent, 100) / run["completion_ns"], most)
            self.assertEqual((run["drops"], run["retransmissions"]), (0, 0))

    def test_minimal_routes_give_a_shifted_group_one_link(self):
        self.check("minimal", SHIFT, 0.99 / GROUP, 1 / GROUP)

    def test_valiant_gives_it_half_of_its_links(self):
        self.check("valiant", SHIFT, 0.45, 0.5)

    def test_ugal_leaves_a_full_minimal_route_whatever_the_buffer(self):
        # With the direct link full, each of the other seven carries two detours.
        for size in "256KiB", "32MiB":
            self.check("ugal", SHIFT, 3 / GROUP, (1 + 7 / 2) / GROUP, f"{SWITCH}BufferSize={size}")

    def test_uniform_traffic_is_halved_by_valiant_alone(self):
        # 64 of 71 peers are in other groups, and 7 of 8 detours cross a second global link.
        valiant = 1 / (64 / 71 * (1 + 7 / 8))
        self.check("valiant", UNIFORM, 0.9 * valiant, valiant, SINGLY)
        self.check("minimal", UNIFORM, 0.9, 1, SINGLY)
        self.check("ugal", UNIFORM, (valiant + 1) / 2, 1, SINGLY)

    def test_the_planner_sees_that_detours_fill_local_links(self):
        run, = self.simulate("Dragonfly(24,100Gbps,1us,leaf=2,routers=2,globals=3,route=valiant)",
                             "--collective=all-to-all", "--size=1MiB", "--scheduler=themis")
        self.assert_near(run["predicted_ns"], run["completion_ns"], 0.15)

    def test_a_threshold_that_no_queue_reaches_keeps_ugal_minimal(self):
        self.check("ugal", SHIFT, 0.99 / GROUP, 1 / GROUP, f"{SWITCH}UgalThreshold=1GiB")

    def test_ugal_takes_no_detour_on_an_idle_network(self):
        # NPU 0's router has the link to group 1, and it ends at the router of NPU 15.
        [run] = self.send(dragonfly("ugal"), [(0, 15, BYTES)])
        self.assertEqual(run["packet_hops"], 3 * BYTES // 4096)


class Trouble(FabricTest):
    def test_detours_default_to_selective_repeat(self):
        flows = [(npu, (npu + GROUP) % 40, 1 << 19) for npu in range(40)]
        for route in "valiant", "ugal":
            usual, named = (
                self.send(dragonfly(route, 40), flows, "--loss=1e-3", *flags)[0]
                for flags in ([], ["--ns3::themis::RdmaTransport::Recovery=selective-repeat"]))
            self.assertGreater(usual["retransmissions"], 0)
            for key in "retransmissions", "completion_ns":
                self.assertEqual(usual[key], named[key])

    def test_traffic_goes_round_a_failed_global_link_without_deadlock(self):
        flows = [(source, target, 1 << 19) for source, target, _ in SHIFT]
        for route in "minimal", "valiant", "ugal":
            for run in self.send(dragonfly(route), flows, BOTH, f"{SWITCH}BufferSize=32KiB",
                                 "--fault=down(switch=0,peer-switch=7,at=5us)",
                                 "--ns3::themis::FabricChannel::RerouteDelay=5us"):
                self.assertGreater(run["drops"], 0)
                self.assertGreater(run["pfc_pauses"], 0)

    def test_two_data_classes_and_a_later_dimension_stay_lossless(self):
        for run in self.simulate(
                dragonfly("valiant", 24) + "_Ring(3,100Gbps,1us)", "--collective=all-to-all",
                "--algorithm=flat-direct", "--size=1MiB", "--chunks=1", "--scheduler=baseline",
                "--background=poisson(rate=30Gbps,size=100KB,class=1,until=100us)", "--verify",
                f"{SWITCH}BufferSize=32KiB", BOTH):
            self.assertEqual((run["verified"], run["drops"]), (True, 0))

    def test_the_adaptive_scheduler_agrees_on_rates_across_detours(self):
        [run] = self.simulate("Switch(2,200Gbps,300ns)_" + dragonfly("ugal", 24), "--size=16MiB",
                              "--scheduler=adaptive", "--fault=slow(dim=1,factor=0.1)", "--verify")
        self.assertTrue(run["verified"])
        self.assertGreater(run["replans"], 0)

    def test_what_detours_rule_out_is_refused(self):
        self.refuse(dragonfly("valiant"), "--transport=tcp does not go with", "--transport=tcp")
        self.refuse(dragonfly("ugal"), "data class 2",
                    "--background=poisson(rate=1Gbps,size=1MB,class=2)")
        self.refuse(dragonfly("ugal"), "a weight for a class", f"{SWITCH}Weight1=2")
        (self.folder / "three.txt").write_text("3\n0 9 1 1 9 0\n0 9 3 1 9 0\n0 9 5 1 9 0\n")
        self.refuse(dragonfly("ugal"), "data class 2", "--workload=three.txt")


if __name__ == "__main__":
    unittest.main()
