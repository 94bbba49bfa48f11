# SPDX-License-Identifier: GPL-2.0-only
"""Link-level retry, counted credits, timed pauses, the watchdog, and links between data centres."""

import unittest

from harness import ProgramTest

SWITCH = "--ns3::themis::FabricSwitch::"
CHANNEL = "--ns3::themis::FabricChannel::"
PACKET_NS = 4178 * 8 / 100  # RoCE's, at 100 Gb/s


class LinkTest(ProgramTest):
    def simulate(self, topology, packets, senders, *flags):
        """So many NPUs each send a flow to the one after them."""
        (self.folder / "flows.txt").write_text(f"{senders}\n" + "".join(
            f"{npu} {senders} 3 100 {4096 * packets} 0\n" for npu in range(senders)))
        self.sim(f"--topology={topology}", "--workload=flows.txt", "--scheduler=baseline",
                 "--plots=0", *flags)
        return self.runs()


class Retry(LinkTest):
    def test_an_error_costs_the_links_round_trip_and_the_transport_sees_none(self):
        run, = self.simulate("Ring(2,100Gbps,1us,retry=1)", 20000, 1, "--loss=0.01",
                             "--ns3::themis::RdmaTransport::AckInterval=100000")
        self.assertEqual((run["drops"], run["retransmissions"]), (0, 0))
        self.assert_near(run["link_retries"], 20000 * 0.01 / 0.99, 0.25)
        self.assert_near(run["completion_ns"],
                         20000 * PACKET_NS + run["link_retries"] * (2000 + PACKET_NS) + 2000, 1e-3)

    def test_a_frame_is_given_up_after_its_replays(self):
        run, = self.simulate("Ring(2,100Gbps,1us)", 20000, 1, "--loss=0.1", "--transport=uet",
                             CHANNEL + "Retry=true", CHANNEL + "Replays=1")
        self.assert_near(run["drops"], 0.1 ** 2 * (run["packet_hops"] + run["ack_hops"]), 0.25)

    def test_pfc_stays_lossless(self):
        run, = self.simulate("Switch(5,100Gbps,2us,retry=1)", 2000, 4, "--loss=0.2",
                             SWITCH + "BufferSize=200KB")
        self.assertGreater(run["pfc_pauses"], 0)
        self.assertEqual(run["drops"], 0)


class Credits(LinkTest):
    def test_an_incast_is_lossless_at_full_rate_within_each_links_room(self):
        run, = self.simulate("Switch(5,100Gbps,2us,flow=cbfc)", 1000, 4, SWITCH + "Pfc=false",
                             SWITCH + "BufferSize=10KB", CHANNEL + "CreditBytes=64KiB")
        self.assertEqual((run["drops"], run["pfc_pauses"]), (0, 0))
        self.assertLess(run["max_queue_bytes"], 4 * 65536)
        self.assert_near(run["completion_ns"], 4001 * PACKET_NS + 4000, 1e-3)

    def test_too_few_credits_last_for_one_round_trip(self):
        # A packet takes 33 credits of 128 bytes.
        few, = self.simulate("Ring(2,100Gbps,50us,flow=cbfc)", 4000, 1,
                             f"{CHANNEL}CreditBytes={40 * 33 * 128}")
        self.assert_near(few["completion_ns"], 4000 / 40 * 100e3, 0.03)
        enough, = self.simulate("Ring(2,100Gbps,50us,flow=cbfc)", 4000, 1)
        self.assert_near(enough["completion_ns"], 4000 * PACKET_NS + 100e3, 1e-3)

    def test_a_controller_still_gets_marks(self):
        run, = self.simulate("Switch(5,100Gbps,2us,flow=cbfc)", 1000, 4, "--cc=dcqcn",
                             SWITCH + "EcnMin=1us", SWITCH + "EcnMax=4us")
        self.assertGreater(run["ecn_marks"], 0)

    def test_a_limit_that_would_stop_the_link_is_refused(self):
        done = self.sim("--topology=Ring(2,100Gbps,1us,flow=cbfc)", CHANNEL + "CreditBytes=8000",
                        status=2)
        self.assertIn("CreditBytes must be at least", done.stderr)


class Timers(LinkTest):
    def incast(self, *flags):
        return self.simulate("Switch(9,100Gbps,2us)", 500, 8, SWITCH + "BufferSize=1MiB", *flags)

    def test_a_pause_that_is_renewed_holds(self):
        held, = self.incast()
        for timed in self.incast(SWITCH + "PauseQuanta=200", "--fidelity=packet,train"):
            self.assertEqual(timed["drops"], 0)
            self.assert_near(timed["completion_ns"], held["completion_ns"], 1e-3)
            # Each of eight senders is paused for seven eighths of the time, 100 quanta at once.
            self.assert_near(timed["pfc_pauses"], 7 * held["completion_ns"] / (100 * 5.12), 0.15)

    def test_a_pause_that_is_not_renewed_in_time_lapses(self):
        run, = self.incast(SWITCH + "PauseQuanta=200", SWITCH + "RenewalQuanta=2000")
        self.assertGreater(run["drops"], 0)

    def test_the_watchdog_ends_a_deadlock_and_spares_short_pauses(self):
        (self.folder / "ring.txt").write_text(
            "7 0 7\n\n" + "".join(f"{n} {(n + 1) % 7} 100Gbps 1us 0\n" for n in range(7)))
        flags = ["--topology=ring.txt", "--algorithm=direct", "--size=32MiB", "--chunks=1",
                 "--scheduler=baseline", "--verify", "--plots=0", SWITCH + "BufferSize=64KiB"]
        self.assertIn("pause cycle", self.sim(*flags, status=3).stderr)
        self.sim(*flags, SWITCH + "Watchdog=100us,200ms", "--fidelity=packet,train")
        for run in self.runs():
            self.assertTrue(run["verified"])
            self.assertGreater(min(run["watchdog_trips"], run["drops"]), 0)
        calm, = self.incast(SWITCH + "Watchdog=1ms")
        self.assertGreater(calm["pfc_pauses"], 0)
        self.assertEqual((calm["watchdog_trips"], calm["drops"]), (0, 0))


class LongHaul(LinkTest):
    def test_one_flow_fills_a_thousand_kilometres(self):
        for run in self.simulate("Switch(2,100Gbps,5ms)", 200000, 1,
                                 "--cc=none,dcqcn,hpcc,timely,swift,dctcp"):
            # HPCC aims at 95 %.
            share = 0.95 if run["cc"] == "hpcc" else 1
            self.assert_near(run["completion_ns"], 200000 * PACKET_NS / share + 10e6, 0.01)

    def test_pauses_leave_no_gaps_unless_the_buffer_is_set(self):
        arguments = "Switch(3,100Gbps,2ms)", 100000, 2
        run, = self.simulate(*arguments)
        self.assertGreater(run["pfc_pauses"], 0)
        self.assertEqual(run["drops"], 0)
        self.assert_near(run["completion_ns"], 200000 * PACKET_NS + 4e6, 1e-3)
        small, = self.simulate(*arguments, SWITCH + "BufferSize=32MiB")
        self.assertGreater(small["completion_ns"], 1.1 * run["completion_ns"])


if __name__ == "__main__":
    unittest.main()
