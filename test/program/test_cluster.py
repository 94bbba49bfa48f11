# SPDX-License-Identifier: GPL-2.0-only
"""Jobs on a shared cluster."""

import json
import pathlib
import unittest

from harness import ProgramTest, find_data

EXAMPLE = pathlib.Path(__file__).resolve().parents[2] / "examples/scenarios/cluster.yaml"
HOSTS = "Switch(4,1600Gbps,300ns)_Switch(2,400Gbps,1us)"
MS = 1e6


class ClusterTest(ProgramTest):
    def write(self, jobs, topology=HOSTS, **keys):
        text = json.dumps({"topology": topology, "fidelity": "train", "scheduler": "themis",
                           "chunks": 4, "plots": 0, **keys, "jobs": jobs}, indent=1)
        (self.folder / "a, b.yaml").write_text(text)
        return "--scenario=a, b.yaml"

    def jobs(self, jobs, *flags, **keys):
        self.sim(self.write(jobs, **keys), "--verify", *flags)
        return self.runs()[0]["jobs"]


class Jobs(ClusterTest):
    def test_two_jobs_share_a_bottleneck_and_not_disjoint_links(self):
        clos = "Clos(4,100Gbps,1us,leaf=2,spines=1,oversub=2)"
        alone = 32 * 2**20 * 8 / 100 * 4178 / 4096
        for pairs, factor in (([0, 2], [1, 3]), 2), (([0, 1], [2, 3]), 1):
            for job in self.jobs([{"on": on, "gradients": "32MiB"} for on in pairs], topology=clos):
                self.assert_near(job["alone_ns"], alone, 0.01)
                self.assert_near(job["slowdown"], factor, 0.03 if factor > 1 else 1e-9)

    def test_jobs_queue_and_small_ones_pass(self):
        first, large, small = self.jobs([
            {"npus": 6, "compute": "2ms", "iterations": 2},
            {"npus": 8, "compute": "1ms", "arrival": "1ms"},
            {"npus": 2, "compute": "1ms", "arrival": "2ms"},
        ])
        self.assertEqual([job["wait_ns"] for job in (first, large, small)], [0, 3 * MS, 0])
        self.assertEqual(large["completion_ns"], 4 * MS)

    def test_a_hosts_cores_set_the_pace(self):
        hungry = {"npus": 2, "compute": "1ms", "input-cpu": "4ms", "iterations": 10}
        for placement, pace in ("pack", 4), ("spread", 2):
            [job] = self.jobs([hungry], hosts={"npus": 4, "cores": 2}, placement=placement)
            self.assert_near(job["completion_ns"], (10 * pace + 1) * MS, 1e-6)

    def test_a_neighbour_on_the_cpu_makes_a_straggler(self):
        victim, _ = self.jobs(
            [{"on": [0, 4, 5], "compute": "1ms", "input-cpu": "1ms", "iterations": 10,
              "gradients": 1000},
             {"on": [1, 2, 3], "input-cpu": "1s"}], hosts={"npus": 4, "cores": 2})
        self.assertEqual(victim["stragglers"], 9)
        self.assert_near(victim["completion_ns"], 21 * MS, 0.01)

    def test_each_strategy_meets_a_slow_worker_in_its_way(self):
        (self.folder / "times.csv").write_text(
            "worker,time,batch_time_norm\n0,1,100\n1,1,100\n2,1,100\n3,1,300\n")
        job = {"npus": 4, "compute": "1ms", "iterations": 100, "gradients": "4KiB",
               "stragglers": "replay(times.csv)"}
        for sync, rounds in (("all-reduce", 300), ("sync", 300), ("first-k(3)", 400 / 3),
                             ("bounded(1)", 300), ("async", 400 / (3 + 1 / 3))):
            [done] = self.jobs([{**job, "sync": sync}], staleness="linear(0)")
            self.assert_near(done["completion_ns"], rounds * MS, 0.03)
            self.assertEqual(done["sync"], sync)
            self.assertEqual(done["staleness"] > 0, sync in ("bounded(1)", "async"))
            self.assertGreater(done["stragglers"], 30)

    def test_a_job_that_is_done_leaves_its_stragglers_and_its_cores(self):
        (self.folder / "times.csv").write_text(
            "worker,time,batch_time_norm\n0,1,1\n1,1,1\n2,1,99\n")
        first, second = self.jobs([
            {"on": [0, 1, 2], "compute": "1ms", "gradients": 100, "iterations": 2,
             "sync": "first-k(2)", "stragglers": "replay(times.csv)", "input-cpu": "3ms"},
            {"on": [0, 1, 2], "compute": "1ms", "input-cpu": "3ms"},
        ], hosts={"npus": 4, "cores": 3})
        self.assertLess(first["completion_ns"], 12 * MS)
        self.assert_near(second["slowdown"], 1, 1e-6)

    def test_staleness_costs_steps(self):
        job = {"npus": 4, "compute": "1ms", "iterations": 100, "gradients": "4KiB", "sync": "async"}
        # Between a worker's pull and its push, the three others push once each.
        for model, worth in ("linear(1)", 1 / 1.75), ("table(1,0.6)", 0.7):
            [done] = self.jobs([job], staleness=model)
            self.assert_near(done["staleness"], 0.75, 0.02)
            self.assert_near(done["gradients"], 400 / worth, 0.03)

    def test_parameter_servers_move_each_shard_both_ways(self):
        self.jobs([{"npus": 8, "gradients": "1MiB", "iterations": 3, "sync": "sync", "servers": 2}],
                  loss=1e-3)
        self.assert_near(sum(self.runs()[0]["payload_bytes_per_dimension"]),
                         3 * 2 * 7 / 8 * 2**20, 1e-9)

    def test_strn_spreads_the_hungry_and_relaxes_the_straggling(self):
        hungry, late = self.jobs(
            [{"npus": 2, "compute": "1ms", "input-cpu": "4ms", "iterations": 5, "gradients": 1000},
             {"npus": 6, "compute": "1ms", "iterations": 5, "gradients": 1000,
              "stragglers": "bernoulli(chance=0.1,factor=10)"}],
            "--placement=strn-rl", "--training-rounds=2", hosts={"npus": 4, "cores": 4})
        self.assertEqual([npu // 4 for npu in hungry["on"]], [0, 1])
        self.assertEqual(hungry["sync"], "all-reduce")
        self.assertNotEqual(late["sync"], "all-reduce")
        learned = self.runs()[0]["learned"]
        self.assertEqual(learned["took_over"], learned["gain"] > 2 * learned["standard_error"])

    def test_no_placement_gives_an_npu_to_two_jobs(self):
        self.sim(self.write([{"count": 8, "every": "1ms", "npus": npus, "compute": "2ms",
                              "gradients": 4096} for npus in (1, 3, 5)], plots=1),
                 "--placement=pack,spread,random,strn", "--verify")
        for run in self.runs():
            ends = [0] * 8
            for job in sorted(run["jobs"], key=lambda job: job["arrival_ns"] + job["wait_ns"]):
                self.assertEqual(len(set(job["on"])), job["npus"])
                for npu in job["on"]:
                    self.assertGreater(job["arrival_ns"] + job["wait_ns"] + 1e-3, ends[npu])
                    ends[npu] = job["arrival_ns"] + job["completion_ns"]
        self.assertEqual(len(self.rows("jobs.csv")), 4 * 24)
        for figure in "jobs", "job-completion", "job-wait", "job-slowdown":
            self.assertTrue((self.results / f"{figure}.pdf").exists())

    def test_the_example_is_whole(self):
        self.sim(f"--scenario={EXAMPLE}", "--placement=pack", "--plots=0", "--mtu=32KiB")
        self.assertEqual(len(self.runs()[0]["jobs"]), 48)

    def test_bad_jobs_are_refused_by_name(self):
        job = {"name": "x", "npus": 2, "compute": "1ms"}
        for change, cause in (
            ({"npus": 9}, "job 'x': it can never fit"),
            ({"compte": "1ms"}, "unknown key of a job 'compte'"),
            ({"sync": "first-k(3)"}, "job 'x': sync"),
            ({"sync": "async"}, "need gradients"),
            ({"workload": "gnmt"}, "compute does not go with a workload"),
            ({"on": [1, 1]}, "twice"),
            ({"count": 10**6}, "count"),
        ):
            error = self.sim(self.write([{**job, **change}]), status=2).stderr
            self.assertIn(cause, error)
            self.assertIn("a, b.yaml:8: ", error)
        self.assertIn("name of its own", self.sim(self.write([job, job]), status=2).stderr)
        self.assertIn("--root", self.sim(self.write([job]), "--root=1", status=2).stderr)
        self.assertIn("jobs", self.sim("--placement=pack", status=2).stderr)

    def test_a_table_of_jobs_may_have_quotes_and_any_order(self):
        (self.folder / "t.csv").write_text(
            '\ufeffName,npus,arrival\r\n"b, ""2""",2,4ms\r\n\r\na,1,2ms\r\n', encoding="utf-8")
        jobs = self.jobs([{"trace": "t.csv", "time-scale": 0.5, "compute": "1ms"}])
        self.assertEqual([(job["name"], job["arrival_ns"]) for job in jobs],
                         [("a", MS), ('b, "2"', 2 * MS)])

    def test_public_traces(self):
        trace = find_data(self, "cluster/chronus-philly.csv")
        times = find_data(self, "cluster/pai-job-2.csv")
        jobs = self.jobs([{"trace": str(trace), "count": 200, "time-scale": 1e-4, "compute": "2ms",
                           "gradients": "64KiB", "stragglers": f"replay({times})"}],
                         topology="Switch(8,1600Gbps,300ns)_Switch(16,400Gbps,1us)")
        self.assertEqual(len(jobs), 200)
        for job in jobs:
            self.assertGreaterEqual(job["completion_ns"] - job["wait_ns"] + 1e-3,
                                    job["iterations"] * 2 * MS)


if __name__ == "__main__":
    unittest.main()
