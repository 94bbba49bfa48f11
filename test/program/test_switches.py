# SPDX-License-Identifier: GPL-2.0-only
"""What switches do at any rate and on any kind of link: marks, pauses, credits and trains."""

import unittest

from harness import ProgramTest, outcome

SWITCH = "--ns3::themis::FabricSwitch::"
INCAST = ["--collective=gather", "--algorithm=direct", "--chunks=1"]


class SwitchTest(ProgramTest):
    def simulate(self, *flags):
        self.sim("--scheduler=baseline", "--plots=0", *flags)
        return self.runs()


class Marking(SwitchTest):
    def test_marks_come_before_pauses_at_any_rate(self):
        for rate in (100, 3600, 12800):
            for run in self.simulate(f"--topology=Switch(3,{rate}Gbps,1us)", *INCAST,
                                     "--size=24MiB", "--cc=dcqcn,dcqcn-zhu,dctcp",
                                     f"{SWITCH}BufferSize=4MiB"):
                self.assertGreater(run["ecn_marks"], 0, (rate, run["cc"]))

    def test_a_threshold_in_bytes_is_one_in_time(self):
        # 100 kB take 8 us at 100 Gb/s.
        runs = [self.simulate("--topology=Switch(3,100Gbps,1us)", *INCAST, "--size=12MiB",
                              "--cc=dcqcn", f"{SWITCH}EcnMin={low}", f"{SWITCH}EcnMax={high}")[0]
                for low, high in (("100KB", "400KB"), ("8us", "32us"))]
        self.assertGreater(runs[0]["ecn_marks"], 0)
        self.assertEqual(runs[0]["ecn_marks"], runs[1]["ecn_marks"])
        self.assertEqual(runs[0]["completion_ns"], runs[1]["completion_ns"])
        self.assertIn("100KB", self.sim(f"{SWITCH}EcnMin=100", status=2).stderr)

    def test_zhus_preset_marks_from_8_us(self):
        # Two senders of 200 kB leave a queue of 16 us.
        usual, zhu = self.simulate("--topology=Switch(3,100Gbps,1us)", *INCAST, "--size=600KB",
                                   "--cc=dcqcn,dcqcn-zhu", "--mtu=256")
        self.assertEqual(usual["ecn_marks"], 0)
        self.assertGreater(zhu["ecn_marks"], 0)


class Loss(SwitchTest):
    def test_a_rate_that_never_strikes_changes_nothing(self):
        for flags in (["--cc=dcqcn"], [f"{SWITCH}Pfc=false", f"{SWITCH}BufferSize=300KB"]):
            for fidelity in "packet", "train":
                none, rare = self.simulate("--topology=Switch(5,100Gbps,2us)", *INCAST, *flags,
                                           "--size=8MB", "--loss=0,1e-12", f"--fidelity={fidelity}")
                self.assertGreater(none["ecn_marks"] + none["drops"], 0)
                self.assertEqual(outcome(none, "loss"), outcome(rare, "loss"))


class Pauses(SwitchTest):
    def test_a_faster_port_gets_more_of_the_buffer(self):
        # An uplink of four times the NPUs' rate holds 4/8 of the free buffer: a third of all.
        (self.folder / "flows.txt").write_text(
            "4\n" + "".join(f"{npu} 4 3 100 2000000 0\n" for npu in range(4)))
        run, = self.simulate("--topology=Clos(8,100Gbps,100ns,leaf=4,spines=1)",
                             "--workload=flows.txt", f"{SWITCH}BufferSize=3MB")
        self.assert_near(run["max_queue_bytes"], 1e6, 0.05)


class Credits(SwitchTest):
    def test_nvlink_has_no_loss_pause_mark_or_controller(self):
        runs = self.simulate("--topology=DGX-H100", "--costs=none", *INCAST, "--size=32MiB",
                             "--cc=none,dcqcn,hpcc", f"{SWITCH}Pfc=false,true",
                             f"{SWITCH}BufferSize=2MiB")
        for run in runs:
            self.assertEqual([run[key] for key in ("drops", "pfc_pauses", "ecn_marks")], [0, 0, 0])
            self.assert_near(run["completion_ns"], (28 << 20) * 4178 / 4096 * 8 / 3600, 0.02)

    def test_ethernet_beside_it_still_drops(self):
        for flow, drops in (("credits", False), ("ethernet", True)):
            run, = self.simulate(
                f"--topology=Switch(2,800Gbps,1us,flow=credits)_Switch(4,400Gbps,1us,flow={flow})",
                *INCAST, "--size=8MiB", f"{SWITCH}Pfc=false", f"{SWITCH}BufferSize=1MiB")
            self.assertEqual(run["drops"] > 0, drops)


class Trains(SwitchTest):
    def test_they_turn_round_after_a_reroute(self):
        (self.folder / "flows.txt").write_text("1\n0 2 3 100 20000000 0\n")
        for topology, fault in (("Ring(5,400Gbps,1us)", "rank=1,peer=2"),
                                ("FatTree(4,400Gbps,3us,leaf=2,spines=2,pod=1,cores=2)",
                                 "spine=0")):
            packets, trains = self.simulate(
                f"--topology={topology}", f"--fault=down({fault},at=50us)", "--workload=flows.txt",
                "--ns3::themis::FabricChannel::RerouteDelay=100us", "--fidelity=packet,train")
            self.assert_near(trains["completion_ns"], packets["completion_ns"], 0.01)

    def test_they_end_an_outage_when_packets_do(self):
        for until in ("300us", "2ms"):
            packets, trains = self.simulate(
                "--topology=Switch(4,400Gbps,2us)", "--size=16MiB", "--fidelity=packet,train",
                f"--fault=down(rank=1,at=50us,until={until})")
            self.assert_near(trains["completion_ns"], packets["completion_ns"], 0.02)

    def test_watching_them_changes_nothing_and_shows_every_packet(self):
        flags = ["--topology=Ring(4,400Gbps,500ns)_Switch(3,200Gbps,1us)", "--algorithm=direct",
                 "--size=6MiB", "--chunks=2", "--jitter=5us", "--fidelity=train"]
        plain, = self.simulate(*flags)
        watched, = self.simulate(*flags, "--trace=packets", "--trace-npus=all", "--pcap=0,5")
        rows = self.rows(watched["folder"] + "/packets.csv")
        self.assertEqual({**watched, "folder": ""}, {**plain, "folder": ""})
        payload = 12 * sum(plain["payload_bytes_per_dimension"])
        for event, end in (("tx", "source"), ("rx", "destination")):
            self.assertEqual(sum(int(row["payload_bytes"]) for row in rows if row["type"] == "data"
                                 and row["event"] == event and row["npu"] == row[end]), payload)
        times = [float(row["time_ns"]) for row in rows]
        self.assertEqual(times, sorted(times))


if __name__ == "__main__":
    unittest.main()
