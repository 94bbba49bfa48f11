# SPDX-License-Identifier: GPL-2.0-only
"""Ranges, lists within calls, and the labels of swept values."""

import json
import re
import shutil
import subprocess
import unittest

from harness import ProgramTest

QUICK = ["--plots=0", "--processes=1", "--scheduler=themis"]
PAIR = "--topology=FC(2,100Gbps,1us)"
TINY = [*QUICK, "--size=64KiB"]
CLOS = "Clos(8,400Gbps,1us,leaf=4,spines=2,oversub={})"
MODEL = "transformer(layers=1,hidden=64,seq=64,heads=4,tp={})"


class SweepSyntaxTest(ProgramTest):
    def column(self, key, out="results"):
        return [run.get(key) for run in self.runs(out)]

    def labels(self, key):
        return [run.get("labels", {}).get(key, run.get(key)) for run in self.runs()]

    def swept(self):
        return json.loads((self.results / "summary.json").read_text())["swept"]


class RangeTest(SweepSyntaxTest):
    def test_each_kind_of_range(self):
        for flag, values in {
            "size=512KiB..2MiB": ["512KiB", "1MiB", "2MiB"],
            "size=1024..5000": ["1024", "2048", "4096"],
            "size=1kB..1MB:x100,7": ["1KB", "100KB", "7"],
            "size=1KiB..4KiB:1536B": ["1KiB", "2560B", "4KiB"],
            "RngRun=1..3": [1, 2, 3],
            "RngRun=4..4": [4],
            "chunks=1..9:4": [1, 5, 9],
            "chunks=1..4:x2, 7..8": [1, 2, 4, 7, 8],
            "jitter=0..1us:500ns": ["0ns", "500ns", "1us"],
            "efficiency=0.1..0.3:0.1": [0.1, 0.2, 0.3],
            "loss=1e-9..1e-7:x10": [1e-9, 1e-8, 1e-7],
        }.items():
            with self.subTest(flag):
                self.sim(PAIR, *(QUICK if "size" in flag else TINY), "--" + flag)
                self.assertEqual(self.column(flag.split("=")[0]), values)

    def test_bad_ranges_and_lists_are_refused_with_the_cause(self):
        for flag, cause in {
            "RngRun=1..1000000000000": "more than 10000 values",
            "RngRun=1..2:1e-300": "more than 10000 values",
            "size=1..1TiB:x1.0000001": "same kind of unit",
            "size=1B..1TiB:x1.0000001": "more than 10000 values",
            "RngRun=" + ",".join(["1..9999"] * 11): "more than 100000 runs",
            "topology=Ring(2..999,1Gbps..999Gbps:1Gbps,1us)": "more than 100000 runs",
            "RngRun=5..1": "must rise",
            "RngRun=1..": "not of the form",
            "RngRun=1...5": "not of the form",
            "RngRun=1..5:0": "step above 0",
            "RngRun=1..5:x1": "factor above 1",
            "size=1..64MiB": "same kind of unit",
            "size=1MiB..1ms": "same kind of unit",
            "jitter=0..8us": "cannot grow from 0",
            "loss=0.1..0.5": "needs a step",
            "size=few:=1KiB..4KiB": "one name to a whole range",
            "size=a:=1KiB,a:=2KiB": "'a' stands for two different values",
            "chunks=2:=1,2": "'2' stands for two different values",
            "size=:=1KiB": "needs a name",
            "topology=" + CLOS.format("1,,2"): "is empty",
            "background=incast(to=0,senders=1,size=1,048,576)": "seems to be one number",
        }.items():
            with self.subTest(flag[:50]):
                errors = self.sim("--" + flag, *QUICK, status=2).stderr
                self.assertIn(cause, errors)
                self.assertIn(f"--{flag.split('=')[0]}: ", errors)
                self.assertFalse(self.results.exists())

    def test_paths_stay_paths_and_open_when_they_are_gone(self):
        (self.folder / "d").mkdir()
        names = ["1..5", "d/../a:=b", "d/[1,2]", "d/1..0"]
        for name in names:
            (self.folder / name).write_text("1\n0 1 3 100 1000 0\n")
        self.sim(PAIR, *QUICK, "--workload=" + ",".join(names))
        self.assertEqual(self.column("workload"), names)
        before = self.sim(PAIR, *TINY, "--background=flows(1..5),flows(d/[1,2])").stdout
        self.assertEqual(self.swept(), ["background"])
        shutil.rmtree(self.folder / "d")
        (self.folder / "1..5").unlink()
        self.assertEqual(self.sim("--open=results", "--plots=0").stdout, before)


