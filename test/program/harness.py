# SPDX-License-Identifier: GPL-2.0-only
"""Runs themis-sim as a user would, in a folder of the test's own."""

import csv
import json
import os
import pathlib
import subprocess
import tempfile
import unittest

PROGRAM = os.environ["THEMIS_SIM"]
SMALL = "--topology=Ring(4,800Gbps,100ns)_Switch(4,400Gbps,1us)"
# Direct exchange across a ring, with little buffer: there are queues, pauses and forwarding.
CONGESTED = [
    "--topology=Switch(2,400Gbps,1us)_Ring(8,200Gbps,1us)", "--algorithm=direct", "--size=1000003",
    "--chunks=3", "--jitter=5us", "--ns3::themis::FabricSwitch::BufferSize=64KiB",
]


def find_data(test, name):
    """A path among the outside data files. Only if their whole folder is absent is it a skip."""
    beside = pathlib.Path(__file__).resolve().parents[3] / "shared/data"
    folder = pathlib.Path(os.environ.get("THEMIS_TEST_DATA", beside)).resolve()
    if not folder.is_dir():
        test.skipTest(f"there is no {folder}; set THEMIS_TEST_DATA")
    test.assertTrue((folder / name).exists(), name)
    return folder / name


def outcome(run, *ignored):
    """A run's entry of the summary, without the keys that say how it was simulated."""
    ignored += ("fold", "steady", "folder", "shortcuts", "simulated_hops", "simulated_npus",
                "reused_results", "skipped_iterations")
    return {key: value for key, value in run.items() if key not in ignored}


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.results = self.folder / "results"

    def sim(self, *flags, status=0, **options):
        done = subprocess.run(
            [PROGRAM, *flags], cwd=self.folder, capture_output=True, text=True, **options
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def runs(self, out="results"):
        summary = json.loads((self.folder / out / "summary.json").read_text())
        self.assertEqual(summary["format"], 1)
        return summary["runs"]

    def rows(self, path):
        with open(self.results / path, newline="") as file:
            return list(csv.DictReader(file))

    def assert_near(self, actual, expected, fraction):
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * fraction)
