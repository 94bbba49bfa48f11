# SPDX-License-Identifier: GPL-2.0-only
"""Workloads that are written as Chakra traces or GOAL text, and read back."""

import json
import re
import resource
import unittest

from chakra import COLLECTIVE, COMPUTE, RECEIVE, SEND, decode, node, split, trace
from harness import ProgramTest

NETWORK = "--topology=Ring(4,800Gbps,100ns)_Switch(2,400Gbps,1us)"
MACHINE = "--topology=DGX-A100(servers=2,gpus=2)"
QUICK = ["--plots=0", "--processes=1"]
THEMIS = "--scheduler=themis"
LAYERS = "layers=4,parameters=1MiB,forward=40us,backward=80us"


def model(more):
    return f"--workload=transformer(layers=4,hidden=256,heads=8,seq=128,{more})"


class ExportTest(ProgramTest):
    def run_one(self, *flags):
        self.sim(*QUICK, *flags)
        return self.runs()[-1]

    def names(self):
        return sorted(path.name for path in self.folder.iterdir() if path.name != "results")


class RoundTrips(ExportTest):
    def check(self, *workload, shared=(NETWORK,), planning=(THEMIS,), within=0.01, flags=1):
        """Flags is by how much those of LL or LL128 may raise the payload."""
        with self.subTest(workload=workload, planning=planning):
            own = self.run_one(*shared, *planning, *workload, "--export=t")
            back = self.run_one(*shared, *planning, "--workload=t")
            for key in "completion_ns", "payload_bytes_per_dimension", "packet_hops":
                self.assertEqual(back[key], own[key], key)
            for key in {"compute_ns", "exposed_by_parallelism_ns"} & set(own):
                self.assertEqual(back[key], own[key], key)
            self.run_one(*shared, *planning, *workload, "--export=t.goal")
            back = self.run_one(*shared, "--workload=t.goal")
            self.assert_near(back["completion_ns"], own["completion_ns"], within)
            self.assertEqual(back["payload_bytes_per_dimension"],
                             [flags * part for part in own["payload_bytes_per_dimension"]])

    def test_collectives(self):
        for kind in "all-reduce", "all-gather", "all-to-all":
            self.check(f"--collective={kind}", "--size=1000003")
        for kind in "broadcast", "gather":
            self.check(f"--collective={kind}", "--size=1000003", "--root=5")
        self.check("--collective=barrier")
        self.check("--collective=all-to-all", "--size=1MiB", "--skew=1")
        self.check("--size=2MiB", planning=["--scheduler=baseline", "--algorithm=double-tree"])

    def test_models(self):
        self.check(model("tp=2,pp=2,micro=4,interleave=2"), within=0.03)
        self.check(model("pp=2,micro=4,pipeline=dualpipe,cp=2,zero=1"), within=0.1)
        self.check(model("experts=8,topk=2,ep=8,skew=1"), within=0.1)
        self.check(f"--workload=out-of-core({LAYERS},activations=4MiB,memory=3MiB)")
        self.check("--workload=stencil", "--control=central")

    def test_iterations_and_the_compute_scale_are_written_out(self):
        (self.folder / "layers").write_text(
            "DATA\n2\n" + "l -1 1500 NONE 0 2500 NONE 0 700 ALLREDUCE 300000 100\n" * 2)
        self.check("--workload=layers", "--iterations=3", "--compute-scale=0.37", within=0.1)

    def test_ranks_stay_ranks_under_a_mapping(self):
        (self.folder / "map").write_text("5 0 1 4\n")
        self.check(f"--workload=scaffe({LAYERS})", shared=[NETWORK, "--mapping=map"])

    def test_the_thread_blocks_of_an_msccl_file_become_its_messages(self):
        self.run_one(NETWORK, THEMIS, "--size=1MiB", "--export=plan.xml")
        self.check("--size=40MiB", shared=[NETWORK, "--fidelity=train"],
                   planning=[THEMIS, "--algorithm=plan.xml"], within=0.05)

    def test_a_machines_kernels_become_calcs(self):
        for scheduler in "nccl", "themis":
            self.check("--size=4KiB", shared=[MACHINE], planning=[f"--scheduler={scheduler}"],
                       flags=2)
        self.check(model("tp=2,pp=2,micro=2"), shared=[MACHINE],
                   planning=["--scheduler=nccl", "--nccl=PROTO=Simple"], within=0.05)


