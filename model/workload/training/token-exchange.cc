// SPDX-License-Identifier: GPL-2.0-only

#include "token-exchange.h"

#include "model/topology/machine.h"
#include "model/workload/models/call-keys.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// An uneven all-to-all has a size for each pair, and each rank a graph of its own.
constexpr uint32_t MAX_SKEWED_RANKS = 1024;

/// Kernels move whole vectors of so many bytes.
constexpr double VECTOR_BYTES = 16;

} // namespace

double
ReadSkew(const Call& call)
{
    return FractionKey(call, "skew", 0, 0, 10);
}

Grouping::Digit
FindWithinServer(Grouping::Digit digit, const WorkloadRequest& request)
{
    const uint32_t server = std::min(GetServerSize(request.topology), request.ranks);
    return {digit.stride,
            server % digit.stride == 0 ? std::gcd(digit.size, server / digit.stride) : 1};
}

TokenExchange::TokenExchange(const ModelShape& model,
                             TokenRoute route,
                             double skew,
                             Grouping::Digit experts,
                             const WorkloadRequest& request,
                             GraphWorkload& workload)
    : m_workload(workload),
      m_route(route)
{
    if (skew > 0 && experts.size > MAX_SKEWED_RANKS)
    {
        throw InputError(
            Concat("skew= is for at most ", MAX_SKEWED_RANKS, " expert-parallel ranks"));
    }
    if (experts.size == 1 || (route == TokenRoute::DIRECT && skew == 0))
    {
        m_route = TokenRoute::DIRECT;
        m_routes.pairs.assign(experts.size, static_cast<double>(model.topk) / experts.size);
        m_all = workload.AddGroup({{experts}}, Parallelism::EXPERT);
        return;
    }
    const Grouping::Digit server = FindWithinServer(experts, request);
    m_routes = RouteTokens(model, skew, experts.size, server.size);
    if (route == TokenRoute::DIRECT)
    {
        m_all = workload.AddGroup({{experts}}, Parallelism::EXPERT);
        return;
    }
    m_server = workload.AddGroup({{server}}, Parallelism::EXPERT);
    m_rail = workload.AddGroup({{{server.stride * server.size, experts.size / server.size}}},
                               Parallelism::EXPERT);
}

double
TokenExchange::GetLoad(uint32_t place) const
{
    return m_routes.pairs[place] * static_cast<double>(m_routes.pairs.size());
}

Operation
TokenExchange::MakeHop(uint32_t group, const std::vector<double>& shares, double bytes, bool back)
{
    std::vector<uint64_t> sizes(shares.size());
    std::transform(shares.begin(), shares.end(), sizes.begin(), [&](double share) {
        return static_cast<uint64_t>(
            std::min(VECTOR_BYTES * std::ceil(share * bytes / VECTOR_BYTES), 1e13));
    });
    // A hop that no token takes keeps its place, so that all ranks' graphs have the same labels.
    const uint64_t least =
        std::max<uint64_t>(*std::max_element(sizes.begin(), sizes.end()), 1) == 1;
    std::replace(sizes.begin(), sizes.end(), uint64_t{0}, least);
    Operation hop =
        m_workload.MakeCollective(CollectiveKind::ALL_TO_ALL,
                                  std::accumulate(sizes.begin(), sizes.end(), uint64_t{0}),
                                  group,
                                  Operation::URGENT);
    if (std::adjacent_find(sizes.begin(), sizes.end(), std::not_equal_to()) == sizes.end())
    {
        return hop;
    }
    const auto [entry, fresh] = m_tables.try_emplace({sizes, back}, m_workload.tables.size() + 1);
    if (fresh)
    {
        const size_t count = sizes.size();
        auto table = std::make_shared<std::vector<uint64_t>>(count * count);
        for (size_t i = 0; i < table->size(); ++i)
        {
            (*table)[i] = sizes[back ? i / count : i % count];
        }
        m_workload.tables.push_back(std::move(table));
    }
    hop.table = entry->second;
    return hop;
}

std::vector<Operation>
TokenExchange::List(uint32_t place, double bytes, bool back)
{
    if (m_route == TokenRoute::DIRECT)
    {
        return {MakeHop(m_all, m_routes.pairs, bytes, back)};
    }
    // A rank passes on what all ranks of its rail have for its server, its own tokens included.
    const uint32_t size = m_workload.groups[m_server].GetSize();
    const auto first = m_routes.ranks.begin() + (place - place % size);
    return {MakeHop(m_rail, m_routes.servers, bytes, back),
            MakeHop(m_server,
                    {first, first + size},
                    bytes * static_cast<double>(m_routes.servers.size()),
                    back)};
}

GraphWorkload
BuildTokenExchange(const Call& call, const WorkloadRequest& request, bool back)
{
    call.Expect(0,
                {"tokens",
                 "hidden",
                 "experts",
                 "topk",
                 "groups",
                 "top-groups",
                 "ep",
                 "route",
                 "skew",
                 "fp8"});
    const uint32_t ep = CountKey(call, "ep", request.ranks, 2, request.ranks);
    const TokenRoute route = ChooseKey(call, "route", TokenRoute::PER_SERVER, TOKEN_ROUTE_NAMES);
    ModelShape usual = FindModel("deepseek-v3");
    usual.groups =
        route == TokenRoute::PER_SERVER ? ep / FindWithinServer({1, ep}, request).size : 1;
    const uint32_t experts = CountKey(call, "experts", usual.experts, 1, 1 << 16);
    if (request.ranks % ep != 0 || experts % ep != 0)
    {
        throw InputError(Concat("ep=",
                                ep,
                                " must divide both the ",
                                experts,
                                " experts and the ",
                                request.ranks,
                                " NPUs"));
    }
    const ModelShape model = Reshape(usual, call);
    const double bytes =
        CountKey(call, "tokens", route == TokenRoute::DIRECT ? 128.0 : 4096.0, 1, 1 << 24) *
        GetTokenBytes(model, CountKey(call, "fp8", !back, 0, 1));

    GraphWorkload workload;
    const double skew = ReadSkew(call);
    TokenExchange exchange(model, route, skew, {1, ep}, request, workload);
    for (uint32_t place = 0; place < (skew > 0 ? ep : 1); ++place)
    {
        Graph graph;
        for (const Operation& hop : exchange.List(place, bytes, back))
        {
            graph.Add(hop);
        }
        workload.AddSharedGraph(std::move(graph), 0);
    }
    for (uint32_t rank = 0; rank < request.ranks; ++rank)
    {
        workload.graphOfRank.push_back(rank % workload.graphs.size());
    }
    return workload;
}

} // namespace ns3::themis
