# SPDX-License-Identifier: GPL-2.0-only
"""--scenario files."""

import pathlib
import unittest

from harness import ProgramTest

CLEAN = """format: 1
topology: [Ring(4,800Gbps,100ns), "FC(3,100Gbps,1us)"]
size: 1e5
chunks:
  - 2
  - 4
verify: true
plots: 0
"""
BAD = {
    "size: 1MiB\nchunk: 4\n": "s.yaml:2: unknown key 'chunk'; the nearest is chunks",
    "\n\nsize: lots\n": "s.yaml:3: size: 'lots' is not a number",
    "trace: everything\n": "s.yaml:1: trace: unknown trace",
    "size: 1\nSize: 2\n": "s.yaml:2: size is given twice",
    "size:\n": "s.yaml:1: 'size' has no value",
    "size: {a: [1, 2]}\n": "a flat list",
    "size: &a [*a]\n": "aliases",
    "size: [1, 2\n": "this is not YAML",
    "format: 2\n": "reads format 1",
    "scenario: s.yaml\n": "cannot name another",
    "size: 1\n---\nsize: 2\n": "s.yaml:2: a scenario is one YAML document",
    "# nothing\n": "empty",
    "size=1MiB\n": "key: value",
    ",": "s.yaml:1:",
    "size: " + "[" * 100000: "s.yaml:1:",
    "#" * (2**20 + 1): "limit of 1MiB",
}


class ScenarioTest(ProgramTest):
    def test_a_file_means_what_its_flags_do_however_it_is_saved(self):
        self.sim("--topology=Ring(4,800Gbps,100ns),FC(3,100Gbps,1us)", "--size=1e5", "--chunks=2,4",
                 "--verify", "--plots=0", "--out=flags")
        for text in (
            CLEAN.encode(),
            CLEAN.encode("utf-16"),
            CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
            CLEAN.replace("\n", "\r").encode(),
            ("---\n# é\n\n" + CLEAN.replace("size: ", "SIZE:\t") + "...\n").encode(),
        ):
            (self.folder / "my é.yaml").write_bytes(text)
            self.sim("--scenario=my é.yaml")
            self.assertEqual(self.runs(), self.runs("flags"))

    def test_flags_override_the_file(self):
        (self.folder / "s.yaml").write_text(CLEAN)
        self.sim("--chunks=7", "--scenario=s.yaml", "--verify=0")
        self.assertEqual({(run["chunks"], "verified" in run) for run in self.runs()}, {(7, False)})

    def test_bad_files_are_refused_with_the_line(self):
        for text, cause in BAD.items():
            with self.subTest(text[:40]):
                (self.folder / "s.yaml").write_text(text)
                self.assertIn(cause, self.sim("--scenario=s.yaml", status=2).stderr)
                self.assertFalse(self.results.exists())

    def test_the_network_examples_run(self):
        for name in "spraying", "spine-failure":
            example = pathlib.Path(__file__).resolve().parents[2] / "examples/scenarios" / name
            self.sim(f"--scenario={example}.yaml", "--size=1MiB", "--plots=0")
            self.assertEqual({run["status"] for run in self.runs()}, {"ok"})

    def test_the_example_runs(self):
        example = pathlib.Path(__file__).resolve().parents[2] / "examples/scenarios/jitter.yaml"
        self.sim(f"--scenario={example}", "--size=64KiB", "--chunks=1")
        self.assertTrue((self.results / "speedup-vs-jitter.pdf").exists())


if __name__ == "__main__":
    unittest.main()
