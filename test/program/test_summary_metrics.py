# SPDX-License-Identifier: GPL-2.0-only
"""The summary's flows and fairness, and that each of its numbers is a metric."""

import collections
import math
import statistics
import unittest

from harness import CONGESTED, ProgramTest

QUICK = ["--plots=0", "--processes=1", "--scheduler=themis"]
BIN = 1 / 256
STEP = ["--topology=Switch(4,800Gbps,700ns)_Switch(2,400Gbps,1us)", "--peak-flops=1e12",
        "--memory-bandwidth=1000GB/s", "--chunks=2",
        "--workload=transformer(layers=4,hidden=256,seq=256,tp=4,micro=2)"]
JOBS = "jobs:\n" + "".join(
    f"- {{name: {name}, npus: 2, iterations: 2, compute: 10us, gradients: {size}}}\n"
    for name, size in (("a", "1MiB"), ("b/2", "64KiB")))


def jain(shares):
    return sum(shares) ** 2 / len(shares) / sum(share**2 for share in shares)


def count_numbers(value, key=""):
    """Of a result, but for those that only say which NPU, dimension or class of sizes is meant."""
    if key in ("on", "npu", "dimension", "up_to_bytes") or isinstance(value, (bool, str)):
        return 0
    if isinstance(value, dict):
        return sum(count_numbers(item, name) for name, item in value.items())
    return sum(map(count_numbers, value)) if isinstance(value, list) else value is not None


