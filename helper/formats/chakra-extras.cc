// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-extras.h"

#include "model/core/text.h"
#include "model/schedule/planner.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// \return the digits in which these ranks differ, if they are such a group at all
Grouping
GuessDigits(const std::vector<uint32_t>& ranks)
{
    Grouping grouping;
    for (size_t step = 1; step < ranks.size() && ranks[step] > ranks[0];)
    {
        Grouping::Digit digit{ranks[step] - ranks[0], 2};
        while (step * digit.size < ranks.size() &&
               ranks[step * digit.size] == ranks[0] + digit.size * digit.stride)
        {
            ++digit.size;
        }
        grouping.digits.push_back(digit);
        step *= digit.size;
    }
    return grouping;
}

} // namespace

ChakraExtras::ChakraExtras(GraphWorkload& workload)
    : m_workload(workload)
{
}

void
ChakraExtras::Apply(const ChakraNode& node, Operation& operation)
{
    ++m_operations;
    if (!operation.Communicates())
    {
        const double rest = node.Find("themis_rest_ps").value_or(0);
        if (!(std::abs(rest) <= 1e6))
        {
            throw InputError("themis_rest_ps must be within a microsecond");
        }
        operation.amount =
            std::max<int64_t>(static_cast<int64_t>(operation.amount) + std::llround(rest), 0);
        if (const auto unit = node.texts.find("themis_unit"); unit != node.texts.end())
        {
            operation.type =
                static_cast<Operation::Type>(Choose("unit", unit->second, CHAKRA_UNITS));
        }
        return;
    }
    if (const auto kind = node.texts.find("themis_parallelism"); kind != node.texts.end())
    {
        operation.parallelism =
            static_cast<Parallelism>(Choose("parallelism", kind->second, PARALLELISM_NAMES));
    }
    const auto isTooLarge = [](uint64_t bytes) { return bytes > MAX_COLLECTIVE_BYTES; };
    if (!node.sizes.empty() &&
        (operation.kind != CollectiveKind::ALL_TO_ALL ||
         node.sizes.size() != m_workload.groups[operation.group].GetSize() ||
         std::any_of(node.sizes.begin(), node.sizes.end(), isTooLarge) ||
         std::accumulate(node.sizes.begin(), node.sizes.end(), uint64_t{0}) != operation.amount))
    {
        throw InputError("themis_sizes must divide an all-to-all's comm_size among its group");
    }
    if (node.Find("themis_bytes") && HasPartAsInput(operation.kind))
    {
        // comm_size is rounded up to a whole part.
        const uint64_t bytes = node.GetCount("themis_bytes", operation.amount);
        const uint32_t members = m_workload.groups[operation.group].GetSize();
        operation.amount = operation.amount - bytes < members
                               ? bytes
                               : throw InputError("themis_bytes does not agree with comm_size");
    }
    m_eager = m_eager || node.Find("themis_eager").value_or(0) != 0;
    m_exchanges.push_back({static_cast<uint32_t>(m_workload.graphs.size() - 1),
                           static_cast<uint32_t>(m_workload.graphs.back().operations.size()),
                           static_cast<uint32_t>(node.GetCount("comm_tag", INT32_MAX)),
                           node.Find("themis_family")
                               ? std::optional<uint32_t>(node.GetCount("themis_family", INT32_MAX))
                               : std::nullopt,
                           node.sizes});
}

Operation&
ChakraExtras::Get(const Exchange& exchange) const
{
    return m_workload.graphs[exchange.rank].operations[exchange.index];
}

void
ChakraExtras::Restore()
{
    m_workload.eagerSends = m_workload.eagerSends || m_eager;
    RestoreTables();
    size_t operations = 0;
    for (const Graph& graph : m_workload.graphs)
    {
        operations += graph.operations.size();
    }
    // Tags take the place of the labels that the matcher gave, so those of a match must agree.
    std::map<uint32_t, uint32_t> tags;
    const auto agrees = [&](const Exchange& exchange) {
        return tags.try_emplace(Get(exchange).label, exchange.tag).first->second == exchange.tag;
    };
    if (m_operations == operations && m_workload.inputs.empty() &&
        std::all_of(m_exchanges.begin(), m_exchanges.end(), agrees) && RestoreFamilies())
    {
        ShareGraphs();
    }
}

