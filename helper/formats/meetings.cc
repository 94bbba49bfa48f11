// SPDX-License-Identifier: GPL-2.0-only

#include "meetings.h"

#include "model/topology/text.h"
#include "model/topology/themis-error.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

using Type = Operation::Type;

std::string
Describe(const Operation& operation)
{
    return Concat(operation.type == Type::COLLECTIVE ? ToString(operation.kind)
                  : operation.type == Type::SEND     ? "send"
                                                     : "receive",
                  " of ",
                  operation.amount,
                  " bytes",
                  IsRooted(operation.kind) ? Concat(" with root ", operation.peer) : "");
}

std::string
Locate(const std::string& prefix, const Meetings::Place& place)
{
    return Concat(prefix, ".", place.rank, ".et: record ", place.index + 2, ": node ", place.id);
}

} // namespace

Meetings::Meetings(const Workload& workload)
    : m_workload(workload)
{
}

void
Meetings::Add(Operation& operation, const Place& place)
{
    if (!operation.Communicates())
    {
        return;
    }
    const uint32_t peer = place.rank + operation.peer;
    Series& series =
        m_series[operation.type == Type::COLLECTIVE
                     ? std::array{Graph::NONE,
                                  operation.group,
                                  m_workload.groups[operation.group].Identify(place.rank)}
                 : operation.type == Type::SEND ? std::array{place.rank, peer, operation.label}
                                                : std::array{peer, place.rank, operation.label}];
    const uint32_t number = series.reached[place.rank]++;
    if (number == series.meetings.size())
    {
        series.meetings.push_back(m_meetings.size());
        m_meetings.push_back({operation, {}});
    }
    Meeting& meeting = m_meetings[operation.label = series.meetings[number]];
    if (meeting.first.kind != operation.kind || meeting.first.amount != operation.amount ||
        (IsRooted(operation.kind) && meeting.first.peer != operation.peer))
    {
        throw InputError(Concat("this ",
                                Describe(operation),
                                " meets rank ",
                                meeting.places[0].rank,
                                "'s ",
                                Describe(meeting.first),
                                " (node ",
                                meeting.places[0].id,
                                ")"));
    }
    meeting.places.push_back(place);
}

void
Meetings::Check(const std::string& prefix) const
{
    // In one graph of all ranks, a meeting comes after what its ends wait for, and before what
    // waits for them.
    Graph all;
    for (const Meeting& meeting : m_meetings)
    {
        const Place& first = meeting.places[0];
        const bool collective = meeting.first.type == Type::COLLECTIVE;
        if (meeting.places.size() <
            (collective ? m_workload.groups[meeting.first.group].GetSize() : 2))
        {
            std::vector<uint32_t> ranks =
                collective ? m_workload.groups[meeting.first.group].List(first.rank)
                           : std::vector{first.rank + meeting.first.peer};
            for (const Place& place : meeting.places)
            {
                ranks.erase(std::remove(ranks.begin(), ranks.end(), place.rank), ranks.end());
            }
            throw InputError(Concat(Locate(prefix, first),
                                    ": rank ",
                                    ranks[0],
                                    " has nothing to match this ",
                                    Describe(meeting.first)));
        }
        all.Add({});
    }
    for (const Graph& graph : m_workload.graphs)
    {
        const uint32_t offset = all.operations.size();
        for (uint32_t index = 0; index < graph.operations.size(); ++index)
        {
            all.Add({});
        }
        for (uint32_t index = 0; index < graph.operations.size(); ++index)
        {
            const Operation& operation = graph.operations[index];
            all.Order(offset + index,
                      operation.Communicates() && operation.type != Type::RECEIVE ? operation.label
                                                                                  : Graph::NONE);
            for (auto [edge, end] = graph.GetEdges(index); edge != end; ++edge)
            {
                all.Order(offset + index, offset + edge->to);
                all.Order(operation.Communicates() && operation.type != Type::SEND ? operation.label
                                                                                   : Graph::NONE,
                          offset + edge->to);
            }
        }
    }
    if (all.Seal())
    {
        std::vector<bool> reached(all.operations.size());
        for (uint32_t index : all.Sort())
        {
            reached[index] = true;
        }
        const Meeting& meeting =
            m_meetings[std::find(reached.begin(), reached.end(), false) - reached.begin()];
        throw InputError(Concat(Locate(prefix, meeting.places[0]),
                                ": this ",
                                Describe(meeting.first),
                                " can never end, since ranks wait for each other in a cycle"));
    }
}

} // namespace ns3::themis
