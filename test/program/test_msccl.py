# SPDX-License-Identifier: GPL-2.0-only
"""MSCCL files as algorithms."""

import shutil
import unittest

from harness import ProgramTest, find_data, outcome
from msccl import all_pairs, chain, ring, schedule, star, step

FOUR = "--topology=Switch(4,400Gbps,1us)"
TWO = "--topology=FC(2,400Gbps,1us)"
GRID = "--topology=Switch(4,800Gbps,700ns)_Switch(4,400Gbps,1us)"
MIB = 1 << 20


def wire_ns(size):
    """At 400 Gb/s, in packets of 4096 bytes with 82 of headers."""
    return size * (4096 + 82) / 4096 / 50


class MscclTest(ProgramTest):
    def put(self, text, name="a.xml"):
        (self.folder / name).write_text(text)
        return "--algorithm=" + name

    def go(self, *flags, status=0):
        shutil.rmtree(self.results, ignore_errors=True)
        self.said = self.sim(*flags, "--plots=0", "--processes=1", status=status).stderr
        return self.runs() if status == 0 else self.said


class Running(MscclTest):
    def test_a_file_alone_is_one_run_of_its_collective(self):
        for coll, name, steps in (("allreduce", "all-reduce", 6), ("allgather", "all-gather", 3),
                                  ("reduce_scatter", "reduce-scatter", 3),
                                  ("reducescatter", "reduce-scatter", 3)):
            run, = self.go(self.put(ring(coll, 4)), FOUR, "--size=4MiB", "--verify")
            self.assertEqual((run["collective"], run["chunks"], run["verified"], self.said.count(
                "warning")), (name, 1, True, 0))
            self.assertEqual(run["payload_bytes_per_dimension"], [steps * MIB])
            # Each step takes a chunk, the latency, and one more packet in the switch.
            self.assert_near(run["completion_ns"], steps * (wire_ns(MIB + 4096) + 1000), 0.002)
            self.assert_near(run["predicted_ns"], run["completion_ns"], 0.01)
        self.assertIn("does no all-gather", self.go(
            "--algorithm=a.xml", FOUR, "--collective=all-gather", status=2))
        self.assertIn("is for 4 GPUs, but the collective has 2 NPUs",
                      self.go("--algorithm=a.xml", TWO, status=2))

    def test_flags_take_room_on_the_wire_but_are_no_payload(self):
        for proto, share in (("Simple", 1), ("LL", 1 / 2), ("LL128", 15 / 16)):
            run, = self.go(self.put(chain(2, proto=proto)), TWO, "--size=15MiB")
            self.assert_near(run["completion_ns"], wire_ns(15 * MIB / share) + 1000, 0.005)
            self.assert_near(run["payload_bytes_per_dimension"][0], 15 * MIB / 2, 1e-5)

    def test_a_large_chunk_is_pipelined_in_slices(self):
        run, = self.go(self.put(chain(4)), FOUR, "--size=32MiB", "--fidelity=train")
        self.assert_near(run["completion_ns"], wire_ns((16 + 2) * 2 * MIB) + 3000, 0.005)

    def test_a_connection_holds_two_slices(self):
        run, = self.go(self.put(chain(2)), "--topology=FC(2,400Gbps,1ms)", "--size=12MiB",
                       "--fidelity=train")
        # Each pair waits for the credit of the pair before.
        self.assert_near(run["completion_ns"], 5e6 + 4 * wire_ns(2 * MIB), 0.001)

    def test_blocks_share_a_port(self):
        run, = self.go(self.put(all_pairs(8)), "--topology=Switch(8,400Gbps,1us)", "--size=8MiB",
                       "--verify", "--fidelity=train")
        self.assert_near(run["completion_ns"], wire_ns(7 * MIB), 0.07)

    def test_a_size_that_the_chunks_do_not_divide(self):
        run, = self.go(self.put(ring("allreduce", 4)), FOUR, "--size=1001", "--verify")
        self.assertEqual(run["payload_bytes_per_dimension"], [6 * 251])
        self.assertIn("rounded up to 251 bytes", self.said)

    def test_the_root_and_an_unnamed_collective_follow_from_the_steps(self):
        flag = self.put(chain(4, root=2, coll="custom"))
        run, = self.go(flag, FOUR, "--size=1MiB", "--verify")
        self.assertEqual((run["collective"], run["root"], run["verified"]), ("broadcast", 2, True))
        moved, = self.go(flag, FOUR, "--size=1MiB", "--verify", "--root=1")
        self.assertEqual(moved["completion_ns"], run["completion_ns"])

    def test_one_dimension_of_several(self):
        for name, text, usual, inner, outer in (
                ("all-reduce", ring("allreduce", 4), "ring", 1.5, 1.5 / 4),
                ("all-gather", ring("allgather", 4), "ring", 0.75, 0.75 / 4),
                ("reduce-scatter", ring("reduce_scatter", 4), "ring", 0.75, 0.75 / 4),
                ("all-to-all", all_pairs(4), "direct", 0.75, 0.75),
                ("broadcast", chain(4), "chain", 0.75, 0.75 / 4)):
            self.put(text, "My_File,1.xml")
            runs = self.go(f"--algorithm={usual}_My_File,1.xml,My_File,1.xml_{usual},My_File,1.xml",
                           GRID, "--size=1MiB", "--chunks=4", "--verify",
                           "--scheduler=baseline,adaptive")
            self.assertEqual([(run["collective"], run["verified"]) for run in runs],
                             [(name, True)] * 6)
            self.assertEqual(runs[0]["payload_bytes_per_dimension"], [inner * MIB, outer * MIB])

    def test_all_dimensions_at_once(self):
        run, = self.go(self.put(ring("allreduce", 16)), GRID, "--size=1MiB", "--verify")
        # One in four of the ring's hops leaves its server.
        self.assertEqual(run["payload_bytes_per_dimension"],
                         [30 / 16 * MIB * 3 / 4, 30 / 16 * MIB / 4])

    def test_folding_changes_nothing(self):
        self.put(star(4))
        for flags in ([FOUR, "--algorithm=a.xml"], [GRID, "--algorithm=a.xml_ring"]):
            runs = self.go(*flags, "--size=1MiB", "--iterations=4", "--scheduler=themis",
                           "--fold=auto,off", "--fidelity=packet,train")
            self.assertEqual(list(map(outcome, runs[:2])), list(map(outcome, runs[2:])))
            self.assert_near(runs[1]["completion_ns"], runs[0]["completion_ns"], 1e-4)
            self.assertEqual(runs[0]["simulated_npus"], 4)

    def test_transports_and_a_network_that_loses_and_reorders(self):
        flag = self.put(ring("allreduce", 4, proto="LL"))
        clos = "--topology=Clos(4,400Gbps,1us,leaf=2,spines=2)"
        runs = self.go(flag, clos, "--size=2MiB", "--verify", "--transport=rdma,tcp,uet")
        runs += self.go(flag, clos, "--size=2MiB", "--verify", "--loss=0.01", "--routing=spray")
        for run in runs:
            self.assertEqual((run["verified"], run["payload_bytes_per_dimension"]),
                             (True, [3 * MIB]))
        self.assertGreater(runs[-1]["retransmissions"], 0)

    def test_jobs_and_workloads(self):
        self.put(star(4))
        self.put("format: 1\ntopology: Switch(8,400Gbps,1us)\nalgorithm: a.xml\n"
                 "jobs: [{name: a, npus: 4, iterations: 1, compute: 1us, gradients: 1MiB}]",
                 "s.yaml")
        run, = self.go("--scenario=s.yaml", "--verify")
        # The hub takes in three buffers, and then sends three.
        self.assert_near(run["completion_ns"], wire_ns(6 * MIB) + 3000, 0.01)
        model = "--workload=transformer(layers=1,hidden=256,tp=4,sp=1)"
        self.put(ring("allgather", 4), "g.xml")
        self.assertIn('put "all-gather:" before it',
                      self.go(FOUR, model, "--algorithm=g.xml", status=2))
        usual, own = self.go(FOUR, model, "--algorithm=one-way-ring,all-gather:g.xml+one-way-ring",
                             "--chunks=1", "--scheduler=baseline", "--verify")
        self.assertEqual(own["payload_bytes_per_dimension"], usual["payload_bytes_per_dimension"])

    def test_a_sweep_has_the_files_collective_and_follows_its_content(self):
        self.put(ring("allgather", 4))
        flags = ("--algorithm=one-way-ring,a.xml", FOUR, "--size=64KiB", "--chunks=1",
                 "--scheduler=baseline")
        usual, own = self.go(*flags)
        self.assertEqual(usual["collective"], "all-gather")
        self.assert_near(own["completion_ns"], usual["completion_ns"], 0.001)
        self.put(ring("allgather", 4, proto="LL"))
        self.sim(*flags, "--plots=0")
        self.assertGreater(self.runs()[1]["completion_ns"], own["completion_ns"] + 3 * 300)

    def test_a_machines_block_copies_at_a_channels_rate(self):
        run, = self.go(self.put(chain(2)), "--topology=DGX-H100(servers=1,gpus=2)", "--size=64MiB",
                       "--scheduler=baseline", "--fidelity=train")
        # Its file has 25 GB/s and 2.8 us for a step; the receiver is a slice behind.
        self.assert_near(run["completion_ns"], 33 * (2 * MIB / 25 + 2800), 0.01)

    def test_files_of_rccl(self):
        for name, ranks, chunks, sent in (("alltoall-8n-0-9kb.xml", 8, 8, 56),
                                          ("allreduce-allpairs-8n-ll-32tb-op.xml", 8, 256, 3584),
                                          ("all-reduce-ring-simple.xml", 16, 384, 11520)):
            run, = self.go(f"--algorithm={find_data(self, 'msccl/' + name)}", "--verify",
                           f"--topology=Switch({ranks},400Gbps,1us)", f"--size={chunks * 1024}")
            self.assertEqual((run["verified"], run["payload_bytes_per_dimension"]),
                             (True, [sent * 1024 / ranks]))


