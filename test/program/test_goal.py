# SPDX-License-Identifier: GPL-2.0-only
"""GOAL schedules as workloads, against times that follow from the format's rules."""

import json
import random
import unittest

from harness import ProgramTest, outcome

MS = 1_000_000
# A packet has 82 bytes beside its 4096, and a link takes 0.08 ns for each.
MB_NS = 1e6 * 4178 / 4096 * 0.08


def schedule(*blocks):
    """Each block is a rank's statements, joined by semicolons."""
    parts = [f"rank {rank} {{\n" + "".join(f"{line.strip()}\n" for line in block.split(";") if line)
             + "}\n" for rank, block in enumerate(blocks)]
    return f"num_ranks {len(blocks)}\n" + "".join(parts)


class GoalTest(ProgramTest):
    def launch(self, text, *flags, ranks=2, status=0):
        (self.folder / "s.goal").write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.sim(f"--topology=FC({ranks},{100 * (ranks - 1)}Gbps,1us)", "--workload=s.goal",
                        "--plots=0", "--processes=1", *flags, status=status)

    def run_goal(self, *blocks, flags=()):
        self.launch(schedule(*blocks), *flags, ranks=len(blocks))
        return self.runs()[0]

    def time(self, *blocks, flags=()):
        return self.run_goal(*blocks, flags=flags)["completion_ns"]

    def assert_time(self, actual, expected):
        """Small messages take a microsecond each, and a few of them may be on the way."""
        self.assertAlmostEqual(actual, expected + 2000, delta=2100)


