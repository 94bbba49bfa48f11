# SPDX-License-Identifier: GPL-2.0-only
"""What the placements that go by trials see, and when they move a job."""

import unittest

import test_cluster
from test_cluster import MS

LEAVES = "Clos(16,100Gbps,1us,leaf=4,spines=1,oversub=4)"
JOB = {"compute": "1ms", "iterations": 40, "gradients": "4MiB", "sync": "all-reduce"}


def wire_ns(payload, gbps=100):
    return payload * (4096 + 82) / 4096 * 8 / gbps


class Aware(test_cluster.ClusterTest):
    def strn(self, jobs, *flags, topology=LEAVES):
        return self.jobs(jobs, "--placement=strn", *flags, topology=topology)

    def test_a_job_keeps_within_a_leaf(self):
        _, job = self.strn([{"on": [0, 1, 6], "compute": "1s"}, {**JOB, "npus": 4}])
        self.assertEqual(len({npu // 4 for npu in job["on"]}), 1)
        self.assert_near(job["completion_ns"], 40 * (MS + wire_ns(1.5 * 2**22)), 0.02)

    def test_slow_npus_and_links_go_to_jobs_that_send_nothing(self):
        for fault in "straggler(rank=1,delay=1ms)", "slow(rank=1,factor=0.25)":
            pair, lone = self.strn([{**JOB, "npus": 2}, {**JOB, "npus": 1}], f"--fault={fault}",
                                   topology="Switch(4,100Gbps,1us)")
            self.assertEqual(lone["on"], [1])
            self.assert_near(pair["completion_ns"], 40 * (MS + wire_ns(2**22)), 0.02)

    def test_a_slow_uplink_is_avoided(self):
        for leaf in range(4):  # Switch 0 is the spine.
            [job] = self.strn([{**JOB, "npus": 12, "iterations": 2}],
                              f"--fault=slow(switch={leaf + 1},spine=0,factor=0.1)")
            self.assertNotIn(leaf, {npu // 4 for npu in job["on"]})

    def test_an_uplink_is_shared_with_the_job_that_seldom_sends(self):
        # Both send as much in a burst. One NPU is free on each leaf.
        for often, seldom in ([0, 4], [8, 12]), ([8, 12], [0, 4]):
            *_, job = self.strn([
                {**JOB, "on": often, "compute": "100us", "iterations": 200},
                {**JOB, "on": seldom, "compute": "20ms"},
                {"on": [1, 2, 5, 6, 9, 10, 13, 14], "compute": "1s"},
                {**JOB, "npus": 2}])
            self.assertEqual(job["on"], [npu + 3 for npu in seldom])

    def test_a_job_leaves_a_link_that_slows_down_if_that_repays_the_checkpoint(self):
        fault = "--fault=slow(rank=0,factor=0.1,at=20ms)"
        [job] = self.strn([{**JOB, "npus": 4, "checkpoint-cost": "3ms"}], fault)
        self.assertEqual((job["moves"], job["restarts"], job["lost_ns"]), (1, 0, 2 * 3 * MS))
        self.assertEqual(job["gradients"], 4 * 40)
        self.assertNotIn(0, job["on"])
        self.assertGreater(job["stays"][0]["end_ns"], 20 * MS)
        [stayer] = self.strn([{**JOB, "npus": 4, "checkpoint-cost": "1s"}], fault)
        self.assertEqual((stayer["moves"], stayer["lost_ns"]), (0, 0))
        self.assertGreater(stayer["completion_ns"], 1.5 * job["completion_ns"])

    def test_on_a_full_cluster_a_small_job_makes_room(self):
        lone = {"npus": 1, "count": 4, "compute": "1ms", "iterations": 150, "arrival": "1ms",
                "checkpoint-cost": "100us"}
        job, *others = self.strn([{**JOB, "npus": 4, "checkpoint-cost": "100us"}, lone],
                                 "--fault=slow(rank=0,factor=0.1,at=10ms)",
                                 topology="Switch(8,100Gbps,1us)")
        [moved] = [other for other in others if other["moves"]]
        self.assertEqual((job["moves"], moved["on"], moved["gradients"]), (1, [0], 150))
        self.assertAlmostEqual(moved["completion_ns"] - moved["lost_ns"], 150 * MS, delta=1e-3)

    def test_the_offline_search_is_no_worse_than_any_policy(self):
        jobs = [{**JOB, "npus": npus, "count": 4, "every": "4ms", "iterations": 6,
                 "input-cpu": "5ms"} for npus in (1, 3, 6)]
        self.sim(self.write(jobs, LEAVES, hosts={"npus": 2, "cores": 6}), "--search-trials=9",
                 "--placement=pack,spread,random,strn,offline", "--alone=0", "--RngRun=1,2")
        for seed in 1, 2:
            *others, found = [run for run in self.runs() if run["RngRun"] == seed]
            self.assertLessEqual(found["mean_completion_ns"],
                                 min(run["mean_completion_ns"] for run in others))
            self.assertIsNone(found["mean_slowdown"])

    def test_weights_are_checked(self):
        for weights, cause in ("1_2", "it needs 12 numbers"), ("1_x", "--weights"):
            done = self.sim(self.write([{**JOB, "npus": 2}]), "--placement=strn-rl",
                            f"--weights={weights}", status=2)
            self.assertIn(cause, done.stderr)


if __name__ == "__main__":
    unittest.main()
