# SPDX-License-Identifier: GPL-2.0-only
"""What jobs, a collective, flows and background traffic do to each other and to their settings."""

import json
import pathlib
import re
import subprocess
import unittest

from harness import PROGRAM, ProgramTest, outcome

FOUR = "--topology=Switch(4,100Gbps,1us)"
MB = 1_000_000


def wire_ns(payload, gbps=100):
    return payload * (4096 + 82) / 4096 * 8 / gbps


class TogetherTest(ProgramTest):
    def one(self, *flags):
        self.sim("--scheduler=baseline", "--plots=0", *flags)
        [run] = self.runs()
        return run

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def jobs(self, *entries):
        text = "jobs:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)
        return "--job-file=" + self.file("jobs.yaml", text)


class Jobs(TogetherTest):
    def test_iterations_and_the_compute_scale_multiply_their_own(self):
        for sync in ("all-reduce", "sync"):
            jobs = self.jobs(f"npus: 2, iterations: 2, compute: 10ms, gradients: 8, sync: {sync}")
            run = self.one(FOUR, jobs, "--iterations=3", "--compute-scale=0.5")
            self.assertEqual(run["jobs"][0]["iterations"], 6)
            self.assert_near(run["completion_ns"], 6 * 5e6, 0.005)

    def test_jitter_delays_them_by_no_more_than_itself(self):
        run = self.one(FOUR, self.jobs("npus: 2, compute: 1ms, count: 2"), "--jitter=100us")
        times = [job["completion_ns"] for job in run["jobs"]]
        self.assertTrue(all(1e6 < time <= 1.1e6 for time in times), times)
        self.assertNotEqual(*times)
        self.assertEqual([job["slowdown"] for job in run["jobs"]], [1, 1])

    def test_a_background_flow_takes_half_of_a_link_but_not_of_the_job_alone(self):
        flows = self.file("flows.txt", f"1\n0 1 3 100 {100 * MB} 0\n")
        [job] = self.one(FOUR, self.jobs(f"on: [0, 1], gradients: {8 * MB}"),
                         f"--background=flows({flows})")["jobs"]
        self.assert_near(job["alone_ns"], wire_ns(8 * MB), 0.02)
        self.assert_near(job["slowdown"], 2, 0.03)

    def test_a_flow_file_runs_beside_them(self):
        flows = self.file("flows.txt", f"1\n0 1 3 100 {8 * MB} 0\n")
        run = self.one(FOUR, self.jobs(f"on: [0, 1], gradients: {8 * MB}"), f"--workload={flows}")
        self.assertEqual([job["wait_ns"] for job in run["jobs"]], [0, 0])
        self.assert_near(run["completion_ns"], wire_ns(16 * MB), 0.02)
        self.assertEqual(len((self.results / run["folder"] / "fct.txt").read_text().split()), 8)

    def test_one_of_flows_keeps_its_order_and_its_class(self):
        flows = self.file("flows.txt", f"1\n0 1 3 100 {MB} 0\n")
        for data_class, parts in (0, 4), (1, 2):
            run = self.one(FOUR.replace("(4", "(8"),
                           self.jobs(f"on: [6, 1], workload: {flows}, class: {data_class}"),
                           f"--background=incast(to=1,senders=3,size={9 * MB})")
            # The last link serves four flows in turn, or two classes.
            self.assert_near(run["completion_ns"], wire_ns(MB) * parts, 0.1)
            fct = (self.results / run["folder"] / "fct.txt").read_text()
            self.assertEqual(fct.split()[:2], ["0b000601", "0b000101"])

    def test_their_table_tells_a_swept_flag_from_their_own_key(self):
        self.sim(FOUR, self.jobs("npus: 2, iterations: 2, compute: 1ms"), "--iterations=1,3",
                 "--scheduler=baseline", "--plots=0")
        rows = self.rows("jobs.csv")
        self.assertEqual([(row["run_iterations"], row["iterations"]) for row in rows],
                         [("1", "2"), ("3", "6")])

    def test_a_collective_is_one_more_and_holds_its_npus(self):
        flags = (FOUR, self.jobs("npus: 2, compute: 1ms"), "--size=1MB")
        collective, job = self.one(*flags)["jobs"]
        self.assertEqual(collective["name"], "all-reduce")
        self.assertEqual(job["wait_ns"], collective["completion_ns"])
        self.assertEqual(collective["completion_ns"], self.one(FOUR, "--size=1MB")["completion_ns"])
        collective, job = self.one(*flags, "--mapping=" + self.file("map.txt", "3 0\n"))["jobs"]
        self.assertEqual((collective["on"], job["on"], job["wait_ns"]), ([3, 0], [1, 2], 0))

    def test_one_jobs_steady_iterations_are_counted_in(self):
        flags = (FOUR, self.jobs("npus: 2, iterations: 40, compute: 9us, gradients: 64KB"))
        full, short = self.one(*flags, "--steady=run"), self.one(*flags)
        self.assertGreater(short["skipped_iterations"], 30)
        self.assertEqual(outcome(short), outcome(full))


