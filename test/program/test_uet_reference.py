# SPDX-License-Identifier: GPL-2.0-only
"""UET against runs of the Ultra Ethernet Consortium's simulator, uet-htsim 40ccb05."""

import statistics
import unittest

from harness import ProgramTest

UET = "--ns3::themis::UetTransport::"
NETWORKS = {
    "ft100": "FatTree(128,100Gbps,6us,leaf=4,spines=4,pod=4,cores=16)",
    "ft400": "FatTree(128,400Gbps,6us,leaf=4,spines=4,pod=4,cores=16)",
    "ft100-core4": "FatTree(128,100Gbps,6us,leaf=4,spines=4,pod=4,cores=4,core-oversub=4)",
    "ls400": "Clos(128,400Gbps,4us,leaf=16,spines=16)",
    "ls400-os4": "Clos(128,400Gbps,4us,leaf=16,spines=4,oversub=4)",
}
# The bytes of each flow, and their ends.
TRAFFIC = {
    "one": (2e6, [(0, 64)]),
    "near": (2e6, [(0, 1)]),
    "bidi": (2e6, [(0, 64), (64, 0)]),
    "shift": (2e6, [(n, (n + 64) % 128) for n in range(128)]),
    "shift8": (8e6, [(n, (n + 64) % 128) for n in range(128)]),
    "in8": (2e6, [(n, 0) for n in range(64, 96, 4)]),
    "in32": (2e6, [(n, 0) for n in range(64, 96)]),
    "in64s": (1e5, [(n, 0) for n in range(64, 128)]),
    "in127": (2e6, [(n, 0) for n in range(1, 128)]),
    "out8": (2e6, [(0, n) for n in range(64, 96, 4)]),
    "a2a": (2e5, [(a, b) for a in range(0, 128, 8) for b in range(0, 128, 8) if a != b]),
}
VARIANTS = {
    "-": [],
    "ecmp": [UET + "Entropies=1"],
    "ack-each": [UET + "AckBytes=1"],
    "ack-rarely": [UET + "AckBytes=62000"],
    "drop": [UET + "Trimming=false", UET + "LossDetection=timeout"],
    "drop-sack": [UET + "Trimming=false"],
}
# In the fat tree, uet-htsim slows only one direction of this link.
SLOW = {"ft100": "slow(spine=0,switch=32,factor=0.25)", "ls400": "slow(spine=0,factor=0.25)"}
# The mean and the longest flow in us, the range of the longest over the seeds, and the trims. Each
# is over 5 seeds; but over 30 with ECMP, where the longest flow is a matter of luck.
RUNS = """
ft100       one     nscc  mixed      -             176.2    176.2    176    176      0
ft100       one     rccc  mixed      -             177.4    177.4    177    177      0
ft100       shift   nscc  oblivious  -             204.7    235.7    216    249    385
ft100       shift   nscc  bitmap     -             194.6    204.0    202    206      8
ft100       shift   nscc  reps       -             198.2    211.0    207    219     47
ft100       shift   nscc  mixed      -             193.1    200.7    199    204      2
ft100       shift   rccc  mixed      -             194.5    202.9    202    205    142
ft100       shift   nscc  oblivious  slow          206.6    242.2    228    252    671
ft100       shift   nscc  bitmap     slow          194.9    208.1    205    210     84
ft100       shift   nscc  reps       slow          199.4    227.6    223    234    337
ft100       shift   nscc  mixed      slow          194.3    207.0    201    214     66
ft100       shift   nscc  oblivious  ecmp          349.9    746.9    668    995   2716
ft100       shift   nscc  reps       ack-each      187.7    192.8    191    195      0
ft100       shift   nscc  mixed      ack-each      186.3    190.8    189    192      0
ft100       shift   nscc  reps       ack-rarely    207.0    220.2    218    224    142
ft100       shift   nscc  mixed      ack-rarely    199.6    207.2    203    209      0
ft100       in8     nscc  mixed      -            1226.5   1333.2   1322   1346    421
ft100       in32    nscc  mixed      -            4810.9   5249.3   5228   5267   2246
ft100       in32    rccc  mixed      -            5246.6   5262.9   5262   5263   1685
ft100       in32    both  mixed      -            5247.1   5263.2   5263   5264   1685
ft100       in32    nscc  mixed      drop         4307.1   5523.8   5510   5537      0
ft100       in32    nscc  mixed      drop-sack    4249.2   5222.3   5217   5237      0
ft100       in127   nscc  mixed      -           20160.1  21044.1  21033  21060  72650
ft100       in127   rccc  mixed      -           20811.9  20890.7  20890  20891   6219
ft100-core4 shift   nscc  mixed      -             636.5    750.7    731    788   7644
ft100-core4 shift   rccc  mixed      -             694.2    735.9    731    740   9840
ft400       one     nscc  mixed      -              53.0     53.0     53     53      0
ls400       shift8  nscc  oblivious  -             187.3    206.3    201    213   3716
ls400       shift8  nscc  reps       -             182.0    190.3    187    193   1561
ls400       shift8  nscc  oblivious  slow          209.0    286.2    266    302  11878
ls400       shift8  nscc  reps       slow          194.7    245.2    235    263   8933
ls400       shift8  nscc  mixed      slow          194.2    204.9    202    209   6147
ls400-os4   shift8  nscc  oblivious  -             617.2    731.1    715    743  17661
ft100       near    nscc  mixed      -             166.9    166.9    167    167      0
ft100       in64s   nscc  mixed      -             473.3    560.8    554    572   3198
ft100       in64s   rccc  mixed      -             518.4    552.9    552    555   1588
ft100       out8    nscc  mixed      -            1312.1   1312.9   1313   1313      0
ft100       out8    rccc  mixed      -            1312.1   1312.9   1313   1313      0
ft100       a2a     nscc  mixed      -             258.3    263.1    263    263      0
ft100       a2a     rccc  mixed      -             251.1    294.3    288    308      0
ft400       bidi    nscc  mixed      -              53.2     53.2     53     53      0
ft400       bidi    rccc  mixed      -              53.7     53.7     54     54      0
"""