void
ChakraExtras::RestoreTables()
{
    std::map<uint32_t, std::map<uint32_t, const Exchange*>> matches; // By label and rank.
    for (const Exchange& exchange : m_exchanges)
    {
        if (!exchange.sizes.empty())
        {
            matches[Get(exchange).label][exchange.rank] = &exchange;
        }
    }
    std::map<std::vector<uint64_t>, uint32_t> tables;
    for (const auto& [label, members] : matches)
    {
        const Exchange& first = *members.begin()->second;
        if (members.size() != first.sizes.size())
        {
            throw InputError(Concat(m_workload.files.back(),
                                    ": only some members of an all-to-all have themis_sizes"));
        }
        std::vector<uint64_t> table;
        for (const uint32_t rank : m_workload.groups[Get(first).group].List(first.rank))
        {
            const std::vector<uint64_t>& row = members.at(rank)->sizes;
            table.insert(table.end(), row.begin(), row.end());
        }
        const auto [entry, fresh] = tables.try_emplace(table, m_workload.tables.size() + 1);
        if (fresh)
        {
            m_workload.tables.push_back(std::make_shared<std::vector<uint64_t>>(std::move(table)));
        }
        for (const auto& [rank, member] : members)
        {
            Get(*member).table = entry->second;
        }
        m_workload.inputs.erase(label);
    }
}

bool
ChakraExtras::RestoreFamilies()
{
    std::map<uint32_t, Grouping> families;
    std::map<uint32_t, uint32_t> familyOfGroup;
    for (const Exchange& exchange : m_exchanges)
    {
        if (Get(exchange).type != Operation::Type::COLLECTIVE)
        {
            continue;
        }
        if (!exchange.family)
        {
            return false;
        }
        const auto [entry, fresh] =
            familyOfGroup.try_emplace(Get(exchange).group, *exchange.family);
        if (!fresh && entry->second == *exchange.family)
        {
            continue;
        }
        const std::vector<uint32_t>& ranks = m_workload.groups[entry->first].ranks;
        const Grouping& family =
            families.try_emplace(*exchange.family, GuessDigits(ranks)).first->second;
        if (!fresh || family.GetSize() != ranks.size() ||
            std::any_of(ranks.begin(),
                        ranks.end(),
                        [&](uint32_t rank) { return family.Identify(rank) != ranks[0]; }) ||
            family.List(ranks[0]) != ranks)
        {
            return false;
        }
    }
    std::map<uint32_t, uint32_t> indices;
    m_workload.groups.clear();
    for (const auto& [number, family] : families)
    {
        indices[number] = m_workload.AddGroup(family);
    }
    for (const Exchange& exchange : m_exchanges)
    {
        Operation& operation = Get(exchange);
        operation.label = exchange.tag;
        operation.group =
            operation.type == Operation::Type::COLLECTIVE ? indices.at(*exchange.family) : 0;
    }
    return true;
}

void
ChakraExtras::ShareGraphs()
{
    std::map<Graph, uint32_t> distinct;
    for (uint32_t rank = 0; rank < m_workload.graphs.size(); ++rank)
    {
        m_workload.graphOfRank[rank] =
            distinct.try_emplace(std::move(m_workload.graphs[rank]), distinct.size()).first->second;
    }
    m_workload.graphs.assign(distinct.size(), Graph());
    while (!distinct.empty())
    {
        const auto entry = distinct.extract(distinct.begin());
        m_workload.graphs[entry.mapped()] = std::move(entry.key());
    }
}

} // namespace ns3::themis
