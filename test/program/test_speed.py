# SPDX-License-Identifier: GPL-2.0-only
"""The flags that save time must not change what a run reports."""

import random
import unittest

from harness import SMALL, ProgramTest, outcome


class SpeedTest(ProgramTest):
    def test_skipping_steady_iterations_is_exact(self):
        dice = random.Random(5)
        skipped = 0
        for _ in range(12):
            topology = "_".join(
                f"{dice.choice(['Ring', 'FC', 'Switch'])}({dice.randint(2, 4)},"
                f"{dice.randint(1, 16) * 50}Gbps,{dice.choice([20, 700, 3000])}ns)"
                for _ in range(dice.randint(1, 2))
            )
            self.sim(
                f"--topology={topology}", f"--size={dice.randint(1, 2_000_000)}", "--plots=0",
                f"--chunks={dice.randint(1, 8)}", f"--jitter={dice.choice(['0', '5us'])}",
                f"--fidelity={dice.choice(['packet', 'train'])}", "--scheduler=themis",
                "--iterations=25", "--steady=run,skip",
            )
            whole, short = self.runs()
            skipped += short["skipped_iterations"]
            self.assertEqual(outcome(short), outcome(whole))
        self.assertGreater(skipped, 100)

    def test_nothing_is_skipped_where_chance_has_a_part(self):
        for flag in ("--loss=1e-3", "--ns3::themis::FabricSwitch::Pfc=off"):
            said = self.sim(SMALL, "--steady=skip", "--size=1MiB", "--iterations=8", "--plots=0",
                            flag).stderr
            self.assertIn("simulates every iteration", said)
            self.assertEqual({run["skipped_iterations"] for run in self.runs()}, {0})

    def test_no_link_seems_to_exceed_its_rate(self):
        self.sim("--topology=Clos(8,100Gbps,700ns,leaf=4,spines=2,oversub=2)", "--plots=0",
                 "--algorithm=direct", "--size=2MiB", "--chunks=2", "--scheduler=baseline",
                 "--trace=links", "--trace-interval=1us", "--fidelity=train")
        rows = self.rows(self.runs()[0]["folder"] + "/links.csv")
        self.assertLessEqual(max(int(row["wire_bytes"]) for row in rows), 12500 + 2 * 4178)

    def test_link_traces_of_trains_match_those_of_packets(self):
        flags = [SMALL, "--size=32MiB", "--chunks=4", "--scheduler=themis", "--plots=0"]
        self.sim(*flags, "--fidelity=train", "--out=plain")
        self.sim(*flags, "--fidelity=packet,train", "--trace=links", "--trace-interval=20us")
        packet, train = self.runs()
        self.assertEqual(outcome(train), outcome(self.runs("plain")[0]))
        rows = [self.rows(run["folder"] + "/dimensions.csv") for run in (packet, train)]
        for first, second in zip(rows[0][:-2], rows[1][:-2]):
            self.assertAlmostEqual(
                float(first["busy_fraction"]), float(second["busy_fraction"]), delta=0.1
            )
        for table in rows:
            self.assertEqual(sum(int(row["payload_bytes"]) for row in table), 2 * 15 * (32 << 20))

    def test_a_capture_holds_every_packet_of_trains(self):
        self.sim(SMALL, "--size=8MiB", "--chunks=2", "--scheduler=themis", "--plots=0",
                 "--fidelity=packet,train", "--trace=packets")
        counts = [
            sum(row["type"] == "data" for row in self.rows(run["folder"] + "/packets.csv"))
            for run in self.runs()
        ]
        self.assertGreater(counts[0], 0)
        self.assertEqual(counts[0], counts[1])

    def test_mpirun_is_refused_without_mpi(self):
        done = self.sim(SMALL, status=2, env={"OMPI_COMM_WORLD_SIZE": "2"})
        self.assertIn("built without MPI", done.stderr)


if __name__ == "__main__":
    unittest.main()
