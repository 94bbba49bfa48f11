# SPDX-License-Identifier: GPL-2.0-only
"""Figures, the report, and what becomes of the files in a results folder."""

import html
import re
import shlex
import subprocess
import unittest

from figures import TRACE_FIGURES, FigureTest
from harness import CONGESTED, SMALL


class FiguresTest(FigureTest):
    def test_every_figure_is_drawn_and_can_be_drawn_again(self):
        self.sim(*CONGESTED, "--trace=all")
        for suffix in ".pdf", ".svg", ".png", ".plt", ".dat":
            self.assertEqual(self.names(suffix), TRACE_FIGURES | {"utilization"})
        for name in TRACE_FIGURES:
            image = self.results / f"{name}.png"
            before = image.read_bytes()
            image.unlink()
            done = subprocess.run(["gnuplot", name + ".plt"], cwd=self.results, capture_output=True)
            self.assertEqual((done.stderr, image.read_bytes()), (b"", before), name)
        self.assertIn("Pauses", (self.results / "queues.svg").read_text())
        self.assertEqual(sum(map(len, self.blocks("gantt"))), 2 * 3 * 4)

        page = (self.results / "report.html").read_text()
        self.assertEqual(page.count('src="data:image/png;base64,iVBOR'), len(TRACE_FIGURES) + 1)
        self.assertEqual(re.findall(r'(?:src|href)="(?!data:|#)', page), [])
        self.assertIn(f"{self.runs()[1]['max_queue_bytes'] / 1024:.1f} KiB", page)
        command = shlex.split(html.unescape(re.findall("<pre>(.*)</pre>", page)[-1]))
        self.sim(*command[1:], "--out=again")
        self.assertEqual((self.folder / "again/report.html").read_text(), page)

    def test_traces_with_little_in_them_still_end_well(self):
        for flags in ["--size=1"], ["--size=9", "--trace-from=1s"], ["--size=9", "--trace-rows=1"]:
            self.sim(SMALL, "--trace=all", "--plot-flows=0:1,9:3", *flags)
            self.assertTrue((self.results / "report.html").exists())

    def test_figures_show_traffic_that_starts_late(self):
        (self.folder / "flows").write_text("1\n0 1 3 100 4096000 2\n")
        self.sim("--topology=Switch(2,100Gbps,1us)", "--workload=flows", "--trace=links",
                 "--scheduler=baseline")
        (line,) = self.blocks("timeline")
        self.assertIn("µs after 2 s", (self.results / "timeline.plt").read_text())
        self.assert_near(line[-1][0], 1000 * 4178 * 8 / 100e3 + 2, 0.01)
        self.assert_near(line[len(line) // 2][1], 50, 0.03)  # One of two NPUs sends.

    def test_unfinished_flows_hold_the_distribution_down(self):
        # The collective has 4 messages, and the one other flow outlasts them all.
        self.sim("--topology=Switch(2,100Gbps,1us)", "--size=1MiB", "--chunks=1", "--trace=flows",
                 "--background=incast(to=0,senders=1,size=1GB,class=1)", "--scheduler=baseline")
        self.assert_near(self.blocks("flow-cdf")[0][-1][1], 4 / 5, 1e-6)
        self.assertIn("had not arrived when their run ended: 1.",
                      (self.results / "report.html").read_text())

    def test_any_metric_against_any_swept_flag(self):
        self.sim(SMALL, "--size=1MiB,2MiB", "--chunks=4", "--scheduler=themis",
                 "--algorithm=ring,direct", "--plot-curves=packet_hops:size,utilization:algorithm")
        ring, direct = self.runs()[0::2], self.runs()[1::2]
        for block, runs in zip(self.blocks("packet_hops-vs-size"), (ring, direct), strict=True):
            for (size, millions, _), run in zip(block, runs, strict=True):
                self.assertEqual(size, run["size_bytes"])
                self.assert_near(millions * 1e6, run["packet_hops"], 1e-8)
        self.assertIn("direct", (self.results / "utilization-vs-algorithm.svg").read_text())

    def test_curves_are_drawn_from_an_opened_folder(self):
        self.sim(SMALL, "--size=4KiB,8KiB", "--scheduler=themis", "--plots=0")
        self.undrawn("--open=results", "--plot-curves=completion_ns:size")
        self.assertEqual([row[0] for row in self.blocks("completion_ns-vs-size")[0]], [4096, 8192])

    def test_an_interval_below_zero_starts_at_the_bottom_of_a_logarithmic_axis(self):
        self.sim("--topology=Switch(4,100Gbps,1us)", "--size=256KiB", "--loss=1e-4..1e-1:x10",
                 "--RngRun=1..3", "--scheduler=themis")
        name = "completion_ns-vs-loss"
        (rows,) = self.blocks(name)
        self.assertTrue(any(margin > mean for _, mean, margin in rows))
        script = (self.results / f"{name}.plt").read_text()
        self.assertIn("set logscale y", script)
        (self.results / "table.plt").write_text(
            script.replace("unset multiplot", "").replace("set multiplot", "set table 'drawn.txt'"))
        subprocess.run(["gnuplot", "table.plt"], cwd=self.results, check=True)
        drawn = (self.results / "drawn.txt").read_text().split("# Curve 1")[1]
        bars = [line.split() for line in drawn.splitlines() if line.endswith(" i")]
        bottom = float(re.search(r"set yrange \[(.*?):", script)[1])
        for (_, mean, margin), bar in zip([row for row in rows if row[2]], bars, strict=True):
            self.assert_near(float(bar[1]), max(mean - margin, bottom), 1e-3)
            self.assert_near(float(bar[1]) + float(bar[3]), mean + margin, 1e-3)

    def test_a_series_that_lacks_a_swept_argument_is_in_the_key(self):
        self.sim("--topology=Switch(4,100Gbps,1us)", "--size=64KiB", "--scheduler=themis",
                 "--fault=none,slow(rank=1,factor=0.25,0.5)")
        self.assertLessEqual({"no factor", "factor 0.25", "factor 0.5"},
                             set(self.texts("completion_ns-vs-fault")))

    def test_a_file_that_is_the_whole_collective_has_no_gantt_chart(self):
        flags = ["--topology=Switch(4,100Gbps,1us)", "--size=64KiB"]
        self.sim(*flags, "--scheduler=themis", "--export=c.xml", "--plots=0")
        done = self.undrawn(*flags, "--algorithm=c.xml", "--trace=chunks")
        self.assertIn("gantt leaves out", done.stderr)
        self.assertNotIn("gantt", self.names(".plt"))

    def test_only_files_that_the_program_wrote_are_removed(self):
        self.results.mkdir()
        mine = {"notes.txt": "mine", "summary.csv": "also mine", "gantt.png": "not yours"}
        for name, text in mine.items():
            (self.results / name).write_text(text)
        self.sim(SMALL, "--size=1MiB", "--chunks=4", "--trace=links")
        for name in "timeline.plt", "utilization.plt":
            mine[name] = "# restyled " + name
            (self.results / name).write_text(mine[name])
        self.sim(SMALL, "--size=2MiB", "--chunks=4")
        self.assertEqual(self.names(".pdf"), {"utilization"})
        kept = {path.read_bytes() for path in self.results.iterdir() if path.is_file()}
        self.assertLessEqual({text.encode() for text in mine.values()}, kept)

    def test_a_users_file_in_a_runs_folder_is_kept(self):
        flags = [SMALL, "--size=1MiB", "--chunks=2", "--scheduler=themis", "--plots=0"]
        self.sim(*flags, "--trace=chunks")
        folder = self.results / self.runs()[0]["folder"]
        edited = (folder / "chunks.csv").read_text().upper()
        (folder / "chunks.csv").write_text(edited)
        (folder / "flows.csv").write_text("mine")
        self.sim(*flags, "--trace=flows")
        self.assertEqual({path.read_text() for path in folder.glob("*.kept-1.*")}, {edited, "mine"})

    def test_nothing_is_drawn_from_a_trace_that_is_cut_short(self):
        done = self.sim(SMALL, "--size=1MiB", "--trace=flows", "--trace-rows=100")
        self.assertIn("nothing is drawn from a flows.csv", done.stderr)
        self.assertEqual(self.names(".pdf"), {"utilization"})

    def test_odd_paths_stay_text(self):
        out = "=é `touch ran` $(touch ran) \"'<b>"
        self.sim(SMALL, "--size=1MiB", "--chunks=4", "--trace=chunks", f"--out={out}")
        self.assertTrue((self.folder / out / "gantt.pdf").exists())
        self.assertEqual(list(self.folder.rglob("ran")), [])


if __name__ == "__main__":
    unittest.main()
