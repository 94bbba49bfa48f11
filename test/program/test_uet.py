# SPDX-License-Identifier: GPL-2.0-only
"""Ultra Ethernet against formulas, and together with the rest of the program."""

import collections
import pathlib
import subprocess
import unittest

from harness import ProgramTest, outcome

UET = "--ns3::themis::UetTransport::"
CLOS = "--topology=Clos(16,400Gbps,4us,leaf=4,spines=4)"
CONTROLS = "--cc=nscc,rccc,both"
DISSECTOR = pathlib.Path(__file__).resolve().parents[2] / "utils/uet.lua"


def sending_ns(size, gbps):
    """With 122 bytes of headers on each packet."""
    return (size + -(-size // 4096) * 122) * 8 / gbps


class UetTest(ProgramTest):
    def simulate(self, *flags, transport="uet"):
        self.sim(f"--transport={transport}", "--scheduler=themis", "--plots=0", *flags)
        return self.runs()

    def flows(self, size, *pairs):
        (self.folder / "flows.txt").write_text(
            f"{len(pairs)}\n" + "".join(f"{a} {b} 3 100 {size} 0\n" for a, b in pairs))
        return "--workload=flows.txt"


class Rates(UetTest):
    def test_one_flow_takes_its_bytes_and_a_round_trip(self):
        run, = self.simulate("--topology=Switch(2,100Gbps,2us)", self.flows(4096000, (0, 1)))
        expected = sending_ns(4096000 + 4096, 100) + 4000 + 2 * 98 * 8 / 100
        self.assertAlmostEqual(run["completion_ns"], expected, delta=0.01)
        self.assertEqual((run["cc"], run["balancer"], run["trims"]), ("nscc", "mixed", 0))
        *_, time, ideal = (self.results / run["folder"] / "fct.txt").read_text().split()
        self.assertAlmostEqual(int(time), int(ideal), delta=1)

    def test_one_flow_fills_a_link_of_any_length(self):
        for latency, ns, size in ("20ns", 20, 10**7), ("5ms", 5e6, 10**9):
            for run in self.simulate(f"--topology=Ring(2,400Gbps,{latency})", CONTROLS,
                                     self.flows(size, (0, 1))):
                # A receiver grants 99 % of its rate.
                self.assert_near(run["completion_ns"], sending_ns(size, 400) + 2 * ns, 0.015)

    def test_an_incast_keeps_its_link_busy_whatever_holds_it_back(self):
        flows = self.flows(500000, *((n, 0) for n in range(1, 16)))
        for flag, trims, drops in ((CONTROLS, True, False), (UET + "Trimming=false", False, True),
                                   ("--ns3::themis::FabricSwitch::Pfc=true", False, False),
                                   ("--ns3::themis::FabricChannel::Cbfc=true", False, False)):
            for run in self.simulate(CLOS, flows, flag):
                self.assertEqual((run["trims"] > 0, run["drops"] > 0), (trims, drops), flag)
                self.assertGreaterEqual(run["retransmissions"], run["trims"] + run["drops"])
                self.assert_near(run["completion_ns"], 15 * sending_ns(500000, 400) + 8000, 0.3)

    def test_a_queue_holds_a_round_trip(self):
        # 2 x 2 links of 1 us, and a packet and its ACK on two, at 100 Gb/s: 14 packets.
        run, = self.simulate("--topology=Switch(3,100Gbps,2us)", self.flows(10**6, (0, 2), (1, 2)))
        self.assertEqual(run["max_queue_bytes"] // 4218, 14 - 1)

    def test_headers_do_not_starve_data_in_a_very_wide_incast(self):
        run, = self.simulate("--topology=Switch(600,100Gbps,200ns)",
                             self.flows(8192, *((n, 0) for n in range(1, 600))))
        self.assertLess(run["completion_ns"], 3 * 599 * sending_ns(8192, 100))


class Planes(UetTest):
    def test_one_message_takes_what_each_plane_has(self):
        size = 40 * 10**6
        for fault, planes, tolerance in (("none", 8, 0.02),
                                         ("slow(rank=0,spine=0,factor=0.25)", 7.25, 0.02),
                                         ("slow(rank=1,spine=0,factor=0.25)", 7.25, 0.1),
                                         ("down(rank=0,spine=0)", 7, 0.02)):
            run, = self.simulate("--topology=Switch(2,800Gbps,2us,planes=8)", f"--fault={fault}",
                                 self.flows(size, (0, 1)))
            self.assert_near(run["completion_ns"], sending_ns(size, 100 * planes), tolerance)

    def test_a_plane_that_fails_far_away_is_left_before_routes_change(self):
        run, = self.simulate("--topology=Switch(2,800Gbps,2us,planes=8)",
                             "--fault=down(rank=1,spine=0,at=20us)", self.flows(10**8, (0, 1)),
                             "--ns3::themis::FabricChannel::RerouteDelay=1s")
        self.assertLess(run["drops"], 0.02 * 10**8 / 4096)
        self.assertLess(run["completion_ns"], sending_ns(10**8, 600))

    def test_traffic_in_transit_takes_turns_with_an_npus_own(self):
        # NPUs 1 to 3 reach NPU 4 through NPU 0's NIC.
        (self.folder / "flows.txt").write_text(
            "4\n0 4 3 100 1000000 0\n" + "".join(f"{n} 4 3 100 9000000 0\n" for n in (1, 2, 3)))
        run, = self.simulate("--topology=Switch(4,2400Gbps,700ns,flow=credits)_"
                             "Switch(2,100Gbps,1us,planes=2)", "--workload=flows.txt")
        flows = [line.split() for line
                 in (self.results / run["folder"] / "fct.txt").read_text().splitlines()]
        self.assertLess(int(flows[0][6]), 4 * sending_ns(10**6, 100))
        self.assert_near(int(flows[-1][7]), sending_ns(9 * 10**6, 100), 0.02)


class Credit(UetTest):
    def test_classes_get_it_by_weight(self):
        (self.folder / "flows.txt").write_text("2\n1 0 3 100 8000000 0\n2 0 1 100 8000000 0\n")
        run, = self.simulate("--topology=Switch(3,100Gbps,1us)", "--workload=flows.txt",
                             "--cc=rccc", "--ns3::themis::FabricSwitch::Weight1=8")
        first = (self.results / run["folder"] / "fct.txt").read_text().split()[6]
        self.assert_near(int(first), sending_ns(8 * 10**6, 100) * 9 / 8, 0.05)

    def test_a_long_path_needs_no_more_grants(self):
        run, = self.simulate("--topology=Ring(2,400Gbps,5ms)", "--cc=rccc", self.flows(1, (0, 1)))
        self.assertLess(run["ack_hops"], 100)


class Together(UetTest):
    def test_every_collective_is_right_under_loss_and_a_failed_spine(self):
        runs = self.simulate(
            CLOS, CONTROLS, "--size=1MiB", "--verify", "--loss=0.005",
            "--fault=down(spine=0,at=5us)", "--collective=all-reduce,reduce-scatter,all-gather,"
            "all-to-all,broadcast,reduce,gather,scatter")
        self.assertEqual({run["verified"] for run in runs}, {True})
        self.assertGreater(min(run["retransmissions"] for run in runs), 0)

    def test_every_scheduler_runs(self):
        self.sim("--topology=DGX-H100(servers=4,gpus=2,leaf=2,spines=2)", "--transport=uet",
                 "--size=4MiB", "--scheduler=baseline,themis,optimal,adaptive,nccl", "--verify",
                 "--plots=0")
        self.assertEqual([run["verified"] for run in self.runs()], [True] * 5)

    def test_a_switch_reduces(self):
        run, = self.simulate("--topology=Switch(4,100Gbps,1us)", "--algorithm=in-network",
                             "--size=4MiB", "--verify")
        self.assertTrue(run["verified"])

    def test_nvlink_is_as_with_rdma(self):
        runs = self.simulate("--topology=DGX-H100", "--size=16MiB", "--fidelity=packet,train",
                             transport="rdma,uet")
        for rdma, uet in runs[:2], runs[2:]:
            self.assertEqual(outcome(rdma, "transport", "cc"),
                             outcome(uet, "transport", "cc", "balancer", "trims"))

    def test_folding_changes_nothing(self):
        runs = self.simulate("--topology=Ring(4,800Gbps,20ns)_Switch(4,400Gbps,1us)", CONTROLS,
                             "--size=4MiB", "--fold=auto,off")
        for folded, full in zip(runs[:3], runs[3:]):
            self.assertEqual(folded["simulated_npus"], 1)
            self.assertEqual(outcome(folded), outcome(full))

    def test_a_late_receiver_holds_its_senders_back(self):
        for run in self.simulate(CLOS, CONTROLS, "--size=16MiB", "--verify",
                                 "--fault=straggler(rank=3,delay=1ms)",
                                 "--ns3::themis::MessageTransport::EarlyBytes=64KiB"):
            self.assertTrue(run["verified"])
            self.assertGreater(run["completion_ns"], 1e6 + sending_ns(15 << 20, 400))

    def test_a_dead_peer_is_named(self):
        done = self.sim(CLOS, "--transport=uet", "--size=1MiB", "--fault=dead(rank=3,at=5us)",
                        status=3)
        self.assertRegex(done.stderr, "gives up after 2.. ms: the link from .*npu3.* is down")

    def test_what_cannot_work_is_refused(self):
        for flags, words in ((["--cc=nscc"], "does not go with another transport"),
                             (["--transport=uet", "--cc=dcqcn"], "nscc, rccc or both"),
                             (["--transport=uet", "--mtu=20000"], "16383"),
                             (["--transport=uet", "--balancer=best"], "reps"),
                             (["--transport=uet", UET + "Entropies=48"], "power of two"),
                             (["--transport=uet", UET + "MarkFrom=0.9"], "MarkAll")):
            self.assertIn(words, self.sim(CLOS, "--size=1KiB", *flags, status=2).stderr)
        self.assertIn("--balancer has no effect",
                      self.sim(CLOS, "--size=1KiB", "--balancer=reps", "--plots=0").stderr)


class Captures(UetTest):
    def test_wireshark_reads_what_the_simulator_counted(self):
        run, = self.simulate("--topology=Switch(3,100Gbps,2us)", "--cc=both", "--pcap=2",
                             "--pcap-bytes=0", "--trace=packets", "--trace-npus=2",
                             self.flows(400000, (0, 2), (1, 2)))
        names = ["type", "trimmed", "psn", "offset", "length", "code"]
        text = subprocess.run(
            ["tshark", f"-Xlua_script:{DISSECTOR}", "-Tfields", "-e_ws.expert", "-eframe.len",
             *(f"-ethemis_uet.{name}" for name in names),
             "-r", next((self.results / run["folder"]).glob("*.pcap"))],
            capture_output=True, text=True, check=True).stdout
        frames = [dict(zip(["expert", "bytes", *names], line.split("\t")))
                  for line in text.splitlines()]
        self.assertEqual({frame["expert"] for frame in frames}, {""})
        kinds = collections.Counter((f["type"], f["trimmed"], f["code"]) for f in frames)
        self.assertEqual(kinds["13", "0", ""], 2 * 98)
        self.assertGreater(run["trims"], 0)
        self.assertEqual([kinds["13", "1", ""], kinds["10", "", "2"]], [run["trims"]] * 2)
        for frame in frames:
            if frame["type"] == "13":
                self.assertEqual([int(frame["offset"]), frame["length"]],
                                 [4096 * int(frame["psn"]), "400000"])
        # A capture lacks the preamble, the gap and the frame check sequence.
        self.assertEqual([int(frame["bytes"]) + 24 for frame in frames],
                         [int(row["wire_bytes"])
                          for row in self.rows(run["folder"] + "/packets.csv")])


if __name__ == "__main__":
    unittest.main()
