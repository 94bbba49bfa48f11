# SPDX-License-Identifier: GPL-2.0-only
"""Figures that compare the runs of a sweep, or of several folders."""

import pathlib
import shutil
import statistics
import unittest

from figures import INCAST, TRACE_FIGURES, FigureTest
from harness import SMALL

STUDENT_3_RUNS = 4.302653  # The 97.5 % point for 2 degrees of freedom, from any table.
# The last of 64 NPUs, which is not traced by default, gathers from the others.
LARGE = ["--topology=Switch(64,100Gbps,1us)", "--collective=gather", "--root=63", "--chunks=1",
         "--algorithm=direct", "--size=4MiB", "--scheduler=baseline"]


def integrate(rows):
    return sum((b[0] - a[0]) * (a[1] + b[1]) / 2 for a, b in zip(rows, rows[1:]))


class SweepTest(FigureTest):
    def assert_estimate(self, row, values):
        self.assertGreater(statistics.stdev(values), 0)
        self.assert_near(row[1], statistics.mean(values), 1e-6)
        self.assert_near(row[2], STUDENT_3_RUNS * statistics.stdev(values) / 3**0.5, 1e-4)

    def test_controllers_share_every_figure(self):
        self.undrawn(*INCAST, "--cc=dcqcn,hpcc", "--trace=all")
        self.assertEqual({name for name in self.names(".plt") if "-vs-" not in name},
                         TRACE_FIGURES | {"utilization"})
        for name in TRACE_FIGURES | {"utilization"}:
            self.assertEqual({title.split(",")[0] for title in self.series(name)},
                             {"dcqcn", "hpcc"}, name)
        for run in self.runs():
            rows = self.series("port-queue")[run["cc"] + ", switch0 → npu0"]
            self.assert_near(max(row[1] for row in rows) * 1024, run["max_queue_bytes"], 1e-6)
            # Gb/s times µs are thousands of bits. A packet of 4096 bytes takes 4178 on the wire.
            self.assert_near(integrate(self.series("rates")[run["cc"]]), 4 * 8 * 2**20 / 1e3, 0.03)
            for npu in range(1, 5):
                rows = self.series("senders")[f"{run['cc']}, NPU {npu}"]
                self.assert_near(integrate(rows), 256 * 4178 * 8 / 1e3, 0.03)
                self.assertLess(max(row[1] for row in rows), 105)
        self.assertEqual(len(self.series("senders")), 8)

    def test_bars_and_curves_have_intervals_over_seeds(self):
        self.undrawn(SMALL, "--size=64KiB", "--chunks=2", "--scheduler=themis", "--RngRun=1..3",
                     "--jitter=2us,4us", "--plot-curves=flows.slowdown.mean:jitter")
        [curve] = self.blocks("flows_slowdown_mean-vs-jitter")
        for point, bars, jitter in zip(curve, self.blocks("utilization"), (2, 4), strict=True):
            runs = [run for run in self.runs() if run["jitter"] == f"{jitter}us"]
            self.assertEqual(point[0], jitter)
            self.assert_estimate(point, [run["flows"]["slowdown"]["mean"] for run in runs])
            self.assert_estimate(bars[-1], [100 * run["utilization"] for run in runs])

    def test_an_iteration_has_its_interval(self):
        self.undrawn("--topology=Switch(4,400Gbps,1us)", "--workload=gnmt", "--fidelity=train",
                     "--scheduler=themis", "--jitter=500us", "--RngRun=1..3", "--iterations=1")
        [total] = self.series("iteration")["in all"]
        self.assert_estimate(total, [run["iteration_ns"] / 1e6 for run in self.runs()])

    def test_an_explanation_is_drawn_whole(self):
        self.undrawn(SMALL, "--size=256KiB", "--scheduler=themis", "--explain", "--RngRun=1..3",
                     "--jitter=2us", "--fault=straggler(rank=5,delay=100us)")
        parts = self.series("explanation")
        [total] = parts.pop("in all")
        self.assert_estimate(total, [run["completion_ns"] / 1e3 for run in self.runs()])
        self.assert_near(sum(end - start for [(_, start, end)] in parts.values()), total[1], 0.01)
        worst = self.blocks("explanation-causes")[0][0]
        self.assert_near(worst[1], statistics.mean(
            run["explanation"]["causes"][0]["time_ns"] / 1e3 for run in self.runs()), 1e-6)
        self.assertIn("straggler, NPU 5", (self.results / "explanation-causes.plt").read_text())

    def test_an_argument_of_a_topology_is_an_axis(self):
        self.undrawn("--topology=Clos(4,[100Gbps,1Tbps],1us,leaf=2,spines=2,oversub=1,2)",
                     "--size=64KiB", "--scheduler=themis")
        curves = self.series("completion_ns-vs-bandwidth")
        self.assertEqual({name: [row[0] for row in rows] for name, rows in curves.items()},
                         {"oversub 1": [100, 1000], "oversub 2": [100, 1000]})

    def test_more_series_than_styles_are_dealt_to_several_figures(self):
        flags = ["--topology=FC(2,100Gbps,1us)", "--size=4KiB"]
        done = self.undrawn(*flags, "--chunks=1..5")
        self.assertIn("the 10 settings are drawn in 2 parts", done.stderr)
        self.assertEqual([list(self.series(name)) for name in ("utilization", "utilization-2")],
                         [[f"chunks {count}, {scheduler}" for count in counts
                           for scheduler in ("baseline", "themis")]
                          for counts in ((1, 2, 3), (4, 5))])
        self.assertIn("only the first 32 of the 40", self.undrawn(*flags, "--chunks=1..20").stderr)

    def test_what_is_named_is_traced_in_a_large_network(self):
        self.undrawn(*LARGE, "--trace=queues")
        deepest = self.series("port-queue")["baseline, switch0 → npu63"]
        self.assert_near(max(row[1] for row in deepest) * 1024,
                         self.runs()[0]["max_queue_bytes"], 1e-6)
        self.assertIn("no port 'switch0:npu40'", self.undrawn(
            "--open=results", "--plot-ports=switch0:npu40", status=2).stderr)
        self.assertIn("no trace of links", self.undrawn(
            "--open=results", "--plot-senders=1", status=2).stderr)

        self.undrawn(*LARGE, "--plot-ports=switch0:npu63,switch0:npu40", "--plot-senders=50")
        named = self.series("port-queue")
        self.assertEqual([rows[0][0] for rows in named.values()], [0, 0])
        # The port that joined by itself shows nothing that the whole trace does not.
        whole = dict(map(tuple, named["baseline, switch0 → npu63"]))
        self.assertEqual([row for row in deepest[2:] if whole[row[0]] != row[1]], [])
        self.assert_near(integrate(self.series("senders")["baseline, NPU 50"]),
                         16 * 4178 * 8 / 1e3, 0.03)

    def test_what_the_network_lacks_is_refused(self):
        for flags, cause in [
                (["--plot-ports=switch0"], "FROM:TO"),
                (["--plot-ports=switch9:npu0"], "no node 'switch9'"),
                (["--plot-ports=npu0:npu2"], "it has those to npu1, npu3, switch0"),
                (["--plot-ports=npu0:npu1", "--trace-dims=2"], "--trace-dims leaves out"),
                (["--plot-senders=16"], "has 0 to 15"),
                (["--plot-senders=0-2000000000"], "room for 8"),
                (["--style=nature"], "usenix")]:
            self.assertIn(cause, self.sim(SMALL, *flags, status=2).stderr)
        self.assertFalse(self.results.exists())


