# SPDX-License-Identifier: GPL-2.0-only
"""--explain: its parts against formulas, and that it only observes. test_large_explain.py plants
causes."""

import random
import unittest

import planted
from harness import CONGESTED, SMALL, ProgramTest, outcome

TROUBLES = {"slow-link", "collision", "loss", "link-down", "pauses", "straggler", "bubble"}


def wire_ns(payload, gbps):
    return payload * (4096 + 82) / 4096 * 8 / gbps


class ExplainTest(ProgramTest):
    def explain(self, *flags):
        self.stdout = self.sim("--explain", "--plots=0", *flags).stdout
        runs = self.runs()
        for run in runs:
            parts = run["explanation"]["parts_ns"]
            self.assertAlmostEqual(sum(parts.values()), run["completion_ns"], delta=0.01)
            self.assertGreaterEqual(min(parts.values()), 0)
        return runs

    def flows(self, *rows):
        (self.folder / "flows.txt").write_text("\n".join([str(len(rows)), *rows]))
        return "--workload=flows.txt"

    def assert_parts(self, run, tolerance=0.002, **expected):
        for name, time in run["explanation"]["parts_ns"].items():
            self.assertAlmostEqual(time, expected.get(name, 0),
                                   delta=tolerance * run["completion_ns"], msg=name)

    def first(self, run):
        return run["explanation"]["causes"][0]


class Formulas(ExplainTest):
    RING = ["--topology=Switch(4,100Gbps,3us)", "--algorithm=ring", "--chunks=1", "--size=4MiB",
            "--scheduler=baseline"]
    PAIR = ["--topology=FC(2,100Gbps,3us)", *RING[1:]]
    # Six steps, each of whose last packets the switch sends again.
    SENDING = 6 * wire_ns(2**20 + 4096, 100)

    def test_a_ring_is_its_steps_bytes_and_latencies(self):
        for run in self.explain(*self.RING, "--fidelity=packet,train", "--fold=auto,off"):
            self.assert_parts(run, serialization=self.SENDING, propagation=6 * 3000)
            self.assertEqual((self.first(run)["kind"], self.first(run)["dimension"]),
                             ("bandwidth", 1))

    def test_a_straggler_is_its_delay(self):
        (run,) = self.explain(*self.PAIR, "--fault=straggler(rank=1,delay=200us)")
        self.assert_parts(run, serialization=wire_ns(2**22, 100), propagation=2 * 3000,
                          waiting=200000)
        self.assertIn("rank 1", self.first(run)["text"])
        self.assertIn(self.first(run)["text"], self.stdout)

    def test_a_late_receiver_is_to_blame_for_what_it_holds_up(self):
        for run in self.explain("--topology=Switch(2,400Gbps,1us)", "--collective=broadcast",
                                "--size=64MiB", "--chunks=1", "--scheduler=baseline",
                                "--transport=rdma,uet", "--fault=straggler(rank=1,delay=3ms)"):
            self.assertEqual((self.first(run)["kind"], self.first(run)["npu"]), ("straggler", 1))
            self.assert_near(run["explanation"]["parts_ns"]["waiting"], 3e6, 1e-6)

    def test_a_slow_link_costs_what_it_adds(self):
        (run,) = self.explain("--topology=FC(2,100Gbps,1us)", self.flows("0 1 3 100 4096000 0"),
                              "--scheduler=baseline", "--fault=slow(rank=0,factor=0.25)")
        cause = self.first(run)
        self.assertEqual((cause["kind"], cause["from"], cause["to"]), ("slow-link", "npu0", "npu1"))
        self.assert_near(cause["time_ns"], 3 * wire_ns(4096000, 100), 0.001)
        self.assertIn("25 %", cause["text"])

    def test_an_incast_waits_for_the_other_senders_bytes(self):
        incast = self.flows(*(f"{n} 0 3 100 4096000 0" for n in (1, 2, 3, 4)))
        small, large = self.explain("--topology=Switch(5,100Gbps,1us)", incast,
                                    "--scheduler=baseline",
                                    "--ns3::themis::FabricSwitch::BufferSize=256KiB,1GiB")
        own = wire_ns(4096000, 100)
        self.assert_parts(large, serialization=own, propagation=2000, queueing=3 * own)
        parts = small["explanation"]["parts_ns"]
        self.assert_near(parts["pauses"] + parts["queueing"], 3 * own, 0.005)
        self.assertGreater(parts["pauses"], 10 * parts["queueing"])
        for run, kind in ((small, "pauses"), (large, "congestion")):
            self.assertEqual((self.first(run)["kind"], self.first(run)["to"]), (kind, "npu0"))

    def test_a_controller_holds_back_for_the_link_that_is_shared(self):
        for run in self.explain("--topology=Switch(9,100Gbps,2us)", "--collective=gather",
                                "--size=36MiB", "--scheduler=baseline",
                                "--cc=hpcc,dcqcn,swift,dctcp,timely"):
            shared = [cause for cause in run["explanation"]["causes"] if cause.get("to") == "npu0"]
            self.assertGreater(sum(cause["time_ns"] for cause in shared),
                               0.9 * wire_ns(7 * 2**22, 100), run["cc"])

    def test_a_link_that_is_a_little_slow_is_not_blamed_for_an_incast(self):
        sound, slow = self.explain("--topology=Switch(8,100Gbps,1us)", "--collective=gather",
                                   "--algorithm=direct", "--size=4MiB", "--scheduler=baseline",
                                   "--fault=none,slow(rank=0,factor=0.96)")
        (cause,) = (one for one in slow["explanation"]["causes"] if one["kind"] == "slow-link")
        self.assert_near(cause["time_ns"], slow["completion_ns"] - sound["completion_ns"], 0.1)

    def test_a_controller_is_blamed_for_the_time_in_which_it_leaves_the_link_idle(self):
        (run,) = self.explain("--topology=Switch(5,100Gbps,1us)", "--collective=gather",
                              "--algorithm=direct", "--chunks=1", "--size=4MiB",
                              "--scheduler=baseline", "--cc=dcqcn")
        self.assertEqual(self.first(run)["kind"], "throttling")
        self.assert_near(self.first(run)["time_ns"],
                         run["completion_ns"] - wire_ns(2**22 * 4 / 5, 100), 0.05)

    def test_jitter_makes_a_straggler(self):
        (run,) = self.explain(*self.RING, "--jitter=5ms")
        self.assertEqual(self.first(run)["kind"], "straggler")

    def test_the_only_rank_that_computes_is_waited_for(self):
        (self.folder / "late.goal").write_text(
            "num_ranks 2\nrank 0 {\nsend 8b to 1\n}\n"
            "rank 1 {\na: calc 500000\nb: recv 8b from 0\nb requires a\n}\n")
        (run,) = self.explain(self.PAIR[0], "--workload=late.goal", "--scheduler=baseline")
        self.assert_parts(run, waiting=500000)
        self.assertEqual((self.first(run)["kind"], self.first(run)["npu"]), ("imbalance", 1))

    def test_loss_costs_what_it_adds(self):
        sound, *lossy = self.explain("--topology=Switch(2,100Gbps,4us)", "--scheduler=baseline",
                                     self.flows("0 1 3 100 16384000 0"), "--loss=0,0.002,0.01")
        for run in lossy:
            self.assert_near(run["explanation"]["parts_ns"]["retransmission"],
                             run["completion_ns"] - sound["completion_ns"], 0.02)

    def test_a_pipeline_s_bubble_is_its_share_of_the_stages(self):
        """With p stages and m micro-batches, (p - 1) / m of a stage's compute is added."""
        for stages, batches in ((4, 4), (8, 2), (2, 8)):
            (run,) = self.explain(
                f"--topology=DGX-H100(servers=1,gpus={stages})", "--scheduler=themis",
                "--fidelity=train",
                f"--workload=transformer(layers={16 * stages},hidden=2048,batch=8,pp={stages},"
                f"micro={batches})")
            parts = run["explanation"]["parts_ns"]
            self.assert_near(parts["compute"], run["compute_ns"], 0.001)
            # The optimiser's step comes once, and is no part of the pipeline.
            self.assert_near(parts["waiting"] / parts["compute"], (stages - 1) / batches, 0.06)
            self.assertEqual(self.first(run)["kind"], "bubble")