class Proving(MscclTest):
    def fault(self, text, topology=FOUR, status=3, size="4KiB"):
        return self.go(self.put(text), topology, f"--size={size}", "--verify", status=status)

    def test_the_first_wrong_chunk_is_named(self):
        good = ring("allreduce", 4)
        said = self.fault(good.replace('type="rrcs"', 'type="rcs"', 1))
        self.assertIn("output chunk 0 of GPU 0 should hold the sum of input chunk 0 of all GPUs, "
                      "but it lacks the contribution of GPU 0", said)
        self.assertIn("GPU 0, block 0, step 3 (rcs, line 7)", said)
        self.assertIn("chunk 1 of GPU 0 should hold input chunk 0 of GPU 1, but it holds input "
                      "chunk 1 of GPU 1", self.fault(all_pairs(4).replace(
                          '<tb id="0" send="0" recv="0" chan="0">\n<step s="0" ' + step("s", "i0"),
                          '<tb id="0" send="0" recv="0" chan="0">\n<step s="0" ' + step("s", "i1"),
                          1)))
        self.assertIn("no step writes it", self.fault(good.replace('inplace="1"', 'inplace="0"')))

    def test_every_wrong_offset_is_found(self):
        lines = ring("allreduce", 3).splitlines()
        for index, line in enumerate(lines[:8]):
            for name, kinds in (("srcoff", ("s", "rrs", "rrcs")), ("dstoff", ("r", "rcs", "rrcs"))):
                if any(f'type="{kind}"' in line for kind in kinds):
                    at = line.index(name) + len(name) + 2
                    wrong = line[:at] + str((int(line[at]) + 1) % 3) + line[at + 1:]
                    self.assertIn("output chunk", self.fault(
                        "\n".join([*lines[:index], wrong, *lines[index + 1:]]),
                        "--topology=Switch(3,400Gbps,1us)", size=300))

    def test_a_race_is_found_though_the_result_may_be_right(self):
        said = self.fault(star(4).replace('depid="1" deps="0"', 'depid="-1" deps="-1"', 1))
        self.assertIn("race for chunk 0 of buffer i", said)

    def test_a_chain_through_a_peer_is_no_race(self):
        # GPU 0's second block overwrites what the first has sent, but only with the answer to it.
        text = schedule("allreduce", 1, [
            [(1, -1, 0, [step("s", "i0")]), (-1, 1, 0, [step("r", dst="i0")])],
            [(0, 0, 0, [step("rrcs", "i0", "i0")])]])
        self.assertTrue(self.fault(text, TWO, 0)[0]["verified"])

    def test_an_access_beyond_the_collectives_buffers(self):
        def scatter(spare):
            return schedule("reduce_scatter", 2, [
                [(1 - rank, 1 - rank, 0, [step("s", f"i{1 - rank}"), step("rrc", f"i{rank}", spare),
                                          step("cpy", spare, "o0")])]
                for rank in range(2)], inplace=0, scratch=1)
        self.assertTrue(self.fault(scatter("s0"), TWO, 0)[0]["verified"])
        self.assertIn("step 1 (rrc, line 5) reaches chunk 1 of buffer o, beyond the collective's "
                      "output", self.fault(scatter("o1"), TWO))
        # Only the root of a reduce has an output.
        self.assertIn("which has room for 0", self.fault(schedule("reduce", 1, [
            [(-1, 1, 0, [step("rrc", "i0", "o0")])],
            [(0, -1, 0, [step("cpy", "i0", "o0"), step("s", "o0")])]], inplace=0), TWO))

    def test_a_source_and_a_target_that_overlap(self):
        def gather(place):
            return schedule("allgather", 4, [
                [(1 - rank, 1 - rank, 0, [step("cpy", "i0", "s0", 2), step("cpy", "s0", place, 2),
                                          step("s", place, cnt=2),
                                          step("r", dst=f"o{2 - 2 * rank}", cnt=2)])]
                for rank in range(2)], scratch=4)
        for place in ("s0", "s2"):
            self.assertTrue(self.fault(gather(place), TWO, 0)[0]["verified"])
        self.assertIn("step 1 (cpy, line 5) has a source and a target that overlap",
                      self.fault(gather("s1"), TWO))

    def test_steps_are_counted_as_a_runtime_does(self):
        def gather(first, *waits):
            return schedule("allgather", 2, [
                [(-1, -1, 0, first), (1 - rank, 1 - rank, 0, [*waits, step("r", f"o{1 - rank}",
                                                                           f"o{1 - rank}")])]
                for rank in range(2)], scratch=1)

        def send(number):
            return step("s", "s0", after=(0, number))
        copy, nop = step("cpy", "i0", "s0", hasdep=1), step("nop", cnt=0)
        for text in (gather([nop, copy], send(1)),
                     gather([step("cpy", "i0", "s0"), step("nop", hasdep=1)], send(1)),
                     gather([copy], send(5)).replace('s="0" ' + copy, 's="5" ' + copy)):
            self.assertIn("the schedule deadlocks", self.fault(text, TWO, 2))
        wait = step("nop", after=(0, 0))
        for text, warns in ((gather([nop, copy], send(0)), False),
                            (gather([step("cpy", cnt=0), copy], send(1)), False),
                            (gather([copy], wait, send(0)), False),
                            (gather([copy], wait, step("s", "s0")), True)):
            self.assertTrue(self.fault(text, TWO, 0)[0]["verified"])
            self.assertEqual(("warning" in self.said, "parser refuses" in self.said), (warns,) * 2)

    def test_a_deadlock_is_refused_with_its_cycle(self):
        said = self.fault(schedule("allreduce", 1, [
            [(1 - rank, 1 - rank, 0, [step("rrc", "i0", "i0"), step("s", "i0")])]
            for rank in range(2)]), TWO, 2)
        self.assertIn("GPU 0, block 0, step 0 (rrc, line 4) waits for a message from GPU 1", said)
        self.assertIn("GPU 1, block 0, step 0 (rrc, line 10) waits for a message from GPU 0", said)
        self.assertIn('no step with hasdep="1"',
                      self.fault(star(4).replace('hasdep="1"', 'hasdep="0"', 1), status=2))

    def test_a_deadlock_for_want_of_room_depends_on_the_size(self):
        text = schedule("allgather", 6, [
            [(1 - rank, 1 - rank, 0, [step("s", f"o{3 * rank}", cnt=3),
                                      step("r", dst=f"o{3 - 3 * rank}", cnt=3)])]
            for rank in range(2)])
        self.assertTrue(self.fault(text, TWO, 0, "6MiB")[0]["verified"])
        self.assertIn("waits for room in its connection", self.fault(text, TWO, 2, "12MiB"))
        self.assertIn("a chunk has 2MiB here", self.said)
        self.assertIn("up to 2MiB, and a chunk has more than that",
                      self.fault(text, TWO, 2, "600MiB"))