class ArgumentTest(SweepSyntaxTest):
    def test_a_swept_argument_gives_the_runs_of_the_calls_written_out(self):
        self.sim(*TINY, "--topology=" + ",".join(CLOS.format(n) for n in (1, 2, 4)))
        times = self.column("completion_ns")
        self.assertEqual(self.labels("topology"), ["oversub=1", "oversub=2", "oversub=4"])
        for spelling in "1,2,4", "[1, 2, 4]", "1..4:x2", "1..2,4":
            done = self.sim(*TINY, "--topology=" + CLOS.format(spelling))
            self.assertIn("3 of 3 runs are finished already", done.stderr)
            self.assertIn(f"on {CLOS.format('*')} (8 NPUs)", done.stdout)
            self.assertEqual((self.swept(), self.column("oversub")), (["oversub"], [1, 2, 4]))
            self.assertEqual(self.column("topology"), [CLOS.format(n) for n in (1, 2, 4)])
            self.assertEqual(self.column("completion_ns"), times)
        self.assertEqual([row["oversub"] for row in self.rows("summary.csv")], ["1", "2", "4"])

    def test_arguments_without_keys_sweep_in_brackets_and_ranges(self):
        self.sim(*TINY, "--topology=Ring([2,4],100Gbps..200Gbps,1us)_FC(2,[1Tbps,2Tbps],1.5us)")
        self.assertEqual(self.swept(), ["topology.size", "bandwidth1", "bandwidth2"])
        self.assertEqual(self.column("npus"), [4] * 4 + [8] * 4)
        self.assertEqual(self.column("bandwidth1"), [100e9, 100e9, 200e9, 200e9] * 2)
        self.assertEqual(self.labels("bandwidth2"), ["1Tbps", "2Tbps"] * 4)
        self.sim(*TINY, "--topology=FC(2,100Gbps,[500ps,1us])")
        self.assertEqual(self.column("latency"), [0.5, 1000])

    def test_arguments_without_keys_may_still_follow_keys(self):
        (self.folder / "f").write_text("1\n0 1 3 100 1000 0\n")
        self.sim(*TINY, "--topology=Clos(leaf=4,8,400Gbps,spines=2,1us)",
                 "--background=flows(class=1,f)")
        self.assertEqual((self.swept(), self.column("npus")), ([], [8]))

    def test_faults_workloads_traffic_and_variables(self):
        self.sim(PAIR, *QUICK, "--size=4MiB", "--fault=slow(dim=1,factor=0.1,0.5)")
        slow, fast = self.column("completion_ns")
        self.assertEqual(self.column("factor"), [0.1, 0.5])
        self.assert_near(slow / fast, 5, 0.02)
        self.sim(PAIR, *QUICK, "--workload=" + MODEL.format("1,2"))
        self.assertEqual(self.column("workload"), [MODEL.format(1), MODEL.format(2)])
        self.assertEqual(self.column("tp"), [1, 2])
        self.sim(PAIR, *TINY, "--background=incast(to=0,senders=1,size=1KiB..2KiB)")
        self.assertEqual(self.column("background.size"), [1024, 2048])
        self.assertEqual(self.column("size"), ["64KiB"] * 2)
        self.sim(PAIR, *QUICK, "--workload=serve(layers=1,hidden=128,rate=9,count=2,output=2,"
                 "prompt=uniform(1,[8,16]))")
        self.assertEqual(self.column("prompt"), [8, 16])
        self.sim("--topology=DGX-A100", "--plots=0", "--scheduler=nccl", "--size=64KiB",
                 "--nccl=ALGO=Ring+MAX_NCHANNELS=[1,2]")
        self.assertEqual(self.column("max_nchannels"), [1, 2])
        self.assertEqual(self.column("nccl")[1], "ALGO=Ring+MAX_NCHANNELS=2")

    def test_means_and_speed_ups_keep_to_their_groups(self):
        flags = [f"--topology={CLOS.format('1,4')},Switch(8,400Gbps,1us)", "--size=64KiB",
                 "--jitter=2us", "--RngRun=1..2", "--plots=0"]
        self.sim(*flags)
        runs = self.runs()
        self.assertEqual(self.labels("topology"), ["Clos"] * 8 + ["Switch"] * 4)
        self.assertEqual(self.column("oversub"), [1] * 4 + [4] * 4 + [None] * 4)
        means = [row for row in self.rows("means.csv") if row["metric"] == "completion_ns"]
        self.assertEqual([row["labels_topology"] for row in means], ["Clos"] * 4 + ["Switch"] * 2)
        for row, one, other in zip(means, runs[::2], runs[1::2], strict=True):
            self.assert_near(float(row["mean"]),
                             (one["completion_ns"] + other["completion_ns"]) / 2, 1e-12)
        for i in 2, 3, 6, 7, 10, 11:
            self.assert_near(runs[i]["speedup"],
                             runs[i - 2]["completion_ns"] / runs[i]["completion_ns"], 1e-12)
        for part in "12":
            self.sim(*flags, f"--shard={part}/2", "--out=part" + part)
        self.sim(*flags, "--merge=part1,part2", "--out=merged")
        self.assertEqual(self.runs("merged"), runs)

    def test_a_curve_goes_along_an_argument(self):
        self.sim("--topology=" + CLOS.format("1,2,4"), "--size=64KiB", "--scheduler=themis",
                 "--plot-curves=completion_ns:oversub")
        lines = (self.results / "completion_ns-vs-oversub.dat").read_text().splitlines()
        rows = [line.split() for line in lines if line[:1].isdigit()]
        for row, run in zip(rows, self.runs(), strict=True):
            self.assertEqual(float(row[0]), run["oversub"])
            self.assert_near(float(row[1]), run["completion_ns"] / 1e3, 1e-5)