class Observing(ExplainTest):
    def test_it_changes_no_result(self):
        for flags in ([*CONGESTED, "--fidelity=packet,train"],
                      [SMALL, "--size=1MiB", "--loss=0.01", "--transport=rdma,uet,tcp",
                       "--scheduler=themis"],
                      ["--topology=DGX-A100(servers=2,gpus=4)", "--size=4MiB"]):
            explained = self.explain(*flags)
            self.sim(*flags, "--plots=0")
            for run, plain in zip(explained, self.runs(), strict=True):
                self.assertNotIn("explanation", plain)
                self.assertEqual(outcome(run, "explanation"), outcome(plain))

    def test_shortcuts_change_no_part(self):
        for work in ("transformer(layers=4,hidden=1024,tp=4,pp=2,micro=4)",
                     "serve(model=llama3-70b,tp=4,count=2,rate=5,prompt=64,output=3)"):
            flags = ["--topology=DGX-H100(servers=2,gpus=4)", "--scheduler=themis",
                     "--fidelity=train", f"--workload={work}"]
            flags += [] if "serve" in work else ["--iterations=8"]
            (short,) = self.explain(*flags, *([] if "serve" in work else ["--steady=skip"]))
            (full,) = self.explain(*flags, "--fold=off")
            self.assertLess(short["simulated_hops"], full["simulated_hops"])
            self.assert_parts(short, **full["explanation"]["parts_ns"])

    def test_a_sound_network_has_no_trouble(self):
        for seed in range(12):
            (run,) = self.explain(*planted.collective(random.Random(seed), 400))
            self.assertFalse({cause["kind"] for cause in run["explanation"]["causes"]} & TROUBLES)

    def test_a_run_that_fails_has_none(self):
        self.sim(SMALL, "--size=1MiB", "--scheduler=themis", "--fault=dead(rank=1)", "--explain",
                 "--plots=0", status=3)
        self.assertNotIn("explanation", self.runs()[0])


class Differences(ExplainTest):
    def test_two_runs_differ_by_the_delay_and_open_says_so_again(self):
        self.explain(*Formulas.PAIR, "--fault=none,straggler(rank=1,delay=200us)")
        sentence = self.stdout[self.stdout.index("\nWith "):].splitlines()[1]
        self.assertIn("200 us longer", sentence)
        self.assertIn("200 us more waiting", sentence)
        self.assertIn("rank 1", sentence.split("grown most")[1])
        self.assertIn(sentence, self.sim("--open=results").stdout)
        self.assertTrue((self.results / "explanation.png").exists())

    def test_no_fault_is_compared_with_one_whose_argument_is_swept(self):
        self.explain(*Formulas.PAIR, "--fault=none,straggler(rank=1,delay=100us,300us)")
        for time in (200, 300):
            self.assertIn(f"it takes {time} us longer", self.stdout)


if __name__ == "__main__":
    unittest.main()