class Files(ExportTest):
    def test_a_ring_is_its_textbook_messages_in_the_grammar_of_txt2bin(self):
        self.run_one("--topology=Switch(5,100Gbps,1us)", "--size=5000", "--algorithm=ring",
                     "--chunks=1", "--export=out/ring.goal")
        text = (self.folder / "out/ring.goal").read_text()
        operation = r"(send \d+b to|recv \d+b from) \d+ tag \d{1,9} cpu \d+|calc \d+ cpu \d+"
        for block in text.split("}")[:-1]:
            defined = set()
            for line in block.split("{\n")[1].splitlines():
                self.assertRegex(line, rf"^l\d+(: ({operation})| requires l\d+)$")
                defined.update(re.findall(r"(l\d+):", line))
                self.assertLessEqual(set(re.findall(r"l\d+", line)), defined)
            # Half of each fifth goes either way round.
            self.assertEqual(re.findall(r"send (\d+)b", block), ["500"] * 2 * 2 * (5 - 1))
        self.assertEqual(re.findall(r"num_ranks 5|rank \d", text),
                         ["num_ranks 5", *(f"rank {rank}" for rank in range(5))])

    def test_nodes_have_the_fields_and_types_that_chakras_feeder_reads(self):
        run = self.run_one(NETWORK, THEMIS, model("tp=2,pp=2,micro=2,sp=1"), "--export=t")
        groups = json.loads((self.folder / "t.json").read_text())
        self.assertTrue(all(int(name) > 0 for name in groups))
        int32, int64, boolean, string = 7, 9, 27, 29
        common = {"is_cpu_op": boolean, "comm_size": int64, "comm_tag": int32,
                  "comm_priority": int32}
        message = {**common, "comm_src": int32, "comm_dst": int32}
        wanted = {COMPUTE: {"is_cpu_op": boolean}, SEND: message, RECEIVE: message,
                  COLLECTIVE: {**common, "comm_type": int64, "pg_name": string}}
        micros, kinds = 0, set()
        for rank in range(8):
            head, *nodes = map(decode, split((self.folder / f"t.{rank}.et").read_bytes()))
            self.assertEqual(head[1], [b"1.0.0"])
            for number, fields in enumerate(nodes):
                self.assertEqual(fields[1], [number])
                [kind] = fields[3]
                kinds.add(kind)
                attributes = {entry.pop(1)[0].decode(): entry for entry in map(decode, fields[10])}
                self.assertEqual({name: next(iter(entry)) for name, entry in attributes.items()
                                  if not name.startswith("themis_")}, wanted[kind])
                if kind == COLLECTIVE:
                    self.assertIn(rank, groups[attributes["pg_name"][string][0].decode()])
                micros += fields[7][0] if kind == COMPUTE else 0
        self.assertEqual(kinds, set(wanted))
        self.assertAlmostEqual(micros / 8, run["compute_ns"] / 1000, delta=0.5)

    def test_a_smaller_trace_replaces_the_whole_of_an_earlier_one(self):
        for ranks in 4, 2:
            self.run_one(f"--topology=FC({ranks},100Gbps,1us)", "--size=4096", "--export=t")
        self.assertEqual(self.names(), ["t.0.et", "t.1.et", "t.json"])

    def test_no_input_and_no_other_file_is_lost(self):
        pair = ["--topology=FC(2,100Gbps,1us)", *QUICK]
        self.sim(*pair, "--size=4096", "--export=own")
        files = {"m.json": b'{"topology": "FC(2,100Gbps,1us)"}', "map.goal": b"1 0\n",
                 "other.0.et": trace(node(1, COMPUTE)), "notes.goal": b"mine\n",
                 "own.0.et": (self.folder / "own.0.et").read_bytes()}
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        for flags, cause in [(["--workload=own", "--export=./own"], "an input"),
                             (["--mapping=map.goal", "--export=map.goal"], "an input"),
                             (["--scenario=m.json", "--export=m"], "need that name"),
                             (["--export=other"], "another tool's")]:
            self.assertIn(cause, self.sim(*pair, *flags, status=2).stderr)
        self.sim(*pair, "--size=4096", "--export=notes.goal")
        files["notes.kept-1.goal"] = files.pop("notes.goal")
        for name, content in files.items():
            self.assertEqual((self.folder / name).read_bytes(), content)

    def test_a_full_disk_leaves_what_was_there(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        for name in "t", "t.goal":
            self.run_one(NETWORK, THEMIS, "--size=64", f"--export={name}")
            before = {one: (self.folder / one).read_bytes() for one in self.names()}
            done = self.sim(NETWORK, THEMIS, model("tp=2"), f"--export={name}", status=3,
                            preexec_fn=limit)
            self.assertIn("cannot write", done.stderr)
            self.assertEqual({one: (self.folder / one).read_bytes() for one in self.names()},
                             before)

    def test_what_cannot_be_written_is_refused_with_the_reason(self):
        (self.folder / "flows").write_text("1\n1 0 3 100 1000 0\n")
        (self.folder / "jobs.yaml").write_text("jobs: [{npus: 2, compute: 1ms}]")
        for name, flags, cause in [
            ("t", ["--workload=serve(layers=2,hidden=256,rate=1)"], "as it runs"),
            ("t.goal", ["--scenario=jobs.yaml"], "jobs"),
            ("t.goal", ["--workload=flows"], "flows"),
            ("t", ["--size=1MiB,2MiB"], "sweep"),
            ("t.goal", ["--scheduler=baseline,themis"], "sweep"),
            ("t.goal", ["--scheduler=adaptive"], "changes its plan"),
            ("t.goal", ["--algorithm=ring_in-network"], "switches that add"),
            ("t", ["--workload=dlrm", "--iterations=1000000"], "limit"),
            ("t.goal", ["--workload=dlrm", "--iterations=1000000"], "limit"),
            ("t.0.et", [], "PREFIX"),
            ("./", [], "folder"),
        ]:
            self.assertIn(cause, self.sim(NETWORK, *flags, f"--export={name}", status=2).stderr)
            self.assertEqual(self.names(), ["flows", "jobs.yaml"])


if __name__ == "__main__":
    unittest.main()
