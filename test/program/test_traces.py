# SPDX-License-Identifier: GPL-2.0-only
"""--trace: the CSV files and the Chrome trace."""

import collections
import json
import unittest

from harness import CONGESTED, SMALL, ProgramTest


def total(rows, column):
    return sum(float(row[column]) for row in rows)


class TracesTest(ProgramTest):
    def trace(self, *flags):
        self.done = self.sim(*flags, "--scheduler=themis", "--plots=0")
        (self.run_,) = self.runs()
        return lambda name: self.rows(f"{self.run_['folder']}/{name}.csv")

    def test_tracing_changes_no_result(self):
        self.sim(*CONGESTED, "--plots=0", "--fold=off", "--out=off")
        self.sim(*CONGESTED, "--plots=0", "--fold=off", "--trace=all", "--trace-npus=1,6-9",
                 "--pcap=0,5")
        for name in "summary.json", "summary.csv":
            on, off = ((self.folder / out / name).read_bytes() for out in ("results", "off"))
            self.assertEqual(on, off)

    def test_traces_add_up_to_the_summary(self):
        read = self.trace(*CONGESTED, "--trace=all")
        run, payload = self.run_, 2 * 15 * 1000003
        own = [r for r in read("packets") if r["event"] == "tx" and r["npu"] == r["source"]]
        self.assertEqual(total(own, "payload_bytes"), payload)
        self.assertEqual(total(read("flows"), "size_bytes"), payload)
        self.assertEqual(total(read("dimensions"), "payload_bytes"), payload)
        self.assertEqual(total(read("links"), "data_packets"), run["packet_hops"])
        self.assertGreater(run["pfc_pauses"], 0)
        self.assertEqual(total(read("queues"), "pfc_pauses"), run["pfc_pauses"])
        deepest = max(int(row["max_queue_bytes"]) for row in read("queues"))
        self.assertEqual(deepest, run["max_queue_bytes"])
        self.assertEqual(len(read("chunks")), 16 * 3 * 4)
        for name in "flows", "chunks":
            self.assertEqual(max(float(row["end_ns"]) for row in read(name)), run["completion_ns"])
        start, end = (float(read("links")[-1][key]) for key in ("start_ns", "end_ns"))
        self.assertTrue(start <= run["completion_ns"] < end <= run["completion_ns"] + 100.0005)
        self.assertGreaterEqual(min(float(row["slowdown"]) for row in read("flows")), 1)
        ring = [row for row in read("links") if row["dimension"] == "2"]
        busy = sum(float(r["busy_fraction"]) * (float(r["end_ns"]) - float(r["start_ns"]))
                   for r in ring)
        self.assert_near(busy, 8 * total(ring, "wire_bytes") / 100, 1e-3)

    def test_filters(self):
        read = self.trace(SMALL, "--size=8MiB", "--chunks=8", "--trace=all", "--trace-npus=5",
                          "--trace-dims=2", "--trace-from=40us", "--trace-to=90us",
                          "--trace-interval=10us")
        for name, who in ("packets", "npu"), ("flows", "source"), ("chunks", "npu"):
            self.assertEqual({(row[who], row["dimension"]) for row in read(name)}, {("5", "2")})
        for row in read("packets"):
            self.assertTrue(40e3 <= float(row["time_ns"]) <= 90e3)
        for row in read("flows") + read("chunks"):
            self.assertTrue(float(row["end_ns"]) >= 40e3 and float(row["start_ns"]) <= 90e3)
        ends = [("npu5", "switch1"), ("switch1", "npu5")]
        self.assertEqual(
            [(float(row["start_ns"]), row["from"], row["to"]) for row in read("links")],
            [(time, *end) for time in range(40000, 90000, 10000) for end in ends],
        )

    def flow_file(self, *rows):
        lines = [f"{a} {b} 3 100 {size} {start}\n" for a, b, size, start in rows]
        (self.folder / "flows").write_text(f"{len(rows)}\n" + "".join(lines))
        return "--workload=flows"

    def test_samples_fit_the_traffic_wherever_it_is(self):
        # Two bursts of 334 us, a second apart; then one that is 100 times slower than forecast.
        late = self.flow_file((0, 1, 4096000, 2), (0, 1, 4096000, 3))
        for flags, bursts, each in [
            ([late], 2, 334e3),
            ([late, "--trace-interval=2us"], 2, 334e3),
            (["--size=4096000", "--fault=slow(dim=1,factor=0.01)"], 1, 334e5),
        ]:
            read = self.trace("--topology=Switch(2,100Gbps,1us)", "--trace=links", *flags)
            rows = [row for row in read("links") if row["from"] == "npu0"]
            spans = [float(r["end_ns"]) - float(r["start_ns"]) for r in rows
                     if float(r["busy_fraction"]) > 0.9]
            self.assertTrue(100 < len(spans) <= len(rows) < 1000, (len(spans), len(rows)))
            self.assert_near(sum(spans), bursts * each, 0.03)
            self.assertEqual([r["start_ns"] for r in rows[1:]], [r["end_ns"] for r in rows[:-1]])

    def test_default_traces_have_the_busiest_ports_and_all_listed_flows(self):
        incasts = [(to + 1 + i, to, 409600, at) for to, at in ((20, 0), (40, 1e-4))
                   for i in range(to // 5)]
        flags = "--topology=Switch(64,100Gbps,1us)", self.flow_file(*incasts), "--trace=all"
        for interval in [], ["--trace-interval=5us"]:
            read = self.trace(*flags, *interval)
            deepest = max(read("queues"), key=lambda row: int(row["max_queue_bytes"]))
            self.assertEqual((deepest["to"], int(deepest["max_queue_bytes"])),
                             ("npu40", self.run_["max_queue_bytes"]))
            for to, senders in ("npu20", 4), ("npu40", 8):
                rows = [row for row in read("links") if row["to"] == to]
                self.assertEqual(total(rows, "data_packets"), 100 * senders)
            self.assertEqual(len(read("flows")), 12)
        read = self.trace(*flags, "--trace-npus=21")
        self.assertEqual({row["from"] for row in read("links")}, {"npu21", "switch0"})
        self.assertEqual(len(read("flows")), 1)

    def test_unfinished_flows_have_no_end(self):
        read = self.trace("--topology=Switch(4,100Gbps,1us)", "--size=1MiB", "--trace=flows",
                          "--background=incast(to=0,senders=2,size=1GB,at=5us,class=1)")
        rows = [row for row in read("flows") if not row["end_ns"]]
        self.assertEqual([(r["source"], r["slowdown"]) for r in rows], [("1", ""), ("2", "")])
        for row in rows:
            self.assert_near(float(row["elapsed_ns"]), self.run_["completion_ns"] - 5000, 1e-9)

    def test_a_failed_run_leaves_no_fct_txt(self):
        flags = "--topology=Switch(4,100Gbps,1us)", self.flow_file((0, 1, 9, 0), (2, 3, 9, 0))
        self.sim(*flags, "--fault=dead(rank=3)", "--trace=flows", "--scheduler=baseline",
                 "--plots=0", status=3)
        folder = self.results / self.runs()[0]["folder"]
        self.assertEqual({p.name: p.read_text().count("\n") for p in folder.glob("fct*")},
                         {"fct-partial.txt": 1})
        rows = self.rows(folder / "flows.csv")
        self.assertEqual({r["source"]: bool(r["end_ns"]) for r in rows}, {"0": True, "2": False})
        self.trace(*flags)
        folder = self.results / self.run_["folder"]
        self.assertEqual([path.name for path in folder.glob("fct*")], ["fct.txt"])

    def test_a_trace_that_is_cut_short_says_so(self):
        read = self.trace(SMALL, "--size=1MiB", "--trace=packets", "--trace-rows=100")
        self.assertEqual(len(read("packets")), 100)
        self.assertIn("packets.csv stops at the limit of 100", self.done.stderr)

    def test_a_stalled_run_keeps_its_traces(self):
        self.sim(*CONGESTED, "--fault=dead(rank=3,at=20us)", "--trace=all", status=3)
        for run in self.runs():
            self.assertEqual(total(self.rows(run["folder"] + "/queues.csv"), "drops"), run["drops"])

    def test_chrome_trace_has_every_span_on_a_named_thread_without_overlap(self):
        read = self.trace(*CONGESTED, "--trace=chunks,flows")
        text = (self.results / self.run_["folder"] / "trace.json").read_text()
        events = json.loads(text)["traceEvents"]
        threads = collections.defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                span = round(1000 * event["ts"]), round(1000 * (event["ts"] + event["dur"]))
                threads[event["pid"], event["tid"]].append(span)
        named = {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
        self.assertEqual(set(threads), named)
        self.assertEqual(sum(map(len, threads.values())),
                         len(read("chunks")) + 2 * len(read("flows")) + 16)
        for spans in threads.values():
            self.assertTrue(all(a[1] <= b[0] for a, b in zip(spans, spans[1:])))

    def list_arrows(self):
        """The spans at both ends of each, which a viewer finds by their thread and their start."""
        text = (self.results / self.run_["folder"] / "trace.json").read_text()
        spans, ends = {}, collections.defaultdict(list)
        for event in json.loads(text)["traceEvents"]:
            place = event["pid"], event.get("tid"), event.get("ts")
            if event["ph"] == "X":
                self.assertIs(spans.setdefault(place, event), event)
            elif event["ph"] != "M":
                ends[event["cat"], event["name"], event["id"]].append(
                    ((event["ph"], event.get("bp")), spans[place]))
        for pair in ends.values():
            self.assertEqual([kind for kind, _ in pair], [("s", None), ("f", "e")])
        return [(sent, arrived) for (_, sent), (_, arrived) in ends.values()]

    def test_an_arrow_leads_from_each_send_to_its_arrival(self):
        for flags in (CONGESTED, ["--topology=FC(4,9000Gbps,0ns)", "--size=16", "--iterations=9"],
                      [SMALL, "--size=64KiB", "--trace-npus=5",
                       "--background=incast(to=0,senders=15,size=1GB,class=1)"]):
            read = self.trace(*flags, "--trace=flows")
            arrows = [(sent["pid"] - 1, arrived["pid"] - 1, int(1000 * sent["ts"]),
                       int(1000 * sent["ts"]) + int(1000 * sent["dur"]),
                       int(1000 * arrived["ts"]), sent["args"]["bytes"])
                      for sent, arrived in self.list_arrows()]  # Perfetto cuts fractions off.
            keys = "source", "destination", "start_ns", "end_ns", "end_ns", "size_bytes"
            self.assertEqual(arrows, [tuple(int(float(row[key])) for key in keys)
                                      for row in read("flows") if row["end_ns"]])
            self.assertGreater(len(arrows), 9)

    def test_the_limit_on_rows_cuts_no_arrow_in_half(self):
        self.trace(*CONGESTED, "--trace=flows", "--trace-rows=7")
        self.assertEqual(len(self.list_arrows()), 7)


if __name__ == "__main__":
    unittest.main()