class LabelTest(SweepSyntaxTest):
    def test_a_value_is_labelled_by_what_differs(self):
        two = "Switch(2,800Gbps,100ns)_{}"
        for flag, labels in [
            ("topology", {"FC(2,100Gbps,1us)": "100Gbps", "FC(2,200Gbps,1us)": "200Gbps"}),
            ("topology", {"FC(2,100Gbps,1us)": "FC(2)", "FC(3,100Gbps,1us)": "FC(3)"}),
            ("topology", {two.format("Ring(4,1Tbps,1us)"): "Ring(1us)",
                          two.format("Ring(4,1Tbps,2us)"): "Ring(2us)",
                          two.format("FC(4,1Tbps,1us)"): "FC"}),
            ("fault", {"none": "none", "slow(dim=1,factor=0.5,at=0us)": "slow(factor=0.5)",
                       "slow(dim=1,factor=0.25,at=0us)": "slow(factor=0.25)"}),
            ("memory-bandwidth", {"1TB/s": "1TB/s", "2TB/s": "2TB/s"}),
        ]:
            with self.subTest(labels):
                self.sim(*TINY, *[PAIR][flag == "topology":], f"--{flag}=" + ",".join(labels))
                self.assertEqual(self.labels(flag), list(labels.values()))

    def test_files_go_by_the_part_of_their_paths_that_differs(self):
        for paths, labels in [(["in/day/a.txt", "in/day/b.txt"], ["a.txt", "b.txt"]),
                              (["in/day/a.txt", "in/night/a.txt"], ["day", "night"])]:
            for path in map(self.folder.joinpath, paths):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("1\n0 1 3 100 1000 0\n")
            self.sim(PAIR, *QUICK, "--workload=" + ",".join(paths))
            self.assertEqual(self.labels("workload"), labels)

    def test_names_come_from_flags_or_a_file_and_survive(self):
        flags = ["--topology=full 1:1:=FC(2,100Gbps,1us),thin (é):=FC(2,[10Gbps,20Gbps],1us)",
                 "--size=1KiB..2KiB", "--scheduler=old:=baseline,new:=themis", "--plots=0"]
        table = self.sim(*flags).stdout
        self.assertRegex(table, r"thin \(é\) +20Gbps +2KiB +new ")
        self.assertIn("topology thin (é): FC(2,*,1us)\n", table)
        self.assertEqual(self.labels("topology"), ["full 1:1"] * 4 + ["thin (é)"] * 8)
        self.assertEqual(self.column("speedup")[::2], [1] * 6)
        self.assertEqual(self.sim("--open=results", "--plots=0").stdout, table)
        (self.folder / "s.yaml").write_text(
            "topology:\n  full 1:1: FC(2,100Gbps,1us)\n  thin (é): FC(2,[10Gbps,20Gbps],1us)\n"
            "size: 1KiB..2KiB\nscheduler: {old: baseline, new: themis}\n", encoding="utf-8")
        self.sim("--scenario=s.yaml", "--plots=0", "--out=file")
        self.assertEqual(self.runs("file"), self.runs())
        again = json.loads((self.folder / "file/manifest.json").read_text())["flags"]
        self.sim(*(f"--{key}={text}" for key, text in again.items() if key != "scenario"),
                 "--out=again")
        self.assertEqual(self.runs("again"), self.runs())

    def test_a_bad_file_is_refused_with_its_line(self):
        for text, cause in [("\nRngRun: 9..1", "s.yaml:2: RngRun: the range '9..1' must rise"),
                            ("topology: {a: FC(2,1Gbps,0)}", "in quotes"),
                            ("size: {'a, b': 1}", "names without commas")]:
            (self.folder / "s.yaml").write_text(text)
            self.assertIn(cause, self.sim("--scenario=s.yaml", status=2).stderr)


