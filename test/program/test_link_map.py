# SPDX-License-Identifier: GPL-2.0-only
"""link-map.json: what each link has carried, and that the worst are among those drawn."""

import collections
import json
import unittest

from harness import CONGESTED, SMALL, ProgramTest

CLOS = "--topology=Switch(4,800Gbps,700ns)_Clos(4,400Gbps,1us,leaf=2,spines=2)"
STEP = "--workload=transformer(layers=2,hidden=256,seq=256,tp=4,micro=4)"
SERVE = ("--workload=serve(layers=3,hidden=512,heads=8,rate=5000,count=4,prompt=100,output=9,"
         "tp=4,replicas=2)")


def list_pictures(link_map):
    return [picture for part in link_map["parts"] for picture in part["pictures"]]


def list_drawn(link_map):
    return {(way["from"], way["to"]): way for picture in list_pictures(link_map)
            for line in picture["lines"] for ways in line["ways"] for way in ways}


class LinkMapTest(ProgramTest):
    def maps(self, *flags, status=0):
        self.sim("--scheduler=baseline", "--plots=0", "--processes=1", *flags, status=status)
        self.paths = [self.results / run["folder"] / "link-map.json" for run in self.runs()]
        return [json.loads(path.read_text()) for path in self.paths]

    def test_a_flow_loads_its_own_links_for_the_time_that_its_bytes_take(self):
        (self.folder / "flows").write_text("1\n0 1 3 100 4096000 0\n")
        for link_map in self.maps("--topology=Switch(3,100Gbps,1us)", "--workload=flows",
                                  "--fidelity=packet,train"):
            drawn, wire = list_drawn(link_map), 1000 * 4178
            self.assertEqual(link_map["spanNs"], self.runs()[0]["completion_ns"])
            for ends in ("npu0", "switch0"), ("switch0", "npu1"):
                self.assertEqual(drawn[ends]["bytes"], wire)
                self.assert_near(drawn[ends]["load"] * link_map["spanNs"], wire * 8 / 100, 1e-5)
            self.assertTrue(0 < drawn["npu1", "switch0"]["load"] < 0.03)  # ACKs
            self.assertEqual(drawn["npu2", "switch0"]["load"], 0)

    def test_a_small_network_has_every_link_as_the_traces_count_it(self):
        (link_map,) = self.maps(*CONGESTED, "--trace=links,queues", "--background="
                                "incast(to=0,senders=2,size=10KB,class=1)")
        (run,) = self.runs()
        sent, deepest = collections.Counter(), collections.Counter()
        for row in self.rows(run["folder"] + "/links.csv"):
            sent[row["from"], row["to"]] += int(row["wire_bytes"])
        for row in self.rows(run["folder"] + "/queues.csv"):
            ends = row["from"], row["to"]
            deepest[ends] = max(deepest[ends], int(row["max_queue_bytes"]))
        drawn = list_drawn(link_map)
        self.assertEqual(len(drawn), 2 * (16 + 16))
        self.assertEqual({ends: way["bytes"] for ends, way in drawn.items()}, dict(sent))
        self.assertEqual({ends: way["queue"] for ends, way in drawn.items()}, dict(deepest))

    def test_every_link_of_a_small_network_is_drawn_once(self):
        server = "Switch(2,800Gbps,1us)_"
        for topology, links in (
                ("Ring(3,100Gbps,1us)_Mesh(2,100Gbps,1us)_Ring(4,100Gbps,1us)", 24 + 12 + 24),
                ("FC(4,300Gbps,1us)_Switch(1,100Gbps,1us)_Mesh(3,100Gbps,1us)", 3 * 6 + 4 * 2),
                (server + "Switch(4,100Gbps,1us,planes=2)", 8 + 2 * 8),
                (server + "Rail(4,100Gbps,1us,leaf=2,spines=2)_Ring(3,1Gbps,1us)",
                 24 + 3 * (8 + 4 * 2) + 24),
                (server + "Clos(4,100Gbps,1us,leaf=2,spines=3,tor=shared)", 8 + 8 + 2 * 3),
                ("Dragonfly(12,100Gbps,1us,leaf=2,routers=2,globals=2)", 12 + 3 + 3 * 2)):
            with self.subTest(topology):
                (link_map,) = self.maps(f"--topology={topology}", "--collective=barrier")
                self.assertEqual(sum(line["links"] for picture in list_pictures(link_map)
                                     for line in picture["lines"]), links)
                self.assertEqual(sum(spread["ways"] for part in link_map["parts"]
                                     for spread in part["spreads"]), 2 * links)

    def test_shortcuts_change_nothing(self):
        for flags, key in (
                ([SMALL, "--size=1MiB"], "simulated_npus"),
                (["--topology=FC(4,300Gbps,1us)_Mesh(3,100Gbps,1us)_Ring(2,100Gbps,1us)",
                  "--size=768KiB", "--chunks=2"], "simulated_npus"),
                ([CLOS, STEP, "--peak-flops=1e12"], "reused_results"),
                ([SMALL, STEP, "--peak-flops=1e12", "--iterations=8"], "skipped_iterations"),
                (["--topology=Switch(8,100Gbps,2us)", SERVE], "reused_results"),
                (["--topology=Switch(3,400Gbps,1us)", "--algorithm=chain", "--size=50KB",
                  "--iterations=30"], "skipped_iterations")):
            for fidelity in "packet", "train":
                with self.subTest(flags=flags, fidelity=fidelity):
                    short, full = self.maps(*flags, "--fold=auto,off", f"--fidelity={fidelity}")
                    self.assertNotEqual(*(run.get(key) for run in self.runs()))
                    self.assertEqual(list_drawn(short), list_drawn(full))
                    self.assertEqual([part["spreads"] for part in short["parts"]],
                                     [part["spreads"] for part in full["parts"]])
                    for worst in "busiest", "deepest":
                        self.assertEqual(*([one["others"] for one in link_map[worst]]
                                           for link_map in (short, full)))

    def test_the_worst_link_is_drawn_wherever_it_is(self):
        # NPU 77 is in the middle of a row, a circle or a grid, or in a copy other than the first.
        star = "".join(f"{npu} 160 100Gbps 1us 0\n" for npu in range(160))
        (self.folder / "star").write_text("161 1 160\n160\n" + star)
        (self.folder / "flows").write_text(
            "3\n" + "".join(f"{npu} 77 3 100 100000 0\n" for npu in (75, 76, 78)))
        for topology in ("Ring(160,100Gbps,1us)", "FC(100,100Gbps,1us)", "star",
                         "Switch(160,100Gbps,1us)", "Mesh(160,100Gbps,1us)",
                         "Switch(8,100Gbps,1us)_Switch(40,100Gbps,1us)",
                         "Ring(14,100Gbps,1us)_Ring(14,100Gbps,1us)_Ring(2,100Gbps,1us)",
                         "Clos(160,100Gbps,1us,leaf=2,spines=20)", "DGX-H100(servers=20)",
                         "FatTree(256,100Gbps,6us,leaf=4,spines=2,pod=4,cores=4)",
                         "Dragonfly(264,100Gbps,1us,leaf=1,routers=8,globals=4)"):
            with self.subTest(topology):
                (link_map,) = self.maps(f"--topology={topology}", "--workload=flows")
                drawn = list_drawn(link_map)
                self.assertEqual(max(way["queue"] for way in drawn.values()),
                                 self.runs()[0]["max_queue_bytes"])
                self.assertIn(link_map["busiest"][0]["way"], drawn.values())
                self.assertTrue(any(way["bytes"] > 100000 for (_, to), way in drawn.items()
                                    if to == "npu77"))
                self.assertLess(self.paths[0].stat().st_size, 100_000)

    def test_a_huge_network_has_a_small_map(self):
        (link_map,) = self.maps("--topology=Switch(32,800Gbps,700ns)_Switch(64,800Gbps,700ns)_"
                                "Switch(64,400Gbps,1700ns)", "--size=8MiB", "--chunks=1")
        self.assertEqual([spread["ways"] for part in link_map["parts"]
                          for spread in part["spreads"]], [2 * 131072] * 3)
        self.assertLess(self.paths[0].stat().st_size, 100_000)

    def test_a_run_that_fails_has_its_map(self):
        (link_map,) = self.maps("--topology=Switch(4,100Gbps,1us)", "--size=1MiB",
                                "--fault=dead(rank=3,at=5us)", status=3)
        self.assertTrue(0 < link_map["busiest"][0]["way"]["load"] <= 1)

    def test_adding_traces_keeps_no_earlier_copy(self):
        self.maps(SMALL, "--size=4KiB")
        self.maps(SMALL, "--size=4KiB", "--trace=flows")
        self.assertEqual(list(self.results.rglob("earlier*")), [])


if __name__ == "__main__":
    unittest.main()
