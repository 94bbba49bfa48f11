# SPDX-License-Identifier: GPL-2.0-only
"""Plans as MSCCL files: they keep to the runtimes' limits, verify, and take the plan's time."""

import collections
import shutil
import unittest
from xml.etree import ElementTree

from harness import SMALL, ProgramTest

SWITCHES = "--topology=Switch(2,800Gbps,700ns)_Switch(4,800Gbps,1700ns)"
ODD = "--topology=Switch(3,800Gbps,700ns)_Ring(3,400Gbps,1us)"
THREE = "--topology=Ring(2,2000Gbps,20ns)_FC(3,1400Gbps,700ns)_Switch(2,400Gbps,1700ns)"
FAR = "--topology=Switch(4,800Gbps,700ns)_Switch(2,400Gbps,10km)"
ROOT_ATTRIBUTES = {"name", "proto", "nchannels", "nchunksperloop", "ngpus", "coll", "inplace",
                   "outofplace", "minBytes", "maxBytes"}


class Export(ProgramTest):
    def go(self, *flags, status=0):
        shutil.rmtree(self.results, ignore_errors=True)
        done = self.sim(*flags, "--plots=0", "--processes=1", "--fidelity=train", status=status)
        self.said = done.stdout + done.stderr
        return self.runs()[-1] if status == 0 else self.said

    def check_limits(self, blocks=108):
        """Those in the parser and the tables of the MSCCL runtime, and the SMs of an A100."""
        algo = ElementTree.parse(self.folder / "plan.xml").getroot()
        self.assertEqual(set(algo.attrib), ROOT_ATTRIBUTES)
        self.assertLessEqual(int(algo.get("nchannels")), 32)
        for gpu in algo:
            self.assertLess(len(algo) + len(list(gpu.iter())), 4096)
            self.assertLessEqual(len(gpu), blocks)
            self.assertEqual([int(block.get("id")) for block in gpu], list(range(len(gpu))))
            channels = collections.Counter(int(block.get("chan")) for block in gpu)
            self.assertLessEqual(max(channels.values()), 32)
            self.assertLess(max(channels), int(algo.get("nchannels")))
            for block in gpu:
                self.assertLessEqual(len(block), 256)
                waits = False
                for step in block:
                    depid, nop = int(step.get("depid")), step.get("type") == "nop"
                    self.assertTrue(int(step.get("cnt")) < 72 and depid < 128)
                    self.assertLess(max(int(step.get("srcoff")), int(step.get("dstoff"))), 1 << 15)
                    # A nop must wait, and so must the step after it.
                    self.assertTrue(depid >= 0 or not (nop or waits))
                    waits = nop
                    if depid >= 0:
                        awaited = gpu[depid][int(step.get("deps"))]
                        self.assertTrue(awaited.get("hasdep") == "1" and awaited.get("cnt") != "0")

    def round_trip(self, shared, *own):
        """Returns what the export has said."""
        with self.subTest(flags=[*shared, *own]):
            planned = self.go(*shared, *own, "--export=plan.xml")
            said = self.said
            self.check_limits()
            back = self.go(*shared, "--algorithm=plan.xml", "--verify")
            self.assertEqual((back["verified"], back["collective"]), (True, planned["collective"]))
            self.assert_near(back["completion_ns"], planned["completion_ns"], 0.05)
            self.assert_near(sum(back["payload_bytes_per_dimension"]),
                             sum(planned["payload_bytes_per_dimension"]), 0.01)
            return said

    def test_schedulers_and_sizes(self):
        self.round_trip([SMALL, "--size=1MiB"])
        self.assertNotIn("baseline", (self.folder / "plan.xml").read_text())
        self.round_trip([SWITCHES, "--size=100MiB"], "--scheduler=themis")
        self.round_trip([SWITCHES, "--size=64KiB"], "--scheduler=themis")
        self.round_trip([SWITCHES, "--size=256MiB"], "--scheduler=baseline", "--chunks=2")
        self.round_trip([SMALL, "--size=16MiB"], "--scheduler=optimal", "--chunks=4")
        self.round_trip([THREE, "--size=12MiB"], "--scheduler=optimal", "--chunks=8")
        self.round_trip([ODD, "--size=1000003"], "--scheduler=themis", "--chunks=5", "--window=1")
        self.round_trip([ODD, "--size=18KiB"], "--scheduler=baseline", "--chunks=1")

    def test_collectives(self):
        for name in ("reduce-scatter", "all-gather", "all-to-all", "broadcast", "reduce"):
            said = self.round_trip([THREE, "--size=6MiB", "--root=5"], "--scheduler=themis",
                                   "--chunks=8", f"--collective={name}")
            self.assertEqual("only calls whose root is 5" in said, name in ("broadcast", "reduce"))
        # A runtime would pipeline chunks of this size, were they not made of smaller ones.
        self.round_trip([SWITCHES, "--size=32MiB"], "--chunks=2", "--collective=broadcast")

    def test_algorithms(self):
        for name in ("ring", "direct", "double-tree", "flat-ring", "chain_halving-doubling"):
            self.round_trip([SWITCHES, "--size=8MiB"], "--scheduler=themis", "--chunks=16",
                            f"--algorithm={name}")

    def test_a_plan_that_is_too_large(self):
        flags = ("--topology=Ring(8,400Gbps,1us)", "--size=16MiB", "--scheduler=themis",
                 "--export=plan.xml")
        said = self.go(*flags, "--chunks=128", status=2)
        self.assertFalse((self.folder / "plan.xml").exists())
        self.go(*flags, said[said.index("it fits with ") + 13:].split()[0])
        self.check_limits()

    def test_blocks_are_no_more_than_an_a100_runs_at_once(self):
        # With a connection for every two messages in flight, this would take 112.
        self.assertNotIn("SMs", self.round_trip(
            ["--topology=FC(8,800Gbps,1700ns)", "--size=1MiB"], "--scheduler=optimal",
            "--collective=reduce-scatter", "--chunks=16"))

    def test_a_machines_stripes_keep_to_those_blocks(self):
        shared = ("--topology=DGX-H100(servers=2)", "--size=64MiB")
        planned = self.go(*shared, "--collective=all-gather", "--scheduler=themis", "--chunks=1",
                          "--export=plan.xml")
        self.check_limits()
        # A single block for each peer would take eight times as long.
        self.assertLess(self.go(*shared, "--algorithm=plan.xml", "--verify")["completion_ns"],
                        2.5 * planned["completion_ns"])

    def test_more_blocks_only_where_the_peers_need_them(self):
        # Each of 55 peers takes two.
        self.go("--topology=Switch(56,400Gbps,1us)", "--size=56KiB", "--algorithm=direct",
                "--scheduler=baseline", "--chunks=1", "--export=plan.xml")
        self.check_limits(110)
        self.assertIn("needs a GPU with at least 110 SMs, or it may hang", self.said)
        self.assertIn("RCCL takes 64 of 64, so it cannot load the file", self.said)

    def test_fewer_chunks_are_advised_for_too_many_steps(self):
        self.go("--topology=Ring(8,400Gbps,1us)", "--size=16MiB", "--scheduler=themis",
                "--chunks=64", "--export=plan.xml")
        self.assertIn("name fewer --chunks", self.said)

    def test_chunks_that_are_left_open_are_made_to_fit(self):
        # A long link needs more messages in flight than 32 channels hold.
        self.assertIn("--export takes --chunks=",
                      self.round_trip([FAR, "--size=16MiB"], "--scheduler=themis"))

    def test_what_no_file_can_hold(self):
        for flag, message in (("--size=1MiB,2MiB", "--size takes one value"),
                              ("--scheduler=adaptive", "no fixed plan"),
                              ("--algorithm=in-network", "no switch that adds"),
                              ("--collective=barrier", "one --collective"),
                              ("--collective=gather", "wrong data"),
                              ("--collective=scatter", "wrong data"),
                              ("--workload=gnmt", "one --collective")):
            self.assertIn(message, self.go(SWITCHES, flag, "--export=plan.xml", status=2))
            self.assertFalse((self.folder / "plan.xml").exists())


if __name__ == "__main__":
    unittest.main()
