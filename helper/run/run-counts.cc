// SPDX-License-Identifier: GPL-2.0-only

#include "run-counts.h"

#include "model/core/byte-packing.h"
#include "model/fabric/fabric-net-device.h"
#include "model/fabric/fabric-switch.h"
#include "model/mpi/ranks.h"

#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr size_t DEEPEST_QUEUES = 3;

void
KeepDeepest(std::vector<RunCounts::Queue>& queues)
{
    std::sort(queues.begin(), queues.end(), [](const auto& a, const auto& b) {
        return std::tie(b.bytes, a.dimension, a.device) < std::tie(a.bytes, b.dimension, b.device);
    });
    queues.resize(std::min(queues.size(), DEEPEST_QUEUES));
}

template <typename Counts, typename Visit>
void
VisitSums(Counts& counts, Visit visit)
{
    auto& counters = counts.counters;
    for (auto* sum : {&counters.packetHops,
                      &counters.ackHops,
                      &counters.drops,
                      &counters.pfcPauses,
                      &counters.ecnMarks,
                      &counters.trims,
                      &counters.linkRetries,
                      &counters.watchdogTrips,
                      &counters.retransmissions})
    {
        visit(*sum);
    }
    for (auto& dimension : counts.payload)
    {
        visit(dimension.bytes);
        visit(dimension.collectiveBytes);
    }
    for (auto* list : {&counts.sums.activities,
                       &counts.sums.parallelisms,
                       &counts.sums.calls,
                       &counts.sums.callTimes})
    {
        std::for_each(list->begin(), list->end(), visit);
    }
    visit(counts.sums.communicating);
    visit(counts.flowTimePs);
    visit(counts.replans);
    visit(counts.verified);
}

std::string
PackCounts(const RunCounts& counts)
{
    std::string bytes;
    Pack(bytes, counts.ListSums());
    Pack(bytes, counts.flows.ListBins());
    Pack(bytes, counts.counters.maxQueueBytes);
    Pack(bytes, counts.unfinished);
    Pack(bytes, counts.simulatedHops);
    Pack(bytes, counts.completion.GetTimeStep());
    Pack(bytes, counts.failure);
    for (const RunCounts::Queue& queue : counts.queues)
    {
        Pack(bytes, queue.bytes);
        Pack(bytes, queue.dimension);
        Pack(bytes, queue.device);
        Pack(bytes, queue.from);
        Pack(bytes, queue.to);
    }
    return bytes;
}

void
AddPacked(RunCounts& counts, Unpacker bytes)
{
    counts.Add(bytes.TakeVector<long double>());
    for (const FlowTally::Bin& bin : bytes.TakeVector<FlowTally::Bin>())
    {
        counts.flows.Add(bin);
    }
    counts.counters.maxQueueBytes = std::max(counts.counters.maxQueueBytes, bytes.Take<uint64_t>());
    counts.unfinished += bytes.Take<uint64_t>();
    counts.simulatedHops += bytes.Take<uint64_t>();
    counts.completion = Max(counts.completion, TimeStep(bytes.Take<int64_t>()));
    const std::string failure = bytes.TakeText();
    counts.failure = counts.failure.empty() ? failure : counts.failure;
    while (!bytes.IsAtEnd())
    {
        counts.queues.push_back({bytes.Take<uint64_t>(),
                                 bytes.Take<uint32_t>(),
                                 bytes.Take<uint32_t>(),
                                 bytes.TakeText(),
                                 bytes.TakeText()});
    }
}

} // namespace

void
RunCounts::AddReused(uint64_t parts, const BlockGauge::Traffic& traffic)
{
    reused += parts;
    flows.Add({}, traffic.flows);
    counters.packetHops += traffic.packetHops;
    counters.ackHops += traffic.ackHops;
    counters.pfcPauses += traffic.pauses;
    for (size_t d = 0; d < payload.size(); ++d)
    {
        payload[d].bytes += traffic.payloadBytes[d];
        payload[d].collectiveBytes += traffic.payloadBytes[d];
    }
}

void
RunCounts::AddPayload(const MessageTransport& transport)
{
    const MessageTransport::Counters own = transport.GetCounters();
    for (size_t d = 0; d < payload.size(); ++d)
    {
        payload[d].bytes += own.dimensions[d].bytes;
        payload[d].collectiveBytes += own.dimensions[d].collectiveBytes;
    }
}

std::vector<long double>
RunCounts::ListSums() const
{
    std::vector<long double> values;
    VisitSums(*this, [&](auto value) { values.push_back(value); });
    return values;
}

void
RunCounts::Add(const std::vector<long double>& values, uint32_t times)
{
    auto value = values.begin();
    VisitSums(*this, [&](auto& sum) {
        sum += static_cast<std::decay_t<decltype(sum)>>(*value++ * times);
    });
}

std::vector<RunCounts::Queue>
ListDeepestQueues(Fabric& fabric)
{
    const NetworkGraph& graph = fabric.GetRoutes().GetNetwork();
    std::vector<RunCounts::Queue> queues;
    for (uint32_t device = 0; device < 2 * graph.links.size(); ++device)
    {
        const GraphLink& link = graph.links[device / 2];
        const int end = static_cast<int>(device % 2);
        const auto [node, port] = fabric.GetSymmetry().Fold(fabric.GetRoutes(), link, end);
        const uint64_t bytes = fabric.GetNode(node).GetPort(port).GetMaxQueuedBytes();
        // An edge list's links are not in the order of their dimensions.
        if (bytes > 0 &&
            (queues.size() < DEEPEST_QUEUES || std::pair(bytes, queues.back().dimension) >
                                                   std::pair(queues.back().bytes, link.dimension)))
        {
            queues.push_back({bytes,
                              link.dimension,
                              device,
                              graph.GetName(link.nodes[end]),
                              graph.GetName(link.nodes[1 - end])});
            KeepDeepest(queues);
        }
    }
    return queues;
}

RunCounts
MergeRanks(RunCounts own)
{
    const std::vector<std::string> all = GatherFromRanks(PackCounts(own));
    for (uint32_t rank = 0; rank < all.size(); ++rank)
    {
        if (rank != GetOwnRank())
        {
            AddPacked(own, Unpacker(all[rank]));
        }
    }
    KeepDeepest(own.queues);
    return own;
}

} // namespace ns3::themis
