# SPDX-License-Identifier: GPL-2.0-only
"""Figures fit a paper's column, and can be read in print. Poppler's tools measure the PDF files."""

import itertools
import math
import pathlib
import re
import subprocess
import unittest

from figures import TRACE_FIGURES, FigureTest

# In inches, from acmart's sigconf, IEEEtran, and usenix-2020-09.sty.
COLUMNS = {"acm": 241.14749 / 72.27, "ieee": 21 * 12 / 72.27, "usenix": (7 - 0.33) / 2}
# Of linear RGB, by Machado, Oliveira and Fernandes (2009), at full severity.
VISIONS = {
    "normal": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "protanopia": ((0.152286, 1.052583, -0.204868), (0.114503, 0.786281, 0.099216),
                   (-0.003882, -0.048116, 1.051998)),
    "deuteranopia": ((0.367322, 0.860646, -0.227968), (0.280085, 0.672501, 0.047413),
                     (-0.011820, 0.042940, 0.968881)),
}
RGB_TO_XYZ = ((0.4124, 0.3576, 0.1805), (0.2126, 0.7152, 0.0722), (0.0193, 0.1192, 0.9505))
LONG = "A controller whose name is Much too long for one line of a key"


def multiply(matrix, vector):
    return [sum(a * b for a, b in zip(row, vector)) for row in matrix]


def to_cielab(colour, vision):
    linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055)**2.4
              for x in (byte / 255 for byte in bytes.fromhex(colour))]
    seen = [min(max(x, 0), 1) for x in multiply(VISIONS[vision], linear)]
    relative = [x / sum(row) for x, row in zip(multiply(RGB_TO_XYZ, seen), RGB_TO_XYZ)]
    x, y, z = (t**(1 / 3) if t > 0.008856 else 7.787 * t + 16 / 116 for t in relative)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


class StylesTest(FigureTest):
    def assert_printable(self, pdf, inches):
        fonts = [line.split() for line in ask("pdffonts", pdf).splitlines()[2:]]
        self.assertEqual({(font[-5], "3" in font[1:-5]) for font in fonts}, {("yes", False)})
        sizes = re.findall(r'<fontspec id="\d+" size="(\d+)"',
                           ask("pdftohtml", "-xml", "-i", "-zoom", "3", "-stdout", pdf))
        self.assertGreaterEqual(min(map(int, sizes)), 3 * 8)

        page = ask("pdftotext", "-bbox", pdf, "-")
        width, height = map(float, re.search(r'<page width="(.*?)" height="(.*?)"', page).groups())
        # A page has whole points. A wider one would shrink in its column, and its text with it.
        self.assertEqual(width, math.floor(72 * inches))
        self.assertLessEqual(height, 72 * 9)
        words = [(*map(float, box), text) for *box, text in re.findall(
            r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', page)]
        self.assertEqual([word for word in words if min(word[:2]) < -0.5
                          or word[2] > width + 0.5 or word[3] > height + 0.5], [])
        # A word's box is higher than its letters, so boxes may touch.
        self.assertEqual([(a, b) for a, b in itertools.combinations(words, 2)
                          if min(a[2], b[2]) - max(a[0], b[0]) > 0.5
                          and min(a[3], b[3]) - max(a[1], b[1]) > 2], [])

    def assert_all_printable(self, inches, expected):
        self.assertLessEqual(expected, self.names(".pdf"))
        for pdf in self.results.glob("*.pdf"):
            with self.subTest(pdf.name):
                self.assert_printable(pdf, inches)

    def test_eight_series_with_long_names(self):
        self.sim("--topology=Switch(2,400Gbps,1us)_Ring(4,200Gbps,1us)", "--size=256KiB",
                 "--chunks=2", "--algorithm=direct",
                 f"--cc=none,{LONG}:=dcqcn,hpcc,{LONG} too:=swift",
                 "--ns3::themis::FabricSwitch::BufferSize=64KiB", "--trace=all", "--explain",
                 "--style=usenix")
        self.assert_all_printable(COLUMNS["usenix"], TRACE_FIGURES | {
            "completion_ns-vs-cc", "explanation", "explanation-causes"})
        self.assertIn(f"{LONG} too, themis", " ".join(self.texts("port-queue")))

    def test_a_workload_is_drawn_again_for_another_template(self):
        self.sim("--topology=Switch(4,400Gbps,1us)", "--workload=dlrm", "--fidelity=train",
                 "--trace=activity", "--iterations=1", "--plots=0")
        for style in "ieee", "acm":
            self.sim("--open=results", f"--style={style}")
            self.assert_all_printable(COLUMNS[style], {"iteration", "profile", "activity"})

    def test_jobs_and_requests(self):
        self.sim("--topology=Switch(16,400Gbps,1us)", "--placement=pack,spread", "--RngRun=1,2",
                 f"--job-file={pathlib.Path(__file__).with_name('jobs.yaml').resolve()}",
                 "--fidelity=train")
        self.assert_all_printable(COLUMNS["acm"], {"jobs", "job-completion", "job-wait"})
        self.sim("--topology=Switch(2,400Gbps,1us)", "--fidelity=train",
                 "--workload=serve(layers=1,hidden=128,replicas=1,count=30,rate=10,1000)")
        self.assert_all_printable(COLUMNS["acm"], {"ttft", "tpot", "ttft-by-arrival"})

    def test_a_topology_spans_both_columns(self):
        self.sim("--topology=DGX-H100(servers=256)", "--draw")
        self.assert_all_printable(7, {"topology"})

    def test_series_differ_in_grey_and_for_the_colour_blind(self):
        self.undrawn("--topology=FC(2,100Gbps,1us)", "--size=4KiB", "--chunks=1..4")
        script = (self.results / "utilization.plt").read_text()
        styles = re.findall(r'set linetype \d lc rgb "#(\w+)" lw \S+ dt (\S+) pt (\d+)', script)
        colours, dashes, markers = zip(*styles)
        self.assertEqual((len(set(dashes)), len(set(markers))), (8, 8))
        for pair in itertools.combinations(colours, 2):
            # A distance of about 2 can just be seen.
            for vision in VISIONS:
                self.assertGreater(math.dist(*(to_cielab(c, vision) for c in pair)), 20, pair)
            self.assertGreater(abs(to_cielab(pair[0], "normal")[0]
                                   - to_cielab(pair[1], "normal")[0]), 8, pair)
        hatching = [re.findall(rf"index {i} .* pattern (\(.*\))", script) for i in range(8)]
        self.assertTrue(all(a != b for a, b in zip(hatching, hatching[1:])), hatching)


if __name__ == "__main__":
    unittest.main()