class Reading(MscclTest):
    def test_files_as_people_save_them(self):
        text = ring("allreduce", 4)
        expected = outcome(self.go(self.put(text), FOUR, "--size=4KiB")[0])
        declared = '<?xml version="1.0"?>\n<!-- é -->\n' + text.replace('"', "'")
        extra = text.replace("<tb ", '<note a="&lt;"><tb/></note>\n<tb colour="red"\t')
        for data in (declared.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                     text.replace("\n", "").encode(), extra.encode()):
            (self.folder / "a.xml").write_bytes(data)
            run, = self.go("--algorithm=a.xml", FOUR, "--size=4KiB")
            self.assertEqual(outcome(run), expected)

    def test_faults_have_their_line_and_cause(self):
        text = ring("allreduce", 4)
        entity = '<!DOCTYPE algo [<!ENTITY e SYSTEM "other.txt">]>\n' + text.replace("test", "&e;")
        for bad, message in (
                ("", "a.xml:1: this is not well-formed XML"),
                (text[:-8], "it ends before its elements do"),
                (entity, "a.xml:1: a DOCTYPE is not allowed"),
                (text.replace('"rrs"', '"ra"'), "a.xml:5: unknown type 'ra'"),
                (text.replace(' cnt="1"', "", 1), "a.xml:4: <step> lacks the attribute cnt"),
                (text.replace('srcoff="3"', 'srcoff="4"', 1), "a.xml:4: srcoff and cnt reach"),
                (text.replace('send="1"', 'send="0"'), "a.xml:3: GPU 0 cannot be its own peer"),
                (text.replace('chan="0"', 'chan="1"', 1), "that GPU 0 never sends"),
                (text.replace('ngpus="4"', 'ngpus="5"'), "no <gpu> has the id 4"),
                (text.replace('ngpus="4"', 'ngpus="4097"'), "from 2 to 4096"),
                (text.replace("<tb ", "<a>" * 40, 1), "nested beyond the limit"),
                (text.replace("test", "x" * 300_000), "beyond the limit of 256KiB")):
            self.assertIn(message, self.go(self.put(bad), FOUR, status=2))
        self.assertIn("no file 'ring_b.xml'", self.go("--algorithm=ring_b.xml", GRID, status=2))


if __name__ == "__main__":
    unittest.main()
