# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of fabrics share."""

from harness import ProgramTest

BOTH = "--fidelity=packet,train"
SWITCH = "--ns3::themis::FabricSwitch::"


def wire_ns(payload, gbps):
    return payload * (4096 + 82) / 4096 * 8 / gbps


class FabricTest(ProgramTest):
    def simulate(self, topology, *flags):
        self.sim(f"--topology={topology}", "--plots=0", *flags)
        return self.runs()

    def send(self, topology, flows, *flags):
        """Each flow is a source, a destination, bytes, and perhaps the seconds of its start."""
        rows = [f"{a} {b} 3 100 {size} {start[0] if start else 0}" for a, b, size, *start in flows]
        (self.folder / "flows.txt").write_text("\n".join([str(len(rows)), *rows, ""]))
        return self.simulate(topology, "--workload=flows.txt", "--scheduler=baseline", *flags)

    def refuse(self, topology, cause, *flags):
        self.assertIn(cause, self.sim(f"--topology={topology}", *flags, status=2).stderr)
        self.assertFalse(self.results.exists())
