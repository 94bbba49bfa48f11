# SPDX-License-Identifier: GPL-2.0-only
"""Jobs that lose an NPU or a link, and start again from a checkpoint."""

import pathlib
import random
import subprocess
import unittest

import test_cluster
from harness import PROGRAM
from test_cluster import MS

FLAT = "Switch(4,100Gbps,1us)"
ONE = {"npus": 1, "compute": "1ms", "iterations": 30}
PAIR = {"npus": 2, "compute": "1ms", "iterations": 30, "gradients": "64KiB"}


class Restarts(test_cluster.ClusterTest):
    def test_a_job_goes_back_to_its_last_checkpoint_and_the_other_goes_on(self):
        job = {**ONE, "checkpoint-every": 10, "checkpoint-cost": "2ms"}
        # The checkpoint of iteration 20 is whole at 22 ms.
        for death, kept in (25.5, 20), (21.5, 10), (11, 0), (29.5, 20):
            hit, other = self.jobs([job, job], f"--fault=dead(rank=0,at={death}ms)",
                                   "--failure-timeout=5ms", topology=FLAT)
            lost = death - kept + 5 + (2 if kept else 0)
            self.assertEqual((hit["restarts"], hit["lost_ns"]), (1, lost * MS))
            self.assertEqual(hit["completion_ns"], (30 + lost) * MS)
            self.assertEqual(hit["stays"][0], {"on": [0], "start_ns": 0,
                                               "end_ns": (death + 5) * MS})
            self.assertEqual((other["restarts"], other["completion_ns"]), (0, 30 * MS))
            self.assert_near(self.runs()[0]["goodput"], 60 / (60 + lost), 1e-9)
            self.assertEqual(float(self.rows("jobs.csv")[0]["lost_ns"]), lost * MS)

    def test_checkpoints_cost_their_stall_and_by_default_nothing(self):
        for sync in "all-reduce", "sync":
            [free] = self.jobs([{**PAIR, "sync": sync}])
            self.assertEqual((free["lost_ns"], self.runs()[0]["goodput"]), (0, 1))
            [job] = self.jobs([{**PAIR, "sync": sync, "checkpoint-every": 7,
                                "checkpoint-stall": "3ms"}])
            self.assertEqual(job["lost_ns"], 4 * 3 * MS)
            self.assert_near(job["completion_ns"], free["completion_ns"] + 4 * 3 * MS, 1e-6)

    def test_every_kind_of_job_keeps_the_work_up_to_its_checkpoint(self):
        job = {"npus": 4, "iterations": 6, "checkpoint-every": 1, "checkpoint-cost": "1us"}
        simple = {**job, "compute": "100us", "gradients": "24MiB"}
        (self.folder / "flows.txt").write_text("2\n0 1 3 100 9000000 0\n2 3 3 100 9000000 0\n")
        for keys, flags in (
            (simple, []), (simple, ["--cc=dcqcn"]), (simple, ["--algorithm=in-network"]),
            (simple, ["--fidelity=packet"]),
            ({**simple, "gradients": "64KiB"}, ["--transport=tcp"]),
            ({**simple, "scheduler": "adaptive"}, []), ({**simple, "sync": "sync"}, []),
            ({**job, "workload": "stencil"}, []), ({**job, "workload": "flows.txt"}, []),
        ):
            with self.subTest(keys=keys, flags=flags):
                flags = [*flags, "--topology=Switch(6,400Gbps,1us)", "--steady=run"]
                [well] = self.jobs([keys], *flags)
                [hit] = self.jobs([keys], *flags,
                                  f"--fault=dead(rank=1,at={0.6 * well['completion_ns']:.0f}ns)")
                self.assertEqual((hit["restarts"], hit["on"]), (1, [0, 2, 3, 4]))
                iteration = well["completion_ns"] / 6
                # Parameter servers save an update before the workers have pulled it.
                pull = (1 - 100e3 / iteration) / 2 if "sync" in keys else 0
                self.assert_near(hit["completion_ns"] - hit["lost_ns"], (6 - pull) * iteration,
                                 0.03)
                # The fault struck 0.6 into the fourth iteration.
                self.assertAlmostEqual((hit["lost_ns"] - 10 * MS) / iteration, (0.6 + pull) % 1,
                                       delta=0.15)
                self.assertLessEqual(self.runs()[0]["utilization"], 1)

    def test_a_scripts_workload_runs_the_iterations_that_are_left(self):
        # An iteration takes a little over 0.3 ms, so three are done when the NPU dies.
        for every, repeated in (0, 3), (2, 1), (3, 0):
            (self.folder / "jobs.yaml").write_text(
                "jobs: [{npus: 4, workload: experts, iterations: 8, checkpoint-cost: 1us, "
                f"checkpoint-every: {every}}}]")
            done = subprocess.run(
                [pathlib.Path(PROGRAM).with_name("themis-experts"), "--job-file=jobs.yaml",
                 "--topology=Switch(6,100Gbps,1us)", "--workload=none", "--verify",
                 "--fault=dead(rank=1,at=1ms)"],
                cwd=self.folder, capture_output=True, text=True, check=True)
            self.assertEqual(done.stdout.count("compute took"), 8 + repeated)

    def test_traces_and_figures_go_on(self):
        [job] = self.jobs([PAIR], "--fault=dead(rank=1,at=5ms)", "--trace=all", "--plots=1",
                          topology=FLAT)
        self.assertEqual(job["restarts"], 1)
        boxes = (self.results / "jobs.dat").read_text().splitlines()
        self.assertEqual([line.split()[2:4] for line in boxes if line[:1].isdigit()],
                         [["0", "1"], ["0", "0"], ["2", "2"]])

    def test_a_job_rides_out_a_short_outage_and_a_dead_spine(self):
        for fault in "down(rank=0,at=3ms,until=5ms)", "down(spine=0,at=3ms)":
            [job] = self.jobs([{**PAIR, "npus": 4}], f"--fault={fault}",
                              topology="Clos(4,100Gbps,1us,leaf=2,spines=2)")
            self.assertEqual((job["restarts"], job["lost_ns"]), (0, 0))

    def test_a_link_that_is_repaired_serves_again(self):
        # The outage is far longer than the transport's retries last.
        [job] = self.jobs([{**PAIR, "npus": 4}], "--fault=down(rank=0,at=15ms,until=2s)",
                          topology=FLAT)
        self.assertEqual(job["stays"][1]["start_ns"], 2000 * MS)
        self.assert_near(job["completion_ns"] - job["lost_ns"], job["alone_ns"], 0.01)

    def test_a_lost_link_stops_only_the_jobs_that_need_it(self):
        within, across = self.jobs([{**PAIR, "on": [2, 3]}, {**PAIR, "npus": 2}],
                                   "--fault=down(dim=2,rank=3,at=2ms)+down(dim=2,rank=0,at=2ms)",
                                   "--placement=spread")
        self.assertEqual((within["restarts"], across["restarts"]), (0, 1))

    def test_a_job_that_fits_nowhere_ends_the_run(self):
        background = "--background=poisson(rate=1Mbps,size=1KB)"
        for keys, at, cause in (
            ({"npus": 4}, "2ms", "job 'x' can never be placed again: it needs 4 NPUs, and only 3"),
            ({"npus": 4, "sync": "async"}, "2ms", "job 'x' did not finish"),
            ({"npus": 4}, "0", "job 'x' can never be placed: it needs 4"),
            ({"on": [3, 0]}, "2ms", "it names its NPUs"),
        ):
            scenario = self.write([{**PAIR, "name": "x", **keys}], topology=FLAT)
            error = self.sim(scenario, background, f"--fault=dead(rank=3,at={at})", status=3).stderr
            self.assertIn(cause, error)
            self.assertIn("the link from npu3 to switch0 is down", error)

    def test_under_random_faults_no_job_gets_a_dead_or_a_busy_npu(self):
        for seed in range(8):
            draw = random.Random(seed)
            deaths = {npu: draw.uniform(0, 20) for npu in draw.sample(range(16), 2)}
            faults = [f"dead(rank={npu},at={at:.3f}ms)" for npu, at in deaths.items()]
            faults.append(f"flap(rank={draw.randrange(16)},at=1ms,period=5ms,count=4)")
            jobs = [{"count": 4, "every": "3ms", "npus": npus, "compute": "500us", "iterations": 12,
                     "input-cpu": "3ms", "gradients": "256KiB", "checkpoint-every": 3,
                     "checkpoint-cost": "100us"} for npus in (1, 2, 4, 5)]
            topology = draw.choice(["Switch(4,1600Gbps,300ns)_Switch(4,25Gbps,1us)",
                                    "Clos(16,25Gbps,1us,leaf=4,spines=2,oversub=2)"])
            self.sim(self.write(jobs, topology, hosts={"npus": 4, "cores": 16}), "--verify",
                     "--fault=" + "+".join(faults), "--failure-timeout=2ms", f"--RngRun={seed + 1}",
                     "--placement=pack,spread,random,strn")
            for run in self.runs():
                stays = []
                for job in run["jobs"]:
                    self.assertGreaterEqual(job["completion_ns"] - job["wait_ns"] - job["lost_ns"],
                                            6 * MS - 1e-3)
                    own = job.get("stays", [{"on": job["on"],
                                             "start_ns": job["arrival_ns"] + job["wait_ns"],
                                             "end_ns": job["arrival_ns"] + job["completion_ns"]}])
                    self.assertEqual(len(own), 1 + job["restarts"] + job["moves"])
                    self.assertTrue(all(own[-1]["end_ns"] <= deaths[npu] * MS + 1e3
                                        for npu in job["on"] if npu in deaths))
                    stays += own
                ends = [0] * 16
                for stay in sorted(stays, key=lambda stay: (stay["start_ns"], stay["end_ns"])):
                    for npu in stay["on"]:
                        self.assertGreater(stay["start_ns"] + 1e-3, ends[npu])
                        ends[npu] = stay["end_ns"]


if __name__ == "__main__":
    unittest.main()
