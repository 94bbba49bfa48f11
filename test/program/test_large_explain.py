# SPDX-License-Identifier: GPL-2.0-only
"""--explain names a planted cause first, in at least 95 of 100 seeded cases of each kind."""

import random
import sys
import unittest

import planted
from harness import ProgramTest

CASES = 100


class Planted(ProgramTest):
    def simulate(self, plant, seed):
        flags, flows, kind, is_place = plant(random.Random(seed))
        if flows:
            (self.folder / "flows.txt").write_text("\n".join([str(len(flows)), *flows]))
            flags.append("--workload=flows.txt")
        self.sim(*flags, "--explain", "--plots=0", "--processes=1", f"--RngRun={seed}")
        (run,) = self.runs()
        self.assert_near(sum(run["explanation"]["parts_ns"].values()), run["completion_ns"], 1e-6)
        if plant is planted.collision:
            # Hashing may happen to be even. Then no flow takes much longer than it does alone.
            if run["completion_ns"] < 1.5 * int(flows[0].split()[4]) * 8 / 100:
                return None
        first = run["explanation"]["causes"][0]
        return first["kind"] == kind and is_place(first), f"{flags}: {first['text']}"

    def test_each_is_named_first(self):
        for plant in planted.CAUSES:
            outcomes = []
            for seed in range(1, 2 * CASES):
                if len(outcomes) < CASES and (outcome := self.simulate(plant, seed)):
                    outcomes.append(outcome)
            misses = [text for named, text in outcomes if not named]
            print(f"{plant.__name__}: {len(outcomes) - len(misses)} of {len(outcomes)}",
                  *misses[:5], sep="\n  ", file=sys.stderr)
            with self.subTest(plant.__name__):
                self.assertEqual(len(outcomes), CASES)
                self.assertLessEqual(len(misses), CASES // 20)


if __name__ == "__main__":
    unittest.main()
