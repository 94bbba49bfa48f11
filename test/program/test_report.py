# SPDX-License-Identifier: GPL-2.0-only
"""report.html, in a real browser."""

import os
import pathlib
import re
import shutil
import unittest

from browser import Browser, Keys
from harness import SMALL, ProgramTest

HERE = pathlib.Path(__file__).resolve().parent
# As text, these sizes would sort in another order.
SWEEP = [SMALL, "--size=2MiB,64KiB,12MiB", "--chunks=4", "--plot-curves=completion_ns:size"]
# Three NPUs send to a fourth, so the deepest queue and the highest load are on the way to it.
INCAST = "3\n0 3 3 100 400000 0\n1 3 3 100 400000 0\n2 3 3 100 400000 0\n"
DIGITS = 5e-3  # Sentences have three.
NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def list_times(text):
    return [float(number) * NANOSECONDS[unit]
            for number, unit in re.findall(r"([\d.]+) (ns|us|ms|s)\b", text)]


class ReportTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.quit)

    def tearDown(self):
        self.assertEqual(self.page.get_log("browser"), [])

    def report(self, *flags, figures=False, **options):
        """Opens the page of a run, and returns its answer. gnuplot would take most of the time."""
        self.sim(*flags, env=None if figures else {**os.environ, "PATH": "none"}, **options)
        self.show()
        return self.page.find("#answer").text

    def show(self, **options):
        self.page.show(self.results / "report.html", **options)

    def column(self, number):
        return self.page.list_shown(f"#main-table td:nth-child({number})")

    def assert_fits_and_needs_nothing(self):
        for width in 360, 1280:
            self.show(width=width)
            self.assertEqual(self.page.execute_script(
                "const page = document.documentElement;"
                "return [innerWidth, page.scrollWidth - page.clientWidth]"), [width, 0])
            self.assertEqual(self.page.list_requests(), [(self.results / "report.html").as_uri()])

    def test_the_answer_comes_first_with_the_best_run_and_its_gain(self):
        answer = self.report(SMALL, "--size=8MiB")
        baseline, themis = self.runs()
        self.assertRegex(answer, f"^The fastest run, with themis, .* {themis['speedup']:.2f} times "
                                 "as fast as the slowest, with baseline, ")
        for time, run in zip(list_times(answer), (themis, baseline), strict=True):
            self.assert_near(time, run["completion_ns"], DIGITS)
        self.assertEqual(self.page.list_shown("h2")[:3],
                         ["What limited each run", "The network", "The runs"])
        self.assertIn("--explain", self.page.find("#limits").text)

    def test_the_explanation_follows_the_answer(self):
        self.report(SMALL, "--size=1MiB", "--explain", "--fault=slow(dim=2,rank=5,factor=0.1)")
        self.assertEqual(self.page.list_shown("h2")[0], "Where the time went")
        self.assertIn("longer than with", self.page.find("#why p").text)
        explanations = [run["explanation"] for run in self.runs()]
        self.assertEqual(self.page.list_shown("#why ol li"),
                         [cause["text"] for one in explanations for cause in one["causes"]])
        widths, full = self.page.execute_script(
            "const measure = one => one.getBoundingClientRect().width;"
            "return [[...document.querySelectorAll('.bar span')].map(measure),"
            "        measure(document.querySelector('.bar'))]")
        longest = max(run["completion_ns"] for run in self.runs())
        times = [time for run in self.runs() for time in run["explanation"]["parts_ns"].values()
                 if time > 1e-4 * run["completion_ns"]]
        for width, time in zip(widths, times, strict=True):
            self.assertAlmostEqual(width, full * time / longest, delta=1)
        self.assert_fits_and_needs_nothing()

    def test_runs_that_do_other_work_have_no_best(self):
        answer = self.report(*SWEEP, figures=True)
        times = [run["completion_ns"] for run in self.runs()]
        self.assertNotIn("fastest", answer)
        for time, expected in zip(list_times(answer), (min(times), max(times)), strict=True):
            self.assert_near(time, expected, DIGITS)
        self.assertIn(f"baseline is {max(run['speedup'] for run in self.runs()):.2f}", answer)
        self.assert_fits_and_needs_nothing()

    def test_seeds_are_averaged_and_not_ranked(self):
        answer = self.report(SMALL, "--size=64KiB", "--jitter=20us", "--RngRun=1,2,3",
                             "--scheduler=themis")
        mean = sum(run["completion_ns"] for run in self.runs()) / 3
        self.assert_near(list_times(answer)[0], mean, DIGITS)
        self.assertIn("±", answer)

    def test_a_failure_is_the_answer(self):
        answer = self.report("--topology=Switch(4,100Gbps,1us)", "--size=1MiB",
                             "--scheduler=themis", "--fault=dead(rank=3,at=5us)", status=3)
        self.assertIn(self.runs()[0]["error"].splitlines()[0].rstrip(".:"), answer)
        self.page.find(".failed summary").click()
        self.assert_fits_and_needs_nothing()

    def test_the_table_sorts_by_keyboard_and_by_value(self):
        self.report(*SWEEP)
        given = self.column(1)
        self.page.find("#runs th button").send_keys(Keys.ENTER)
        self.assertEqual(self.column(1)[::2], ["64KiB", "2MiB", "12MiB"])
        self.page.press(Keys.SPACE)
        self.assertEqual(self.column(1)[::2], ["12MiB", "2MiB", "64KiB"])
        self.assertEqual(self.page.find("#runs th").get_attribute("aria-sort"), "descending")
        self.page.press(Keys.ENTER)
        self.assertEqual(self.column(1), given)

        time = self.page.list_shown("#main-table th").index("time us")
        self.page.press(*[Keys.TAB] * time, Keys.ENTER)
        times = self.column(time + 1)
        self.assertEqual(times, sorted(times, key=float))
        self.assertNotEqual(times, sorted(times))

    def test_the_table_filters(self):
        self.report(*SWEEP)
        self.show(width=360)
        box = self.page.find("#runs input")
        for text, sizes in (("THEMIS", ["2MiB", "64KiB", "12MiB"]), ("2mib", ["2MiB"] * 2),
                            ("base size > 1MB", ["2MiB", "12MiB"]), ("size=65536", ["64KiB"] * 2),
                            ("([\\", []), (" ", ["2MiB"] * 2 + ["64KiB"] * 2 + ["12MiB"] * 2)):
            box.send_keys(Keys.CONTROL + "a")
            box.send_keys(text)
            self.assertEqual(self.column(1), sizes, text)
            self.assertEqual(self.page.find("#runs output").text, f"{len(sizes)} of 6 rows")

    def get_lightness(self, way):
        """Of the half of a line that has this direction, from 0 to 765."""
        colour = self.page.execute_script(
            "const title = [...document.querySelectorAll('.links title')].find(title =>"
            "  title.parentNode.checkVisibility() && title.textContent.includes(arguments[0]));"
            "const half = title.textContent.startsWith(arguments[0]) ? 0 : 1;"
            "return getComputedStyle(title.parentNode.querySelectorAll('[class^=l]')[half]).stroke",
            way + ":")
        return sum(map(int, re.findall(r"\d+", colour)))

    def test_links_are_coloured_by_load_or_queue_and_tell_their_numbers(self):
        (self.folder / "flows").write_text(INCAST)
        self.report("--topology=Switch(4,100Gbps,1us)", "--workload=flows", "--scheduler=themis")
        worst, sender = "switch0 to npu3", "npu0 to switch0"
        self.assertLess(self.get_lightness(worst), self.get_lightness(sender))
        self.assertLess(self.get_lightness(sender), self.get_lightness("switch0 to npu0"))
        self.page.find("#by-load").send_keys(Keys.ARROW_RIGHT)
        self.assertLess(self.get_lightness(worst), self.get_lightness(sender))
        self.assertEqual(self.get_lightness(sender), self.get_lightness("npu3 to switch0"))
        self.assertEqual(self.page.list_shown(".worst-ways h3"), ["The deepest queues"])

        readout = self.page.find("#readout")
        self.page.press(Keys.TAB)
        queue = self.runs()[0]["max_queue_bytes"] / 1024
        self.assertRegex(readout.text, f"{worst}: load 9.*, queue {queue:.0f}KiB")
        self.page.press(Keys.ARROW_RIGHT)
        self.assertNotIn(worst, readout.text)
        self.page.point_at(self.page.find(".worst.for-queue"))
        self.assertIn(worst, readout.text)
        self.show(width=360)
        self.page.tap(self.page.find(".worst.for-load"))
        self.assertIn(worst, self.page.find("#readout").text)

    def test_each_run_has_its_own_map(self):
        self.report("--topology=Ring(4,100Gbps,1us),Switch(6,100Gbps,1us)", "--size=48KiB",
                    "--scheduler=themis")
        for key, caption in (Keys.HOME, "4 NPUs"), (Keys.END, "6 NPUs, 1 switch"):
            self.page.find("#network select").send_keys(key)
            self.assertEqual(self.page.list_shown("#maps figcaption"), [caption])

    def test_large_networks_fit(self):
        self.report("--topology=Dragonfly(264,100Gbps,1us,leaf=1,routers=8,globals=4),"
                    "Switch(48,100Gbps,1us),DGX-H100(servers=4)", "--collective=barrier",
                    "--scheduler=baseline")
        for width in 360, 1280:
            self.show(width=width)
            for key in Keys.HOME, Keys.ARROW_DOWN, Keys.ARROW_DOWN:
                self.page.find("#network select").send_keys(key)
                self.assertLessEqual(
                    self.page.execute_script("return document.documentElement.scrollWidth"), width)

    def test_a_narrow_screen_starts_at_the_worst_link(self):
        (self.folder / "flows").write_text(INCAST.replace(" 3 3 ", " 45 3 "))
        self.report("--topology=Switch(48,100Gbps,1us)", "--workload=flows", "--scheduler=themis")
        self.show(width=360)
        self.assertLess(self.page.find(".worst.for-load").rect["x"], 340)

    def test_a_long_sweep_keeps_the_page_small(self):
        self.report("--topology=FC(20,100Gbps,1us)", "--collective=barrier", "--scheduler=baseline",
                    "--jitter=1us", "--RngRun=1..66")
        # The page is full once it has 12,000 lines, and each run has 190.
        self.assertEqual(len(self.page.find("#network select").find_elements("tag name", "option")),
                         64)
        self.assertIn("lacks the maps of 2 runs", self.page.find("#network").text)
        self.assertLess((self.results / "report.html").stat().st_size, 4e6)

    def test_it_is_whole_without_scripts(self):
        self.report(*SWEEP)
        self.show(scripts=False)
        self.assertEqual(len(self.column(1)), 6)
        self.assertEqual(self.page.list_shown("button, select, [type=search]"), [])
        self.assertEqual(len(self.page.list_shown("#maps summary")), 6)
        self.page.find("[for=by-queue]").click()
        self.assertEqual(self.page.list_shown(".worst-ways h3"), ["The deepest queues"])

    def test_a_users_text_stays_text(self):
        name = "<img src=x onerror=alert`1`>&amp;\"'<script>" + "w" * 80
        for file in name, "b":
            (self.folder / file).write_text("3 1 2\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n")
        self.report(f"--topology={name},b", "--size=4KiB", "--scheduler=themis")
        self.assertIn(name, self.page.find("#repeat pre").text.replace("'\\''", "'"))
        self.assertEqual(self.page.execute_script(
            "return document.querySelectorAll('script, [onerror]').length"), 1)
        self.assert_fits_and_needs_nothing()

    def test_a_folder_without_maps_opens(self):
        shutil.copytree(HERE.parent / "compatibility/1.0/results", self.results)
        self.assertTrue(list_times(self.report("--open=results")))
        self.assertIn("There is no map", self.page.find("#network").text)

    def test_a_map_needs_no_topology_file_and_is_not_drawn_once_changed(self):
        (self.folder / "net").write_text("3 1 2\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n")
        self.sim("--topology=net", "--size=4KiB", "--plots=0")
        (self.folder / "net").unlink()
        path = self.results / self.runs()[0]["folder"] / "link-map.json"
        path.write_text(path.read_text().replace('"load":0.', '"load":0.9'))
        self.report("--open=results")
        self.assertEqual(len(self.page.list_shown(".links > g")), 2)
        self.assertIn("no map of 1 of the runs", self.page.find("#network").text)

    def test_jobs_and_requests_have_their_own_answers(self):
        answer = self.report("--topology=Switch(8,400Gbps,1us)", "--scheduler=themis",
                             f"--job-file={HERE / 'jobs.yaml'}")
        jobs = [job["completion_ns"] for job in self.runs()[0]["jobs"]]
        self.assert_near(list_times(answer)[0], sum(jobs) / len(jobs), DIGITS)
        answer = self.report(
            "--topology=Switch(2,400Gbps,1us)", "--scheduler=themis",
            "--workload=serve(layers=2,hidden=512,heads=8,rate=500,count=4,prompt=9,output=3)")
        self.assert_near(list_times(answer)[0], self.runs()[0]["ttft_ns"]["p99"], DIGITS)


if __name__ == "__main__":
    unittest.main()