class LatexTest(SweepSyntaxTest):
    NAMES = {"[a]_b": "{[}a]\\_b", "*50% & #1": "{*}50\\% \\& \\#1",
             "\\input{x}$": "\\textbackslash{}input\\{x\\}\\$",
             "~^<|>": "\\textasciitilde{}\\textasciicircum{}\\textless{}\\textbar{}\\textgreater{}",
             "a--b": "a-\\kern0pt-b"}

    def write_tables(self):
        sizes = ",".join(f"{name}:={1024 << i}" for i, name in enumerate(self.NAMES))
        return self.sim(PAIR, *QUICK, f"--size={sizes}", "--RngRun=1..2", "--jitter=1us").stdout

    def test_a_table_has_the_printed_numbers_and_the_users_text(self):
        printed = self.write_tables().splitlines()
        lines = (self.results / "summary.tex").read_text().splitlines()
        rows = [line[:-3].split(" & ") for line in lines if line.endswith(" \\\\")]
        self.assertEqual([row[0] for row in rows[1::2]], list(self.NAMES.values()))
        self.assertEqual([row[4] for row in rows[1:]],
                         [f"{time / 1e3:.2f}" for time in self.column("completion_ns")])
        self.assertEqual(lines[0], "% " + printed[0])
        self.assertEqual({len(row) for row in rows},
                         {len(re.search(r"tabular}{(\w+)}", "".join(lines))[1])})
        self.assertIn(" $\\pm$ ", (self.results / "means.tex").read_text())

    def test_the_tables_compile(self):
        self.write_tables()
        (self.folder / "paper.tex").write_text(
            "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
            + "".join(f"\\input{{results/{name}}}\n\n" for name in ("summary", "means", "flows"))
            + "\\end{document}\n")
        done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"],
                              cwd=self.folder, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout)


if __name__ == "__main__":
    unittest.main()
