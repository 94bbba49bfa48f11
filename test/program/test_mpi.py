# SPDX-License-Identifier: GPL-2.0-only
"""themis-sim under mpirun, against the same program alone. It needs an ns-3 tree with MPI."""

import os
import pathlib
import signal
import subprocess
import time
import unittest

from cases import JOBS
from harness import CONGESTED, PROGRAM, SMALL, ProgramTest, outcome

MPIRUN = ["mpirun", "--quiet", "--allow-run-as-root", "--oversubscribe",
          "--mca", "mpi_yield_when_idle", "1"]
CLOS = [
    "--topology=Switch(2,800Gbps,300ns)_Clos(8,400Gbps,2us,leaf=2,spines=2,oversub=4)",
    "--size=4MiB", "--chunks=4", "--scheduler=themis",
]
TRACES = ["--trace=all", "--pcap=0,5"]
SOON = "--ns3::themis::NpuApplication::StallTimeout=100us"


class MpiTest(ProgramTest):
    def launch(self, *words, status=0):
        done = subprocess.run(
            [*MPIRUN, *words], cwd=self.folder, capture_output=True, text=True, timeout=300
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def agree(self, *flags, ranks=(2, 4)):
        flags = [*flags, "--verify", "--plots=0"]
        self.sim(*flags)
        for count in ranks:
            self.launch("-np", str(count), PROGRAM, *flags, f"--out={count}")
            self.assertEqual([outcome(run) for run in self.runs(str(count))],
                             [outcome(run) for run in self.runs()])
        return self.runs()

    def read_files(self, out):
        """All but the files that hold the command or the time that it took."""
        folder = self.folder / out
        return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*")
                if path.is_file() and path.name != "run.json"
                and (path.parent != folder or path.suffix in (".csv", ".dat", ".plt"))}

    def write_the_same(self, *flags, ranks=(2, 3), status=0, plots=0):
        """Returns the files, and the messages of the last launch."""
        flags = [*flags, f"--plots={plots}"]
        alone = f"alone-{len(list(self.folder.iterdir()))}"
        self.sim(*flags, f"--out={alone}", status=status)
        expected = self.read_files(alone)
        for count in ranks:
            out = f"{alone}-{count}"
            done = self.launch("-np", str(count), PROGRAM, *flags, f"--out={out}", status=status)
            self.assertEqual(self.runs(out), self.runs(alone))
            files = self.read_files(out)
            self.assertEqual(files.keys(), expected.keys())
            self.assertEqual([name for name in files if files[name] != expected[name]], [])
        return {pathlib.Path(name).name: data for name, data in expected.items()}, done.stderr

    def test_a_sweep_is_the_same_on_any_number_of_ranks(self):
        self.agree(SMALL, "--size=8MiB", "--fidelity=packet,train", ranks=(1, 2, 3, 4))

    def test_pauses_cross_ranks(self):
        for run in self.agree(*CONGESTED, "--fidelity=packet,train"):
            self.assertGreater(run["pfc_pauses"], 0)

    def test_detours_flowlets_meshes_and_shared_leaves_cross_ranks(self):
        networks = [
            "Dragonfly(12,100Gbps,1us,leaf=2,routers=2,globals=1,route=ugal)",
            "Mesh(3x3,400Gbps,500ns)",
            "Switch(2,800Gbps,300ns)_Clos(4,100Gbps,2us,leaf=2,spines=2,tor=shared)",
        ]
        self.agree(f"--topology={','.join(networks)}", "--size=2MiB", "--collective=all-to-all",
                   "--routing=flowlet", "--scheduler=themis", "--fidelity=packet,train", ranks=(3,))

    def test_marks_and_telemetry_cross_ranks(self):
        runs = self.agree(*CLOS, "--cc=dcqcn,hpcc", "--ns3::themis::FabricSwitch::EcnMin=1us")
        self.assertGreater(runs[0]["ecn_marks"], 0)

    def test_loss_failures_and_background(self):
        for run in self.agree(
            *CLOS, "--loss=1e-3", "--routing=ecmp,spray", "--fault=down(dim=2,spine=0,at=20us)",
            "--background=poisson(rate=10Gbps,size=100KB)",
        ):
            self.assertGreater(run["retransmissions"], 0)

    def test_trims_grants_and_link_credits_cross_ranks(self):
        flags = [*CLOS, "--transport=uet", "--loss=1e-3", "--fault=down(dim=2,spine=0,at=20us)"]
        for run in self.agree(*flags, "--cc=nscc,rccc", ranks=(3,)):
            self.assertGreater(run["trims"], 0)
        [run] = self.agree(*flags, "--ns3::themis::FabricChannel::Cbfc=true",
                           "--ns3::themis::FabricChannel::Retry=true", ranks=(3,))
        self.assertGreater(run["link_retries"], 0)

    def test_switches_reduce_across_ranks(self):
        self.agree("--topology=Switch(2,800Gbps,300ns)_Switch(4,400Gbps,1us)", "--size=1MiB",
                   "--algorithm=in-network,double-tree", "--collective=all-reduce,broadcast")

    def test_slices_and_credits_of_nccl_cross_ranks(self):
        self.agree("--topology=DGX-H100(gpus=4),DGX-H100(servers=2,gpus=3)", "--size=2MiB",
                   "--collective=all-reduce,all-to-all", "--scheduler=nccl",
                   "--nccl=ALGO=Ring+PROTO=Simple+BUFFSIZE=64KiB,PROTO=Simple", ranks=(2,))

    def test_the_flags_of_a_protocol_are_not_reduced_on_another_rank(self):
        self.agree("--topology=DGX-H100(servers=3,gpus=2)", "--size=1KB,300KB", "--chunks=1",
                   "--scheduler=baseline,nccl", ranks=(3,))

    def test_a_pipeline_crosses_ranks(self):
        self.agree(SMALL, "--workload=transformer(layers=4,hidden=256,seq=256,tp=2,pp=2)",
                   "--chunks=2", "--iterations=2", "--scheduler=themis", ranks=(2,))

    def test_votes_and_checks_cross_ranks(self):
        [run] = self.agree(SMALL, "--size=16MiB", "--chunks=32", "--iterations=2",
                           "--fidelity=train", "--scheduler=adaptive",
                           "--fault=slow(dim=2,factor=0.25)", ranks=(2,))
        self.assertGreater(run["replans"], 0)
        self.agree(SMALL, "--workload=stencil(steps=2)", "--scheduler=themis", ranks=(2,))

    def test_a_failure_on_one_rank_ends_all(self):
        done = self.launch("-np", "2", PROGRAM, *CLOS, "--fault=dead(rank=15,at=5us)", status=3)
        self.assertIn("npu15", done.stderr)

    def test_traces_and_captures_are_the_same(self):
        files, _ = self.write_the_same(*CONGESTED, *TRACES, "--scheduler=themis",
                                       "--fidelity=packet,train")
        self.assertLessEqual({"packets.csv", "flows.csv", "chunks.csv", "activity.csv", "links.csv",
                              "queues.csv", "dimensions.csv", "trace.json", "npu-5.pcap"},
                             files.keys())
        self.assertIn(b",pause,", files["packets.csv"])

    def test_figures_are_the_same(self):
        files, _ = self.write_the_same(SMALL, "--size=1MiB", "--chunks=4", "--scheduler=themis",
                                       "--trace=all", ranks=(2,), plots=1)
        self.assertGreater(sum(name.endswith(".dat") for name in files), 3)

    def test_limits_windows_and_filters_hold_for_all_ranks_together(self):
        files, messages = self.write_the_same(
            *CONGESTED, *TRACES, "--scheduler=themis", "--trace-rows=100", "--trace-npus=3,9-15",
            "--trace-dims=2", "--trace-from=20us", "--trace-to=60us", "--trace-interval=30ns")
        for name in "packets.csv", "links.csv":
            self.assertEqual(files[name].count(b"\n"), 101)
        for name in "packets.csv", "links.csv", "npu-5.pcap":
            self.assertEqual(messages.count(f"{name} stops at the limit of 100"), 1)

    def test_samples_resume_when_any_rank_sends_after_a_wait(self):
        for interval in [], ["--trace-interval=50ns"]:
            self.write_the_same(SMALL, "--size=100KB", "--chunks=2", "--iterations=3", *interval,
                                "--scheduler=themis", "--fault=straggler(rank=13,delay=1ms)",
                                "--trace=links,queues,activity")

    def test_the_busiest_ports_and_unfinished_messages_of_any_rank_are_traced(self):
        files, _ = self.write_the_same(
            "--topology=Switch(8,400Gbps,1us)_Switch(8,100Gbps,1us)", "--size=256KiB", "--chunks=2",
            "--scheduler=themis", "--background=incast(to=50,senders=6,size=1GB,class=1)", *TRACES)
        self.assertIn(b",npu50,", files["queues.csv"])
        self.assertIn(b"to NPU 50 (unfinished)", files["trace.json"])

    def test_a_failed_run_keeps_the_same_traces(self):
        self.write_the_same(*CLOS, *TRACES, "--fault=dead(rank=15,at=5us)", ranks=(2,), status=3)

    def test_a_rank_that_fails_amid_traffic_holds_up_no_sample(self):
        self.launch("-np", "3", PROGRAM, *CLOS, *TRACES, "--fault=dead(rank=15,at=5us)",
                    "--ns3::themis::RdmaTransport::RetryLimit=1", "--trace-interval=50ns",
                    "--background=poisson(rate=50Gbps,size=10KB)", "--plots=0", status=3)
        rows = self.rows(self.runs()[0]["folder"] + "/links.csv")
        self.assertEqual(max(float(row["busy_fraction"]) for row in rows), 1)

    def test_a_stall_lists_the_waits_of_all_ranks_with_causes_first(self):
        _, messages = self.write_the_same(*CLOS, *TRACES, "--fault=dead(rank=15,at=5us)", SOON,
                                          status=3)
        waits = [line for line in messages.splitlines() if " waits for " in line]
        self.assertRegex(waits[0], "NPU 15 .* is down")
        self.assertRegex(waits[-1], r"NPU \d waits .* step \d$")

    def test_a_stall_names_a_pause_cycle_through_several_ranks(self):
        links = "".join(f"{n} {(n + 1) % 7} 100Gbps 1us 0\n" for n in range(7))
        (self.folder / "ring.txt").write_text("7 0 7\n\n" + links)
        _, messages = self.write_the_same(
            "--topology=ring.txt", "--algorithm=direct", "--size=32MiB", "--chunks=1", SOON,
            "--scheduler=baseline", "--ns3::themis::FabricSwitch::BufferSize=64KiB", status=3)
        self.assertRegex(messages, r"pause cycle: (npu\d)( > npu\d){6} > \1")

    def test_a_long_wait_for_another_rank_is_no_stall(self):
        self.agree(SMALL, "--size=1MiB", "--scheduler=themis", SOON,
                   "--fault=straggler(rank=15,delay=50ms)", ranks=(2,))

    def test_ranks_need_no_common_folder(self):
        flags = [PROGRAM, SMALL, "--size=1MiB", "--scheduler=themis", "--plots=0", *TRACES]
        (self.folder / "apart").mkdir()
        self.launch("-np", "1", *flags, ":", "-np", "1", "-wdir", self.folder / "apart", *flags)
        self.assertEqual(list((self.folder / "apart").iterdir()), [])
        rows = self.rows(self.runs()[0]["folder"] + "/chunks.csv")
        self.assertEqual({int(row["npu"]) for row in rows}, set(range(16)))

    def test_the_death_of_a_rank_leaves_no_partial_file(self):
        flags = [PROGRAM, SMALL, "--size=100GiB", "--scheduler=themis", *TRACES]
        second = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *flags]
        with subprocess.Popen([*MPIRUN, "-np", "1", *flags, ":", "-np", "1", *second],
                              cwd=self.folder, stdout=subprocess.DEVNULL) as launcher:
            deadline = time.monotonic() + 60
            while not list(self.results.rglob("*queues.csv.part")) and time.monotonic() < deadline:
                time.sleep(0.05)
            os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.assertNotEqual(launcher.returncode, 0)
        self.assertEqual([list(run.iterdir()) for run in (self.results / "runs").iterdir()], [[]])

    def test_ranks_with_other_flags_are_refused(self):
        for other in ["--size=2MiB"], ["--size=1MiB", "--trace=links"]:
            done = self.launch(
                "-np", "1", PROGRAM, SMALL, "--size=1MiB", ":",
                "-np", "1", PROGRAM, SMALL, *other, status=2,
            )
            self.assertEqual(done.stderr.count("MPI rank 1 has other flags"), 1)

    def test_what_cannot_be_shared_out_is_refused(self):
        for flags, cause in [
            (["--topology=Switch(4,400Gbps,0ns)"], "delay is below"),
            ([SMALL, "--transport=tcp"], "under MPI"),
            ([SMALL, f"--job-file={JOBS}"], "under MPI"),
            ([SMALL, "--workload=serve(layers=1,hidden=128,rate=1)"], "alone, serve, or"),
        ]:
            done = self.launch("-np", "2", PROGRAM, *flags, status=2)
            self.assertEqual(done.stderr.count(cause), 1, done.stderr)


if __name__ == "__main__":
    unittest.main()