class Reference(ProgramTest):
    def measure(self, network, traffic, control, balancer, variant):
        size, pairs = TRAFFIC[traffic]
        (self.folder / "flows.txt").write_text(
            f"{len(pairs)}\n" + "".join(f"{a} {b} 3 100 {size:.0f} 0\n" for a, b in pairs))
        seeds = ", ".join(map(str, range(1, 31 if variant == "ecmp" else 6)))
        self.sim(f"--topology={NETWORKS[network]}", "--workload=flows.txt", "--transport=uet",
                 f"--cc={control}", f"--balancer={balancer}", "--scheduler=baseline", "--plots=0",
                 "--mtu=4086", UET + "Headers=htsim", f"--RngRun={seeds}",
                 *([f"--fault={SLOW[network]}"] if variant == "slow" else VARIANTS[variant]))
        figures = []
        for run in self.runs():
            lines = (self.results / run["folder"] / "fct.txt").read_text().splitlines()
            times = [int(line.split()[6]) / 1e3 for line in lines]
            figures.append((statistics.mean(times), max(times), run["trims"]))
        return map(statistics.mean, zip(*figures))

    def test_times_and_trims(self):
        for row in map(str.split, RUNS.strip().splitlines()):
            with self.subTest(row[:5]):
                mean, longest, trims = self.measure(*row[:5])
                its_mean, its_longest, low, high, its_trims = map(float, row[5:])
                tolerance = 0.01 if len(TRAFFIC[row[1]][1]) == 1 else 0.05
                self.assert_near(mean, its_mean, tolerance)
                if row[4] == "ecmp" or not low <= longest <= high:
                    self.assert_near(longest, its_longest, tolerance)
                if its_trims >= 1000:
                    self.assert_near(trims, its_trims, 0.25)


if __name__ == "__main__":
    unittest.main()