class Background(TogetherTest):
    def test_an_incast_runs_alone(self):
        run = self.one(FOUR, "--workload=none", "--iterations=2",
                       f"--background=incast(to=0,senders=3,size={MB})")
        self.assert_near(run["completion_ns"], wire_ns(2 * 3 * MB), 0.02)
        self.assertEqual(run["payload_bytes_per_dimension"], [2 * 3 * MB / 4])

    def test_arrivals_alone_offer_their_rate(self):
        run = self.one(FOUR, "--collective=none",
                       "--background=poisson(rate=20Gbps,size=4KB,until=2ms)")
        # Of 5000 arrivals, the standard deviation is 1.4 %.
        self.assert_near(run["payload_bytes_per_dimension"][0], 20e9 / 8 * 2e-3, 0.05)
        self.assert_near(run["completion_ns"], 2e6, 0.01)

    def test_alone_it_must_be_there_and_end(self):
        for background, cause in [("none", "there is no traffic"),
                                  ("poisson(rate=1Gbps,size=1KB)", "until="),
                                  ("incast(to=0,senders=1,size=1KB,every=1ms)", "every=")]:
            done = self.sim(FOUR, "--workload=none", f"--background={background}", status=2)
            self.assertIn(cause, done.stderr)


class Others(TogetherTest):
    def test_a_mapping_moves_a_flow_files_nodes(self):
        run = self.one("--topology=Switch(2,400Gbps,1us)_Switch(2,100Gbps,1us)",
                       "--workload=" + self.file("flows.txt", f"1\n0 1 3 100 {8 * MB} 0\n"),
                       "--mapping=" + self.file("map.txt", "2 0\n"))
        self.assert_near(run["completion_ns"], wire_ns(8 * MB), 0.02)
        fct = (self.results / run["folder"] / "fct.txt").read_text()
        self.assertEqual(fct.split()[:2], ["0b000201", "0b000001"])

    def test_skew_goes_by_the_mapped_ranks(self):
        run = self.one(FOUR, "--collective=all-to-all", "--skew=2", "--size=5MB", "--chunks=1",
                       "--mapping=" + self.file("map.txt", "3 0\n"), "--trace=flows")
        self.assertEqual({row["destination"]: int(row["size_bytes"])
                          for row in self.rows(f"{run['folder']}/flows.csv")},
                         {"3": 4 * MB, "0": MB})

    def test_efficiency_scales_an_edge_list(self):
        edges = self.file("edges.txt", "3 1 2\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n")
        run = self.one(f"--topology={edges}", "--size=8MB", "--efficiency=0.5")
        self.assert_near(run["completion_ns"], wire_ns(8 * MB, 50), 0.02)
        self.assert_near(run["utilization"], 4096 / (4096 + 82), 0.02)

    def test_iterations_that_may_differ_all_run(self):
        flags = (FOUR, "--size=64KB", "--iterations=8", "--cc=dcqcn", "--plots=0")
        self.assertIn("none can be skipped with congestion control",
                      self.sim(*flags, "--steady=skip").stderr)
        self.assertEqual([run["skipped_iterations"] for run in self.runs()], [0, 0])


class Examples(ProgramTest):
    def run_example(self, name, *flags):
        return subprocess.run([pathlib.Path(PROGRAM).with_name(name), *flags], cwd=self.folder,
                              capture_output=True, text=True, check=True).stdout

    def test_only_the_job_that_crosses_the_spine_meets_tcp(self):
        local, split, tcp = map(float, re.findall(r"[\d.]+", self.run_example("themis-jobs")))
        # An all-reduce among three sends four thirds of its buffer.
        self.assert_near(local * 1e3, 3 * (100e3 + wire_ns(4 / 3 * 2**22)), 0.05)
        self.assertGreater(split, 1.1 * local)
        self.assertGreater(tcp, 3 * 100e3 * 100 / 8 / 2)  # Half of what the compute leaves it.

    def test_a_scripts_results_open_and_show_its_fault(self):
        layers = pathlib.Path(__file__).resolve().parents[2] / "examples/workloads/mlp.txt"
        runs = {}
        for out, flags in ("slow", []), ("well", ["--fault=none", "--plots=0"]):
            table = self.run_example("themis-training", f"--workload={layers}", f"--out={out}",
                                     *flags)
            [runs[out]] = json.loads((self.folder / out / "summary.json").read_text())["runs"]
            # An all-reduce among eight sends seven quarters of the 10 MiB of gradients.
            self.assertEqual(runs[out]["payload_bytes_per_dimension"], [7 / 4 * 10 * 2**20])
        # A quarter of the rate for 600 us loses the work of 450 us.
        self.assert_near(runs["slow"]["completion_ns"] - runs["well"]["completion_ns"], 450e3, 0.2)
        self.assertIn("timeline", (self.folder / "slow/report.html").read_text())
        opened = subprocess.run([PROGRAM, "--open=well", "--plots=0"], cwd=self.folder,
                                capture_output=True, text=True, check=True)
        self.assertEqual(opened.stdout, table)

    def test_a_scripts_workload_has_the_flags_of_any_other(self):
        spans = re.findall(r"(\S+) took \+([\d.]+)us", self.run_example(
            "themis-experts", FOUR, "--verify", "--iterations=2", "--compute-scale=3"))
        self.assertEqual([name for name, _ in spans], ["all-to-all", "compute"] * 2)
        self.assert_near(float(spans[0][1]) * 1e3, wire_ns(3 / 4 * 2**22), 0.05)
        self.assertEqual(float(spans[1][1]), 150)


if __name__ == "__main__":
    unittest.main()
