# SPDX-License-Identifier: GPL-2.0-only
"""--draw: the picture says what the network has."""

import unittest
import xml.etree.ElementTree as ElementTree

from harness import SMALL, ProgramTest


class Drawing(ProgramTest):
    def read(self, path):
        texts = ElementTree.parse(self.folder / path).iter("{http://www.w3.org/2000/svg}text")
        return ["".join(text.itertext()).strip() for text in texts]

    def draw(self, topology):
        self.sim(f"--topology={topology}", "--draw=new/picture.svg")
        self.assertEqual([path.name for path in (self.folder / "new").iterdir()], ["picture.svg"])
        return self.read("new/picture.svg")

    def test_each_tier_has_its_count_and_rate(self):
        texts = self.draw("FatTree(128,100Gbps,6us,leaf=4,spines=2,pod=4,cores=4,core-oversub=8)")
        for text in ("32 leaves", "16 spines", "4 cores",
                     "128 links between NPUs and leaves: 100 Gb/s each way, 1 µs",
                     "64 links between leaves and spines: 200 Gb/s each way, 1 µs",
                     "32 links between spines and cores: 50 Gb/s each way, 1 µs"):
            self.assertIn(text, texts)

    def test_large_networks_are_abridged(self):
        for topology, text in (
                ("HPN(servers=1920)", "15360 NPUs"), ("TPU-v5p(16x20x28)", "16 x 20 NPUs"),
                ("Dragonfly(16512,200Gbps,2us,leaf=8,routers=16,globals=8)", "129 groups")):
            texts = self.draw(topology)
            self.assertIn(text, texts)
            self.assertLess(len(texts), 100)

    def test_an_edge_list_and_its_name_stay_text(self):
        name = "`touch x` <b>&@a.txt"
        (self.folder / name).write_text(
            "4 1 3\n3\n0 3 100Gbps 1us 0\n1 3 100Gbps 1us 0\n2 3 25Gbps 2us 0.5\n")
        texts = self.draw(name)
        self.assertIn(f"'{name}': 3 NPUs, 1 switch and 3 links", texts)
        self.assertIn("1 link between NPUs and tier 1: 25 Gb/s each way, 2 µs, error rate 0.5",
                      texts)

    def test_it_simulates_nothing_and_keeps_earlier_results(self):
        self.sim(SMALL, "--size=4KiB", "--plots=0")
        before = self.runs()
        self.sim("--topology=MI300X,Mesh(3,2Gbps,1us)", "--size=1TiB,1GiB", "--draw", timeout=60)
        self.assertEqual(self.runs(), before)
        self.assertIn("MI300X: 8 NPUs, 0 switches and 28 links", self.read("results/topology.svg"))
        self.assertIn("3 NPUs", self.read("results/topology-2.svg"))
        self.assertFalse((self.results / "topology-3.svg").exists())

    def test_bad_requests_are_refused(self):
        self.assertIn(".png, .svg or .pdf", self.sim(SMALL, "--draw=x.gif", status=2).stderr)
        self.assertIn("2 topologies",
                      self.sim("--topology=MI300X,HPN", "--draw=x.png", status=2).stderr)
        self.assertIn("gnuplot", self.sim(SMALL, "--draw", status=2, env={"PATH": "none"}).stderr)


if __name__ == "__main__":
    unittest.main()