class FlowTest(ProgramTest):
    def write_flows(self, *flows):
        lines = [f"{source} {to} 3 100 {size} {start}" for source, to, size, start in flows]
        (self.folder / "flows").write_text("\n".join([str(len(flows)), *lines, ""]))

    def assert_describes(self, flows, rows):
        self.assertEqual(flows["count"], len(rows))
        times = sorted(float(row["elapsed_ns"]) for row in rows)
        slowdowns = sorted(float(row["elapsed_ns"]) / float(row["ideal_ns"]) for row in rows)
        for found, values in (flows["completion_ns"], times), (flows["slowdown"], slowdowns):
            self.assert_near(found["mean"], statistics.mean(values), 1e-5)
            self.assert_near(found["max"], values[-1], 1e-5)
            for percent in 50, 95, 99:
                exact = values[math.ceil(percent * len(values) / 100) - 1]
                self.assertTrue(1 - 1e-5 <= found[f"p{percent}"] / exact <= 1 + BIN + 1e-5)
        self.assert_near(flows["fairness"], jain([1 / value for value in slowdowns]), 1e-4)

    def assert_agrees_with_trace(self, run):
        rows = self.rows(run["folder"] + "/flows.csv")
        self.assert_describes(run["flows"], rows)
        classes = collections.defaultdict(list)
        for row in rows:
            classes[next(4**n for n in range(5, 30) if 4**n >= int(row["size_bytes"]))].append(row)
        self.assertEqual([each["up_to_bytes"] for each in run["flows"]["by_size"]], sorted(classes))
        for each in run["flows"]["by_size"]:
            self.assert_describes(each, classes[each["up_to_bytes"]])

    def test_signals_are_no_flows_in_the_trace_either(self):
        network = ["--plots=0", "--processes=1", "--topology=Switch(4,100Gbps,1us)"]
        for name in "c.goal", "c.xml":
            self.sim(*network, "--scheduler=themis", "--size=1MiB", "--chunks=1",
                     f"--export={name}")
        for flags in (["--workload=c.goal", "--scheduler=themis"],
                      ["--algorithm=c.xml", "--size=16MiB"], ["--scheduler=nccl", "--size=1MiB"]):
            with self.subTest(flags):
                self.sim(*network, *flags, "--trace=flows")
                self.assert_agrees_with_trace(self.runs()[0])

    def test_a_lone_flow_takes_its_time_on_the_wire(self):
        self.write_flows((0, 1, 1024, 0), (0, 1, 1025, 1e-3), (1, 0, 40960, 2e-3))
        self.sim(*QUICK, "--topology=FC(2,100Gbps,1us)", "--workload=flows",
                 "--fidelity=packet,train")
        for run in self.runs():
            classes = run["flows"]["by_size"]
            self.assertEqual([each["up_to_bytes"] for each in classes], [1024, 4096, 65536])
            # Payload is padded to four bytes, and a packet has 82 more.
            for each, wire in zip(classes, (1024 + 82, 1028 + 82, 10 * (4096 + 82))):
                self.assert_near(each["completion_ns"]["p99"], 1000 + wire * 8 / 100, 1e-3)
            self.assert_near(run["flows"]["slowdown"]["max"], 1, 1e-5)
            self.assertEqual((run["flows"]["count"], run["flows"]["fairness"]), (3, 1))

    def test_two_flows_share_a_link_and_a_third_has_its_own(self):
        self.write_flows((0, 2, 8 << 20, 0), (1, 2, 8 << 20, 0), (3, 4, 8 << 20, 0))
        self.sim(*QUICK, "--topology=Switch(5,100Gbps,100ns)", "--workload=flows")
        flows = self.runs()[0]["flows"]
        self.assert_near(flows["slowdown"]["p50"], 2, 0.01)
        self.assert_near(flows["slowdown"]["mean"], 5 / 3, 0.01)
        self.assert_near(flows["fairness"], jain([0.5, 0.5, 1]), 0.01)

    def test_they_are_those_of_the_trace(self):
        mixed = ["--topology=Clos(8,100Gbps,1us,leaf=4,spines=2,oversub=2)", "--workload=flows"]
        self.write_flows(*((n % 8, (3 * n + 1) % 8, 37 * 5 ** (n % 7), n * 1e-7)
                           for n in range(200)))
        for flags in (CONGESTED, STEP, [*mixed, "--fidelity=packet,train"],
                      [*mixed, "--transport=uet"]):
            with self.subTest(flags):
                self.sim(*QUICK, *flags, "--trace=flows", "--trace-npus=all")
                for run in self.runs():
                    self.assert_agrees_with_trace(run)

    def test_shortcuts_change_nothing(self):
        ring = ["--topology=Ring(4,800Gbps,100ns)_Switch(4,400Gbps,1us)", "--size=1MiB",
                "--chunks=2", "--iterations=20", "--fidelity=packet,train"]
        serve = ["--topology=Switch(2,800Gbps,700ns)",
                 "--workload=serve(layers=4,hidden=256,tp=2,rate=9,count=3,prompt=64,output=4)"]
        # NCCL's receivers send credits, which are no flows.
        nccl = ["--topology=DGX-A100(gpus=4)", "--scheduler=nccl", "--peak-flops=1e12",
                "--nccl=NCHANNELS=1+BUFFSIZE=65536+PROTO=Simple", "--fidelity=train", STEP[-1]]
        for flags, shortcut in (([*QUICK, *ring], "skipped_iterations"),
                                ([*QUICK, *STEP], "reused_results"),
                                ([*QUICK, *serve], "reused_results"),
                                ([*QUICK[:2], *nccl], "reused_results")):
            with self.subTest(flags):
                self.sim(*flags)
                self.sim(*flags, "--fold=off", "--out=full")
                for run, full in zip(self.runs(), self.runs("full"), strict=True):
                    self.assertGreater(run[shortcut], 0)
                    self.assertEqual(run["flows"], full["flows"])
                    self.assertNotIn("background_flows", full)

    def test_a_folded_ring_counts_every_message(self):
        self.sim(*QUICK, "--topology=Switch(64,400Gbps,1us)", "--algorithm=ring", "--chunks=1",
                 "--size=1MiB", "--iterations=100")
        [run] = self.runs()
        self.assertEqual(run["simulated_npus"], 1)
        # It has two phases of 63 steps, and goes both ways round.
        self.assertEqual(run["flows"]["count"], 100 * 64 * 2 * 63 * 2)

    def test_background_flows_stand_apart_with_those_that_did_not_end(self):
        self.write_flows((0, 1, 1000, 0), (2, 3, 1 << 30, 0))
        self.sim(*QUICK, "--topology=Switch(4,100Gbps,1us)", "--algorithm=ring", "--chunks=1",
                 "--size=64KiB", "--background=flows(flows)")
        [run] = self.runs()
        self.assertEqual(run["flows"]["count"], 4 * 2 * 3 * 2)
        small, large = run["background_flows"]["by_size"]
        self.assertEqual([(each["count"], each["unfinished"]) for each in (small, large)],
                         [(1, 0), (0, 1)])
        self.assertIsNone(large["completion_ns"])


