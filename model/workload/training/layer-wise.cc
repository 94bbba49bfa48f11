// SPDX-License-Identifier: GPL-2.0-only

#include "layer-wise.h"

#include "model/core/text.h"
#include "model/core/units.h"
#include "model/schedule/planner.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

namespace
{

using Type = Operation::Type;

/// One layer's share of the whole model's totals.
struct LayerShare
{
    explicit LayerShare(const Call& call)
        : layers(ParseCount(call.Get("layers"), 1, 100'000)),
          bytes(ParseBytes(call.Get("parameters")) / layers),
          forward{Type::COMPUTE, ParsePicoseconds(call.Get("forward")) / layers},
          backward{Type::COMPUTE, ParsePicoseconds(call.Get("backward")) / layers}
    {
    }

    uint32_t layers;
    uint64_t bytes;
    Operation forward;
    Operation backward;
};

bool
IsOn(const Call& call, const char* key)
{
    return ParseCount(call.Find(key).value_or("1"), 0, 1) == 1;
}

} // namespace

GraphWorkload
BuildScaffe(const Call& call, uint32_t ranks)
{
    call.Expect(0, {"layers", "parameters", "forward", "backward", "overlap"});
    const LayerShare layer(call);
    const bool overlap = IsOn(call, "overlap");
    GraphWorkload workload;
    const uint32_t all = workload.AddGroup({{{1, ranks}}}, Parallelism::DATA);
    Graph graph;
    uint32_t last = Graph::NONE;
    for (uint32_t i = 0; i < layer.layers; ++i)
    {
        const uint32_t parameters =
            graph.Add(workload.MakeCollective(CollectiveKind::BROADCAST, layer.bytes, all),
                      {overlap ? Graph::NONE : last});
        last = graph.Add(layer.forward, {last, parameters});
    }
    for (uint32_t i = 0; i < layer.layers; ++i)
    {
        last = graph.Add(layer.backward, {last});
        const uint32_t gradients =
            graph.Add(workload.MakeCollective(CollectiveKind::REDUCE, layer.bytes, all), {last});
        last = overlap ? last : gradients;
    }
    workload.AddSharedGraph(std::move(graph), ranks);
    return workload;
}

GraphWorkload
BuildOutOfCore(const Call& call, uint32_t ranks)
{
    call.Expect(0,
                {"layers",
                 "parameters",
                 "forward",
                 "backward",
                 "activations",
                 "memory",
                 "link",
                 "prefetch"});
    const LayerShare layer(call);
    const bool prefetch = IsOn(call, "prefetch");
    const uint64_t state =
        std::max<uint64_t>(ParseBytes(call.Get("activations")) / layer.layers, 1);
    const uint64_t memory = ParseBytes(call.Get("memory"));
    const uint64_t room = (memory - std::min(memory, layer.bytes * layer.layers)) / state;
    if (room < std::min(layer.layers, 2U))
    {
        throw InputError("memory= must hold the parameters, and the activations of two layers");
    }
    const uint32_t evicted = layer.layers - std::min<uint64_t>(room, layer.layers);
    const double copyPs =
        8e12 * static_cast<double>(state) /
        static_cast<double>(
            std::max<uint64_t>(ParseRate(call.Find("link").value_or("128Gbps")), 1));
    CheckDuration(copyPs);

    GraphWorkload workload;
    const uint32_t all = workload.AddGroup({{{1, ranks}}}, Parallelism::DATA);
    Graph graph;
    // Layer i takes the place of layer i - room. On demand that is emptied or filled only when the
    // computation is due; with prefetch, as soon as it can be.
    std::vector<uint32_t> computed;
    for (uint32_t i = 0; i < layer.layers; ++i)
    {
        const uint32_t before = i > 0 ? computed[i - 1] : Graph::NONE;
        const uint32_t freed = i < room ? Graph::NONE
                                        : graph.Add({Type::TO_HOST, static_cast<uint64_t>(copyPs)},
                                                    {prefetch ? computed[i - room] : before});
        computed.push_back(graph.Add(layer.forward, {before, freed}));
    }
    uint32_t last = computed.back();
    for (uint32_t i = layer.layers; i-- > 0;)
    {
        const uint32_t fetched = i >= evicted
                                     ? Graph::NONE
                                     : graph.Add({Type::FROM_HOST, static_cast<uint64_t>(copyPs)},
                                                 {prefetch ? computed[i + room] : last});
        computed[i] = last = graph.Add(layer.backward, {last, fetched});
        graph.Add(workload.MakeCollective(CollectiveKind::ALL_REDUCE, layer.bytes, all), {last});
    }
    workload.AddSharedGraph(std::move(graph), ranks);
    return workload;
}

} // namespace ns3::themis