class Meaning(GoalTest):
    def test_a_message_takes_its_bytes_and_one_latency_after_what_it_requires(self):
        run = self.run_goal("w: calc 5000; s: send 1000000b to 1; s requires w",
                            "recv 1000000b from 0")
        self.assertAlmostEqual(run["completion_ns"], 5000 + MB_NS + 1000, delta=20)
        self.assertEqual(run["payload_bytes_per_dimension"], [500_000])
        self.assertEqual(run["compute_ns"], 2500)

    def test_cpus_overlap_and_each_does_one_thing_at_a_time(self):
        run = self.run_goal("calc 300; calc 400 cpu 0; calc 500 cpu 7; calc 600 cpu 300", "")
        self.assertEqual((run["completion_ns"], run["bound_ns"]), (700, 700))
        self.assertEqual(run["compute_ns"], 350)

    def test_a_send_waits_for_its_cpu_but_goes_before_a_calc_that_is_ready_with_it(self):
        peer = f"r: recv 8b from 0; w: calc {MS}; w requires r"
        self.assert_time(self.time(f"calc {MS}; send 8b to 1", peer), MS)
        for cpu, total in (0, 2 * MS), (1, MS):
            self.assert_time(
                self.time(f"w: calc {MS}; s: send 8b to 1 cpu {cpu}; s irequires w", peer), total)

    def test_random_graphs_take_their_longest_path(self):
        for seed in range(5):
            dice = random.Random(seed)
            lines, starts, ends = [], [], []
            for i in range(200):
                starts.append(0)
                for other in dice.sample(range(i), min(i, 2)):
                    word, times = dice.choice([("requires", ends), ("irequires", starts)])
                    lines.append(f"l{i} {word} l{other}")
                    starts[i] = max(starts[i], times[other])
                ends.append(starts[i] + dice.choice([0, dice.randrange(1000)]))
                lines.append(f"l{i}: calc {ends[i] - starts[i]} cpu {i}")
            dice.shuffle(lines)
            run = self.run_goal("", ";".join(lines))
            self.assertEqual((run["completion_ns"], run["predicted_ns"]), (max(ends), max(ends)))

    def test_messages_are_not_predicted(self):
        for work in "", "c: calc 5;":
            run = self.run_goal(work + "s: send 1000b to 1 tag 0", "r: recv 1000b from 0 tag 0")
            self.assertIsNone(run["predicted_ns"])
        self.sim("--open=results", env={"PATH": ""})
        self.assertNotIn(" %)", (self.results / "report.html").read_text())

    def test_a_large_send_waits_for_its_receive_and_its_data_does_not(self):
        def late(size, *flags):
            return self.time(f"s: send {size}b to 1; w: calc {MS}; w requires s",
                             f"w: calc {MS}; r: recv {size}b from 0; r requires w", flags=flags)

        self.assert_time(late(65535), MS + 0.065535 * MB_NS)
        self.assert_time(late(65536), 2 * MS)
        self.assert_time(late(8_000_000), 2 * MS)
        self.assert_time(late(8, "--eager-limit=0"), 2 * MS)
        self.assert_time(late(1_000_000, "--eager-limit=1MB"), MS + MB_NS)

    def test_a_nic_sends_in_turn_and_two_share_the_link(self):
        for nic, first in (0, MB_NS), (1, 2 * MB_NS):
            time = self.time(f"send 1000000b to 1 tag 1; send 1000000b to 1 tag 2 nic {nic}",
                             f"r: recv 1b from 0 tag 1; recv 1b from 0 tag 2; w: calc {MS};"
                             "w requires r")
            self.assert_near(time - MS, first, 0.03)

    def test_a_long_queue_of_sends_keeps_the_link_busy(self):
        # Of 100 bytes, with the 82 of their packet.
        for flags in [], ["--ns3::themis::NpuApplication::MessageOverhead=5us"]:
            once, twice = (self.time("send 100b to 1;" * count, "recv 100b from 0;" * count,
                                     flags=flags) for count in (500, 1000))
            self.assert_near(twice - once, 500 * 182 * 0.08, 0.001)

    def test_a_wildcard_takes_what_comes_first(self):
        for early, late in (1, 2), (2, 1):
            blocks = [f"a: recv 8b from -1 tag -1; w: calc {3 * MS}; w requires a;"
                      "b: recv 8b from -1 tag 5; b requires a", "", ""]
            for rank, wait in (early, MS), (late, 2 * MS):
                blocks[rank] = f"w: calc {wait}; s: send 8b to 0 tag 5; s requires w"
            self.assert_time(self.time(*blocks), 4 * MS)

    def test_a_message_takes_the_oldest_receive_that_it_fits(self):
        sender = f"send 8b to 1 tag 3; w: calc {MS}; s: send 8b to 1 tag 3; s requires w"
        forms = ["from 0 tag 3", "from -1 tag 3", "from 0 tag -1", "from -1 tag -1"]
        for first, second in zip(forms, forms[1:] + forms):
            self.assert_time(self.time(sender, f"a: recv 8b {first}; b: recv 8b {second};"
                                       f"w: calc {2 * MS}; w requires a; b irequires a"), 2 * MS)

    def test_tags_have_64_bits(self):
        low, high = 1, 1 + (1 << 63)
        self.assert_time(self.time(
            f"send 8b to 1 tag {low}; w: calc {MS}; s: send 8b to 1 tag {high}; s requires w",
            f"a: recv 8b from 0 tag {high}; recv 8b from 0 tag {low}; w: calc {MS}; w requires a"),
            2 * MS)

    def test_the_senders_size_counts_and_nothing_to_oneself_does(self):
        self.assertAlmostEqual(self.time("send 1000000b to 1", "recv 1b from 0"), MB_NS + 1000,
                               delta=20)
        self.assertAlmostEqual(self.time("send 0b to 1", "recv 9999999b from 0"), 1000, delta=20)
        run = self.run_goal(f"s: send 1000000b to 0; x: calc {MS}; x requires s; send 1b to 0;"
                            f"w: calc {MS} cpu 1; r: recv 1b from -1; r requires w;"
                            "q: recv 1b from 0; q requires r", "")
        self.assertEqual((run["completion_ns"], run["packet_hops"]), (2 * MS, 0))
        self.assertEqual(self.time("", ""), 0)

    def test_many_messages_wait_in_any_order_and_share_rows_of_the_profile(self):
        count = 3000
        run = self.run_goal(";".join(f"send {i}b to 1 tag {i << 32}" for i in range(1, count + 1)),
                            ";".join(f"recv 1b from -1 tag {i << 32}" for i in range(count, 0, -1)))
        self.assertEqual(run["payload_bytes_per_dimension"], [count * (count + 1) / 4])
        self.assertEqual({row["size_bytes"]: row["calls"] for row in run["profile"]
                          if row["operation"] == "send"},
                         {1 << n: min(count, 1 << n) - (1 << n) // 2 for n in range(13)})


RING = [f"w: calc 20000; s: send 100000b to {(rank + 1) % 4}; r: recv 100000b from -1;"
        "s requires w; r requires w" for rank in range(4)]
RING_NS = 20000 + MB_NS / 10 + 1000


class Settings(GoalTest):
    def test_iterations_and_the_compute_scale_multiply(self):
        self.assert_near(self.time(*RING, flags=["--iterations=50", "--compute-scale=2"]),
                         50 * (RING_NS + 20000), 0.002)

    def test_shortcuts_change_nothing(self):
        pairs = ["send 70000b to 1; calc 9000", "recv 70000b from 0; calc 9000"]
        for blocks in RING, pairs + [block.replace(" 1", " 3").replace(" 0", " 2")
                                     for block in pairs], ["calc 5; calc 7 cpu 1"] * 4:
            self.assertEqual(*(outcome(self.run_goal(*blocks, flags=["--iterations=40", *flags]))
                               for flags in ([], ["--fold=off", "--steady=run"])))

    def test_an_iteration_has_its_own_messages(self):
        # Were rank 1's second taken for rank 2's first, the run would end a millisecond sooner.
        self.assert_time(self.time(f"a: recv 1b from -1; b: recv 1b from -1; w: calc {3 * MS};"
                                   "w requires a; w requires b", "send 1b to 0",
                                   f"w: calc {MS}; s: send 1b to 0; s requires w",
                                   flags=["--iterations=2"]), 7 * MS)

    def test_every_transport_and_fidelity_carries_it(self):
        self.launch(schedule(*RING), "--transport=rdma,uet,tcp", ranks=4)
        runs = self.runs()
        self.launch(schedule(*RING), "--fidelity=train", ranks=4)
        for run in runs + self.runs():
            self.assertEqual(run["payload_bytes_per_dimension"], [100_000])
            self.assertTrue(0.99 * RING_NS < run["completion_ns"] < 2 * RING_NS, run["transport"])

    def test_a_mapping_places_its_ranks(self):
        (self.folder / "s.goal").write_text(schedule("send 4096b to 1", "recv 4096b from 0"))
        (self.folder / "map").write_text("3 1\n")
        self.sim("--topology=FC(2,100Gbps,1us)_FC(2,100Gbps,50us)", "--workload=s.goal",
                 "--mapping=map", "--plots=0")
        self.assertEqual(self.runs()[0]["payload_bytes_per_dimension"], [0, 2048])
        self.assertAlmostEqual(self.runs()[0]["completion_ns"], 50_000 + 4178 * 0.08, delta=1)

    def test_jobs_follow_each_other_on_the_same_npus_and_outlive_a_failure(self):
        (self.folder / "s.goal").write_text(schedule(*RING))
        job = {"npus": 4, "workload": "s.goal", "iterations": 10}
        (self.folder / "s.yaml").write_text(json.dumps(
            {"topology": "FC(5,400Gbps,1us)", "plots": 0, "jobs": [job, job]}))
        self.sim("--scenario=s.yaml")
        for turn, done in enumerate(self.runs()[0]["jobs"], 1):
            self.assert_near(done["completion_ns"], turn * 10 * RING_NS, 0.005)
        self.sim("--scenario=s.yaml", "--fault=dead(rank=1,at=50us)", "--failure-timeout=1ms")
        self.assertEqual([done["restarts"] for done in self.runs()[0]["jobs"]], [1, 0])


class Text(GoalTest):
    CLEAN = schedule("w: calc 500; s: send 4096b to 1 tag 7 cpu 1 nic 0; s requires w",
                     "recv 4096b from 0 tag 7")

    def test_spellings_give_the_same_result(self):
        self.launch(self.CLEAN)
        clean = outcome(self.runs()[0])
        for text in ("\ufeff" + self.CLEAN.replace("\n", " \r\n"), self.CLEAN.replace("\n", "\r"),
                     self.CLEAN.replace(" ", "\t ").replace("b\t", " b\t").strip(),
                     "/* a\nb */ // c\n" + self.CLEAN.replace("\n", " // é\n\n"),
                     self.CLEAN.upper(), self.CLEAN.replace("w", "send"),
                     self.CLEAN.replace("tag 7 cpu 1 nic 0", "cpu 1 tag 7")):
            self.launch(text)
            self.assertEqual(outcome(self.runs()[0]), clean, text)
        (self.folder / "other.txt").write_text(self.CLEAN)
        self.sim("--topology=FC(2,100Gbps,1us)", "--workload=other.txt", "--plots=0")
        self.assertEqual(self.runs()[0]["completion_ns"], clean["completion_ns"])

    def test_faults_are_refused_with_their_lines(self):
        for text, *words in [
            ("", "s.goal:1:", "num_ranks"),
            (self.CLEAN.encode("utf-16"), "not plain text"),
            (schedule("", "", ""), "s.goal:1:", "3 ranks, but 2 NPUs"),
            (self.CLEAN[:self.CLEAN.index("rank 1")], "without a block for rank 1"),
            (self.CLEAN[:-2], "s.goal:9:", "the file ends"),
            (self.CLEAN.replace("rank 1", "rank 0"), "s.goal:7:", "block in line 2"),
            ("/*\n*/" + self.CLEAN + "/* a", "s.goal:11:", "never ends"),
            (schedule("calc 1.5", ""), "s.goal:3:", "'1.5'"),
            (schedule("calc -1", ""), "s.goal:3:", "whole number"),
            (schedule(f"calc {10 ** 15}", ""), "s.goal:3:", "to 864000000000000"),
            (schedule(f"send {1 << 41}b to 1", ""), "s.goal:3:", "to 1099511627776"),
            (schedule(f"send 1b to 1 tag {1 << 64}", ""), "s.goal:3:", "a tag"),
            (schedule("send 1kb to 1", ""), "s.goal:3:", "'kb'"),
            (schedule("send 1b to 2", ""), "s.goal:3:", "from 0 to 1"),
            (schedule("send 1b to -1", ""), "s.goal:3:", "from 0 to 1"),
            (schedule("a: wait 1", ""), "s.goal:3:", "'wait'"),
            (schedule("a: calc 1", "b: calc 1; b requires a"), "s.goal:7:", "no label 'a'"),
            (schedule("a: calc 1; a: calc 2; b: calc 1; b requires a", ""), "s.goal:6:", "3 and 4"),
            (schedule("send 1b to 1; send 2b to 1", "recv 1b from 0"), "s.goal:4:", "no recv"),
            (schedule("send 1b to 1", "recv 1b from 0; recv 1b from -1"), "s.goal:7:", "no send"),
            (schedule("send 1b to 1 tag 1", "recv 1b from -1 tag 2"), "s.goal:3:", "no recv"),
            (schedule("", "recv 1b from 0 tag 2"), "s.goal:5:", "no send"),
            (schedule("a: calc 1; b: calc 2; a requires b; b irequires a", ""),
             "deadlock", "line 3:", "line 4:"),
            (schedule(*(f"r: recv 1b from {peer}; s: send 1b to {peer}; s requires r"
                        for peer in (1, 0))), "deadlock", "line 3:", "line 4:", "line 8:"),
            (schedule(*(f"r: recv 1b from {peer}; s: send 65536b to {peer}; r requires s"
                        for peer in (1, 0))), "deadlock", "line 9:", "--eager-limit"),
        ]:
            error = self.launch(text, status=2).stderr
            for word in words:
                self.assertIn(word, error)

    def test_a_deadlock_that_timing_decides_is_found_as_it_runs(self):
        def race(wait, status):
            return self.launch(schedule(
                "a: recv 1b from -1; b: recv 1b from 1; b requires a",
                f"w: calc {wait}; s: send 1b to 0; s requires w",
                f"w: calc {MS}; s: send 1b to 0; s requires w"), ranks=3, status=status)

        race(2 * MS, 0)
        self.assertIn("NPU 0 waits for NPU 1 in s.goal:4, recv 1b from 1", race(0, 3).stderr)
        own = schedule("a: send 70000b to 0; recv 1b from 0; b: send 70000b to 0; b requires a;"
                       "c: recv 1b from 0; c requires b", "")
        self.assertIn("NPU 0 waits for NPU 0 in s.goal:5, send", self.launch(own, status=3).stderr)

    def test_a_file_beyond_the_limit_is_not_read(self):
        with open(self.folder / "huge.goal", "wb") as file:
            file.truncate((2 << 30) + 1)
        self.assertIn("limit of 2GiB", self.sim("--workload=huge.goal", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
