# SPDX-License-Identifier: GPL-2.0-only
"""themis-nccl: its table, its reading of logs, and its calibration."""

import csv
import statistics
import subprocess
import unittest

from harness import PROGRAM, ProgramTest, find_data

NCCL = PROGRAM.replace("themis-sim", "themis-nccl")
NPU = "--ns3::themis::NpuApplication::"


def make_log(micros, ranks=4, middle="float sum", prefix=""):
    """An all-reduce's rows, as nccl-tests prints them."""
    lines = []
    for size in (4 ** power for power in range(3, 16)):
        algbw = size / micros(size) / 1e3
        result = f"{micros(size):.2f} {algbw:.2f} {algbw * 2 * (ranks - 1) / ranks:.2f} 0"
        lines.append(f"{prefix} {size} {size // 4} {middle} {result} {result}\n")
    return "".join(lines)


def hockney(size):
    """20 us, and 1.5 times the size with 2 % of headers at 80 % of 800 Gb/s."""
    return 20 + 1.5 * size * 4178 / 4096 / 80e3


class NcclTest(ProgramTest):
    def nccl(self, *flags, status=0):
        done = subprocess.run([NCCL, *flags], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def machine(self):
        lines = (self.folder / "results-nccl/machine.yaml").read_text().splitlines()
        return dict(line.split("::")[-1].split(": ", 1) for line in lines)

    def errors(self):
        """The mean error from 1 MiB up, by collective."""
        errors = {}
        with open(self.folder / "results-nccl/nccl.csv") as file:
            for row in csv.DictReader(file):
                if int(row["size_bytes"]) >= 1 << 20:
                    error = abs(float(row["simulated_us"]) / float(row["measured_us"]) - 1)
                    errors.setdefault(row["collective"], []).append(error)
        return {name: statistics.mean(values) for name, values in errors.items()}

    def test_table_has_the_columns_of_nccl_tests(self):
        text = self.nccl("-b", "256M", "-e1G", "-f", "4", "-g", "4", "-n", "20").stdout
        rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
        self.assertEqual([int(row[0]) for row in rows], [1 << 28, 1 << 30])
        for row in rows:
            self.assert_near(float(row[7]), 300 * 4096 / 4178, 0.01)
            self.assert_near(float(row[6]), float(row[7]) / 1.5, 0.001)

    def test_calibration_finds_the_parameters_of_a_formula(self):
        (self.folder / "log").write_text(make_log(hockney))
        self.nccl("--calibrate=log", "--topology=Switch(4,800Gbps,0)")
        self.assert_near(float(self.machine()["efficiency"]), 0.8, 0.01)
        self.assert_near(int(self.machine()["LaunchOverhead"][:-2]), 20000, 0.02)
        self.sim("--machine=results-nccl/machine.yaml", "--size=1GiB", "--scheduler=baseline",
                 "--fidelity=train", "--plots=0")
        self.assert_near(self.runs()[0]["completion_ns"] / 1e3, hockney(1 << 30), 0.01)

    def test_every_layout_gives_the_same_machine(self):
        machines = []
        for text in [
            make_log(hockney),
            make_log(hockney, middle="float sum -1", prefix="0:"),
            make_log(hockney, middle="half", prefix="[1,0]<stdout>:"),
            "\ufeffhost:1:1 [0] NCCL INFO Launch mode\n" + make_log(hockney).replace("\n", "\r\n"),
        ]:
            (self.folder / "log").write_bytes(text.encode())
            self.nccl("--calibrate=log")
            machines.append(self.machine())
        self.assertTrue(machines[0]["topology"].startswith('"Switch(4,'))
        self.assertEqual(machines, [machines[0]] * 4)

    def test_bad_logs_are_refused_by_cause(self):
        whole = make_log(hockney)
        for text, flags, cause in [
            ("nothing\n", [], "no table"),
            (whole[:-12], [], "log:13: the row is cut short"),
            (whole, ["--topology=Switch(8,800Gbps,0)"], "is of 4 ranks"),
            (whole, ["--topology=Switch(4,100Gbps,0)"], "% of the bandwidth"),
            (whole, ["--collective=broadcast", "--topology=DGX-A100", "-b", "0"], "-b"),
        ]:
            (self.folder / "log").write_text(text)
            self.assertIn(cause, self.nccl("--calibrate=log", *flags, status=2).stderr)

    def test_all_reduce_alone_predicts_the_other_five_on_eight_a100(self):
        logs = find_data(self, "nccl-tests/a100x8_nvswitch")
        others = [str(path) for path in logs.glob("*.log") if "allreduce" not in path.name]
        self.nccl(f"--calibrate={logs}/nccl_allreduce.log", "--compare=" + ",".join(others),
                  "--topology=DGX-A100")
        errors = self.errors()
        self.assertEqual(len(errors), 6)
        self.assertLessEqual(max(errors.values()), 0.10, errors)


if __name__ == "__main__":
    unittest.main()
