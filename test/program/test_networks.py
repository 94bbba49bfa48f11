# SPDX-License-Identifier: GPL-2.0-only
"""Topologies beyond one switch, routing, faults and other traffic."""

import unittest

from harness import ProgramTest

CLOS = "--topology=Clos(16,400Gbps,2us,leaf=4,spines=4)"


class NetworksTest(ProgramTest):
    def go(self, *flags, status=0):
        self.done = self.sim(
            *flags, "--scheduler=baseline", "--verify", "--plots=0", status=status
        )
        return self.runs() if status != 2 else self.done.stderr

    def times(self, *flags):
        return [run["completion_ns"] for run in self.go(*flags)]

    def test_planes_add_up(self):
        planes = "--topology=Switch(8,3600Gbps,700ns),Switch(8,3600Gbps,700ns,planes=4)"
        self.assert_near(*self.times(planes, "--size=256MiB"), 0.01)

    def test_oversubscribed_uplinks_set_the_time(self):
        # Leaves of one NPU send all 2 x 7/8 of the buffer up, at a third of the rate.
        for tree in "Clos(8,{})", "FatTree(8,{},pod=2,cores=4)":
            topology = tree.format("300Gbps,1us,leaf=1,spines=2,oversub=3")
            (time,) = self.times(f"--topology={topology}", "--size=32MiB", "--routing=spray")
            self.assert_near(time, 8 * 1.75 * 2**25 * 4178 / 4096 / 100, 0.03)

    def test_every_kind_and_preset_verifies(self):
        runs = self.go(
            "--topology=DGX-A100,DGX-H100,DGX-A100-SU,DGX-H100-SU,TPU-v4-cube,"
            "FC(3,400Gbps,0)_Rail(5,100Gbps,1us,leaf=2,spines=3)", "--size=100KB", "--chunks=2",
        )
        self.assertEqual([run["npus"] for run in runs], [8, 8, 160, 256, 64, 15])

    def test_torus_with_no_buffer_does_not_deadlock(self):
        (run,) = self.go("--topology=Torus(6x5,400Gbps,1us)", "--algorithm=direct", "--size=4MiB",
                         "--ns3::themis::FabricSwitch::BufferSize=0")
        self.assertEqual((run["pfc_pauses"] > 0, run["drops"]), (True, 0))

    def test_ecmp_depends_on_the_run_and_spraying_beats_it(self):
        flags = CLOS, "--size=8MiB", "--chunks=1", "--collective=reduce-scatter"
        *ecmp, again = self.times(*flags, "--paths=hashed", "--RngRun=1,2,3,4,5,1")
        self.assertEqual(ecmp[0], again)
        self.assertGreater(len(set(ecmp)), 1)
        for run in self.go(*flags, "--routing=spray,adaptive"):
            self.assert_near(run["completion_ns"], run["predicted_ns"], 0.03)
            self.assertLess(1.2 * run["completion_ns"], min(ecmp))
            self.assertEqual(run["retransmissions"], 0)

    def test_slow_links_and_stragglers(self):
        plain, slow, late = self.times(
            "--topology=FC(4,300Gbps,0)", "--size=8MiB", "--chunks=1", "--iterations=2",
            "--fault=none,slow(dim=1,factor=0.25,at=0us),straggler(rank=3,delay=2ms)",
        )
        self.assert_near(slow, 4 * plain, 0.001)
        self.assert_near(late, plain + 2 * 2e6, 0.1)

    def test_background_takes_its_share(self):
        (self.folder / "flows.txt").write_text("2\n0 1 3 100 1000000000 0\n1 0 3 100 1e9 0\n")
        (self.folder / "sizes.txt").write_text("0 0\n10000 50\n50000 100\n")
        runs = self.go(
            "--topology=FC(2,100Gbps,1us)", "--size=32MiB",
            "--background=none,flows(flows.txt,class=1),poisson(rate=25Gbps,sizes=sizes.txt),"
            "incast(to=0,senders=1,size=125000,every=50us)",
        )
        for run, share in zip(runs, (1, 0.5, 0.745, 0.796), strict=True):
            self.assert_near(run["completion_ns"], runs[0]["completion_ns"] / share, 0.04)
            self.assertEqual(run["payload_bytes_per_dimension"], [2**25])

    def test_a_dead_npu_exits_3_beside_endless_traffic(self):
        for transport in "rdma", "tcp":
            self.go("--topology=Switch(4,1Gbps,1us)", "--size=1MiB", "--fault=dead(rank=2,at=1ms)",
                    "--background=poisson(rate=1Mbps,size=10KB)", f"--transport={transport}",
                    status=3)
            self.assertRegex(self.done.stderr, r"NPU \d waits for NPU \d")

    def test_tcp_carries_the_same_payload_and_survives_loss(self):
        rdma, *_, lossy = runs = self.go(CLOS, "--size=1MiB", "--chunks=4", "--transport=rdma,tcp",
                                         "--loss=0,0.002")
        for run in runs:
            self.assertEqual(run["payload_bytes_per_dimension"], [2 * 15 * 2**16])
            self.assertEqual(run["retransmissions"] > 0, run["loss"] > 0)
        self.assertGreater(lossy["completion_ns"], rdma["completion_ns"])


if __name__ == "__main__":
    unittest.main()
