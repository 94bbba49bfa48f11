# SPDX-License-Identifier: GPL-2.0-only
"""To which kind of parallelism generated models charge their exposed communication."""

import unittest

from test_training import ACTIVATION, FLOPS, FORWARD_NS, PARAMETERS, TrainingTest, fast, model

SLOW = "--topology=Switch(4,1Gbps,0)"
# Of a payload byte on those links, with its share of a packet's 82.
BYTE_NS = 8 * 4178 / 4096
LAYERS = "layers=2,parameters=1MiB,forward=1us,backward=1us"


class Exposed(TrainingTest):
    def exposed(self, *flags):
        run = self.run_one(*flags)
        parts = run["exposed_by_parallelism_ns"]
        self.assert_near(sum(parts.values()), run["exposed_total_ns"], 1e-9)
        return parts

    def test_each_model_has_the_kinds_that_it_is_divided_by(self):
        rows = "1\nl -1 10 ALLREDUCE 4096 10 ALLTOALL{} 4096 10 ALLREDUCE 4096 0\n"
        (self.folder / "hybrid").write_text(
            "HYBRID_TRANSFORMER model_parallel_NPU_group: 2\n" + rows.format(""))
        (self.folder / "experts").write_text(
            "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ep: 2 pp: 1 vpp: 1 ga: 1 "
            "all_gpus: 4 checkpoints: 0 checkpoint_initiates: 0\n" + rows.format("_EP"))
        for workload, kinds in [
            (model(2, "tp=4"), "tensor"),
            (model(2, "tp=4,sp=1"), "tensor"),
            (model(4, "pp=4,micro=4"), "pipeline"),
            (model(4, "pp=4,micro=8,pipeline=dualpipe"), "pipeline data"),
            (model(2, "zero=3"), "data"),
            (model(2, "cp=4,context=all-to-all"), "context data"),
            (model(2, "cp=4,context=ring"), "context data"),
            (model(2, "experts=4,topk=2,ep=4"), "expert data"),
            (model(2, "tp=2,pp=2,micro=2"), "tensor pipeline"),
            ("--workload=dispatch(tokens=1)", "expert"),
            ("--workload=resnet152", "data"),
            ("--workload=dlrm", "embedding data"),
            (f"--workload=scaffe({LAYERS})", "data"),
            (f"--workload=out-of-core({LAYERS},activations=2MiB,memory=1GiB)", "data"),
            ("--workload=data-parallel", "data"),
            ("--workload=stencil", "other"),
            ("--workload=hybrid", "tensor data"),
            ("--workload=experts", "tensor expert data"),
        ]:
            parts = self.exposed(SLOW, workload)
            # The checks and fences of a task program are brief.
            self.assertEqual({kind for kind in parts if parts[kind] > 1e-3 * sum(parts.values())},
                             set(kinds.split()), workload)

    def test_all_reduces_of_activations_and_of_gradients_are_told_apart(self):
        # Between two ranks an all-reduce sends its size once. A layer has four of activations.
        parts = self.exposed("--topology=FC(2,1Gbps,0)_FC(2,1Gbps,0)", "--peak-flops=1e18",
                             FLOPS[1], model(3, "tp=2,bucket=1GiB"))
        self.assert_near(parts["tensor"], 3 * 4 * ACTIVATION * BYTE_NS, 0.01)
        self.assert_near(parts["data"], 3 * 2 * PARAMETERS / 2 * BYTE_NS, 0.01)

    def test_the_bubble_is_the_pipelines_even_while_parameters_are_gathered(self):
        # A rank waits for three stages of two layers, but not after its own last pass.
        bubble = 3 * 2 * FORWARD_NS * (1 + 2 / 2)
        self.assert_near(self.exposed(fast(2, 4), *FLOPS, model(8, "pp=4,micro=4"))["pipeline"],
                         bubble, 0.01)
        # The first stage waits for its first third of a layer, and so the other three do too.
        parts = self.exposed("--topology=FC(2,100Gbps,0)_Switch(4,100000Gbps,0)", *FLOPS,
                             model(8, "pp=4,micro=4,zero=1,overlap=1,bucket=1"))
        self.assert_near(parts["pipeline"], bubble + 3 / 4 * PARAMETERS / 3 * BYTE_NS / 100, 0.005)


if __name__ == "__main__":
    unittest.main()