class FoldersTest(FigureTest):
    def snapshot(self, *folders):
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
                for folder in folders for path in [self.folder / folder,
                                                   *(self.folder / folder).rglob("*")]}

    def test_folders_share_figures_and_stay_untouched(self):
        self.sim(*INCAST, "--cc=dcqcn", "--trace=queues,flows", "--plots=0", "--out=x/a,1")
        self.sim(*INCAST, "--cc=hpcc", "--trace=queues", "--plots=0", "--out=b")
        before = self.snapshot("x/a,1", "b")
        done = self.undrawn("--open=x/a,1/,new one:=b", "--out=both")
        self.assertIn("the folders differ in cc", done.stderr)
        times = [self.runs(out)[0]["completion_ns"] / 1e3 for out in ("x/a,1", "b")]
        for row, time in zip(self.series("completion_ns-vs-source", "both")[""], times):
            self.assert_near(row[1], time, 1e-8)
        self.assertEqual(list(self.series("port-queue", "both")),
                         ["a,1, switch0 → npu0", "new one, switch0 → npu0"])
        self.assertIn("For new one: There is no trace", self.caption("flow-cdf", "both"))
        self.assertEqual([row["source"] for row in self.rows(self.folder / "both/summary.csv")],
                         ["a,1", "new one"])

        self.undrawn("--open=b", "--out=both")
        self.assertEqual(self.names(".plt", "both"), {"utilization", "queues", "port-queue"})
        self.assertEqual(self.snapshot("x/a,1", "b"), before)
        self.undrawn("--open=x/a,1")
        self.assertIn("flow-cdf", self.names(".plt", "x/a,1"))

    def test_a_label_means_the_same_in_all_folders(self):
        for out, size in ("a", 2), ("b", 4):
            self.sim(f"--topology=FC({size},100Gbps,1us),FC({size},200Gbps,1us)", "--size=4KiB",
                     "--scheduler=themis", "--plots=0", f"--out={out}")
        self.undrawn("--open=a,b", "--out=both")
        bars = self.series("completion_ns-vs-topology", "both")
        self.assertEqual({name: [row[0] for row in rows] for name, rows in bars.items()},
                         {"a": [1, 2], "b": [3, 4]})

    def test_a_folder_of_the_first_release_joins_a_new_one(self):
        stored = pathlib.Path(__file__).resolve().parents[1] / "compatibility/1.0"
        shutil.copytree(stored, self.folder, dirs_exist_ok=True)
        self.sim("--scenario=scenario.yaml", "--plots=0", "--out=new")
        self.undrawn("--open=old:=results,new", "--out=both")
        self.assertEqual(list(self.series("completion_ns-vs-size", "both")),
                         ["baseline, old", "themis, old", "baseline, new", "themis, new"])
        self.assertEqual(len(self.series("heatmap", "both")), 2 + 4)

    def test_bad_lists_of_folders_are_refused(self):
        for out in "a", "b":
            self.sim("--topology=FC(2,100Gbps,1us)", "--size=4KiB", "--plots=0", f"--out={out}")
        for flags, cause in [(["--open=a,b"], "needs --out"),
                             (["--open=a,b", "--out=b"], "results of its own"),
                             (["--open=a,./a", "--out=c"], "named twice"),
                             (["--open=x:=a,x:=b", "--out=c"], "two folders have the name 'x'"),
                             (["--open=a,,b", "--out=c"], "lacks the name"),
                             (["--open=a,d", "--out=c"], "cannot read 'd/summary.json'")]:
            self.assertIn(cause, self.sim(*flags, status=2).stderr)
        self.assertFalse((self.folder / "c").exists())


if __name__ == "__main__":
    unittest.main()