class MetricTest(ProgramTest):
    def means(self):
        return {row["metric"]: row for row in self.rows("means.csv")}

    def test_every_number_has_its_mean(self):
        (self.folder / "jobs.yaml").write_text(JOBS)
        four = "--topology=Switch(4,100Gbps,1us)"
        serve = "--workload=serve(layers=1,hidden=128,rate=9,count=3,prompt=8,output=2)"
        for flags in ([*STEP, "--explain"], [four, "--scenario=jobs.yaml"],
                      [four, serve]):
            with self.subTest(flags):
                self.sim(*QUICK, *flags, "--RngRun=1..2")
                run = self.runs()[0]
                results = dict(list(run.items())[list(run).index("npus"):])
                self.assertEqual(len(self.means()), count_numbers(results))

    def test_nested_numbers_are_drawn_with_their_intervals(self):
        names = {"flows.slowdown.p99": lambda run: run["flows"]["slowdown"]["p99"],
                 "utilization_dim2": lambda run: 100 * run["utilization_per_dimension"][1],
                 "jobs.b/2.completion_ns": lambda run: run["jobs"][1]["completion_ns"] / 1e3}
        (self.folder / "jobs.yaml").write_text(JOBS)
        self.sim("--topology=Switch(2,400Gbps,1us)_Ring(2,[100Gbps,200Gbps],1us)", "--alone=0",
                 "--scenario=jobs.yaml", "--placement=spread", "--jitter=9us", "--RngRun=1..3",
                 "--scheduler=themis",
                 "--plot-curves=" + ",".join(f"{name}:bandwidth" for name in names))
        runs = self.runs()
        for name, get in names.items():
            path = self.results / (name.replace(".", "_").replace("/", "_") + "-vs-bandwidth.dat")
            rows = [line.split() for line in path.read_text().splitlines() if line[:1].isdigit()]
            for row, group in zip(rows, (runs[:3], runs[3:]), strict=True):
                values = [get(run) for run in group]
                self.assert_near(float(row[1]), statistics.mean(values), 1e-4)
                self.assertAlmostEqual(float(row[2]), 4.3027 * statistics.stdev(values) / 3**0.5,
                                       delta=1e-3 * float(row[2]) + 1e-9)

    def test_a_name_that_no_run_could_have_is_refused_before_any_runs(self):
        for name, advice in (("ttft_ns.p98", "p99"), ("flows", "slowdown.p99"),
                             ("exposed_by_parallelism_ns.tp", "tensor"),
                             ("completion", "the nearest is completion_ns")):
            done = self.sim("--size=1,2", f"--plot-curves={name}:size", status=2)
            self.assertIn(advice, done.stderr)

    def test_fairness_among_jobs(self):
        (self.folder / "jobs.yaml").write_text(JOBS)
        self.sim(*QUICK, "--topology=Switch(4,100Gbps,1us)", "--scenario=jobs.yaml",
                 "--fault=straggler(rank=3,delay=50us)")
        [run] = self.runs()
        self.assert_near(run["job_fairness"], jain([1 / job["slowdown"] for job in run["jobs"]]),
                         1e-12)
        self.assertLess(run["job_fairness"], 0.99)

    def test_exposed_time_by_parallelism_adds_up_and_has_a_table(self):
        self.sim(*QUICK, *STEP[:-1], STEP[-1].replace("tp=4", "tp=1,4"))
        for run, row in zip(self.runs(), self.rows("summary.csv"), strict=True):
            parts = run["exposed_by_parallelism_ns"]
            self.assertEqual(set(parts), {"data", "tensor"} if run["tp"] > 1 else {"data"})
            self.assert_near(sum(parts.values()), run["exposed_total_ns"], 1e-9)
            self.assertEqual(float(row["exposed_by_parallelism_ns_data"]), parts["data"])
            self.assertIn(f"& {parts.get('tensor', 0) / 1e3:.2f} & {parts['data'] / 1e3:.2f} \\\\",
                          (self.results / "exposed.tex").read_text())


if __name__ == "__main__":
    unittest.main()
