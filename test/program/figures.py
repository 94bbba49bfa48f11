# SPDX-License-Identifier: GPL-2.0-only
"""Reads the files of figures."""

import html
import os
import re

from harness import ProgramTest

# Four NPUs each send 1 MiB to NPU 0, through one port of 100 Gb/s.
INCAST = ["--topology=Switch(5,100Gbps,1us)", "--collective=gather", "--algorithm=direct",
          "--chunks=1", "--size=5MiB", "--scheduler=baseline"]
TRACE_FIGURES = {"timeline", "heatmap", "rates", "senders", "gantt", "queues", "port-queue",
                 "sequence", "flow-cdf", "slowdown"}


class FigureTest(ProgramTest):
    def undrawn(self, *flags, **options):
        """Runs without gnuplot, which is quicker and still gives the scripts and data."""
        return self.sim(*flags, env={**os.environ, "PATH": ""}, **options)

    def names(self, suffix, out="results"):
        return {path.stem for path in (self.folder / out).glob("*" + suffix)}

    def titled_blocks(self, name, out="results"):
        """Returns a figure's data as pairs of a title and rows of numbers."""
        blocks = (self.folder / out / f"{name}.dat").read_text().strip().split("\n\n\n")
        return [(lines[0][3:-1], [[float(x) for x in line.split("\t")] for line in lines[2:]])
                for lines in map(str.splitlines, blocks)]

    def series(self, name, out="results"):
        return dict(self.titled_blocks(name, out))

    def blocks(self, name):
        return [rows for _, rows in self.titled_blocks(name)]

    def texts(self, name, out="results"):
        svg = (self.folder / out / f"{name}.svg").read_text()
        return [html.unescape(text) for text in re.findall(r"<text>(.*?)</text>", svg)]

    def caption(self, name, out="results"):
        script = (self.folder / out / f"{name}.plt").read_text()
        return re.search("^caption = (.*)", script, re.M)[1]
