# SPDX-License-Identifier: GPL-2.0-only
"""A 100 MiB all-reduce on the six 1024-NPU networks of the Themis paper, verified."""

import statistics
import unittest

from harness import ProgramTest, outcome

# The baseline's utilisation in percent, from Figure 11 of Rashidi et al., ISCA 2022.
PAPER = {
    "2D-SW_SW": 62.85,
    "3D-SW_SW_SW_homo": 35.21,
    "3D-SW_SW_SW_hetero": 59.84,
    "3D-FC_Ring_SW": 60.48,
    "4D-Ring_SW_SW_SW": 54.25,
    "4D-Ring_FC_Ring_SW": 60.77,
}
HEADLINE = "3D-SW_SW_SW_homo"


class PaperTest(ProgramTest):
    def utilisation(self, networks, *flags):
        self.sim("--topology=" + ",".join(networks), "--plots=0", "--chunks=64", "--window=8",
                 *flags)
        return {run["topology"]: 100 * run["utilization"] for run in self.runs()}

    def run_all(self, *flags):
        """With trains, which are held to single packets on one of the networks."""
        packets = self.utilisation([HEADLINE], *flags)
        trains = self.utilisation(PAPER, "--fidelity=train", *flags)
        self.assert_near(trains[HEADLINE], packets[HEADLINE], 0.01)
        return trains

    def test_baseline_is_within_three_points(self):
        found = self.run_all("--scheduler=baseline")
        for network, published in PAPER.items():
            self.assertAlmostEqual(found[network], published, delta=3, msg=network)

    def test_folding_changes_nothing_at_full_size(self):
        self.sim(f"--topology={HEADLINE}", "--plots=0", "--scheduler=themis", "--fold=auto,off")
        folded, full = self.runs()
        self.assertEqual((folded["simulated_npus"], full["simulated_npus"]), (1, 1024))
        self.assertEqual(outcome(folded), outcome(full))

    def test_themis_fills_the_dimensions(self):
        found = self.run_all("--scheduler=themis", "--verify")
        self.assertGreaterEqual(statistics.mean(found.values()), 88)
        self.assertGreaterEqual(min(found.values()), 82)
        self.assertEqual([run["verified"] for run in self.runs()], [True] * 6)


if __name__ == "__main__":
    unittest.main()
