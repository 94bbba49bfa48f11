// SPDX-License-Identifier: GPL-2.0-only

#include "lowering.h"

#include "dependences.h"
#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <map>
#include <set>

namespace ns3::themis
{

namespace
{

using Type = Operation::Type;
using Group = TaskList::Group;

/// Each rank runs the program, and a part that all use has a dependence for each pair.
constexpr uint32_t MAX_RANKS = 4096;
constexpr uint64_t COMMAND_BYTES = 64;
constexpr uint8_t CONTROL_PRIORITY = 0;
constexpr uint32_t CALLS_IN_A_CHECK = 16;
/// So many ranks that need the same data get it by a broadcast.
constexpr size_t LEAST_BROADCAST = 3;

std::vector<std::string>
ListCalls(const TaskProgram& program, uint32_t ranks, uint32_t rank)
{
    try
    {
        return TaskList(program, ranks, rank).calls;
    }
    catch (const InputError& error)
    {
        throw InputError(
            Concat("the copy of rank ", rank, " diverges from that of rank 0: ", error.what()));
    }
}

class Lowering
{
  public:
    Lowering(const TaskProgram& program, uint32_t ranks, const Control& control)
        : m_control(control),
          m_list(program, ranks, 0),
          m_analysis(control.central ? AnalyseCentrally(m_list) : AnalyseInShards(m_list)),
          m_analysed(ranks, Graph::NONE),
          m_informed(m_analysed)
    {
        m_workload.graphs.resize(ranks);
        const auto own = std::make_shared<const std::vector<std::string>>(m_list.calls);
        for (uint32_t rank = 0; rank < ranks; ++rank)
        {
            m_workload.graphOfRank.push_back(rank);
            if (!control.central)
            {
                std::vector<std::string> calls = rank == 0 ? *own : ListCalls(program, ranks, rank);
                m_workload.calls.push_back(
                    calls == *own
                        ? own
                        : std::make_shared<const std::vector<std::string>>(std::move(calls)));
            }
        }
    }

    GraphWorkload Run()
    {
        for (size_t launch = 0; launch < m_list.groups.size(); ++launch)
        {
            const Group& group = m_list.groups[launch];
            if (!m_control.central)
            {
                AnalyseCoarsely(m_analysis.fences[launch]);
                CheckUpTo(group.call + 1, CALLS_IN_A_CHECK);
            }
            std::vector<uint32_t> cleared;
            for (uint32_t point = 0; point < group.points; ++point)
            {
                cleared.push_back(Clear(m_list.GetOwner(group, point)));
            }
            Supply(group);
            for (uint32_t point = 0; point < group.points; ++point)
            {
                AddTask(group, point, cleared[point]);
            }
        }
        if (!m_control.central)
        {
            CheckUpTo(m_list.calls.size(), 1);
        }
        std::for_each(m_workload.graphs.begin(),
                      m_workload.graphs.end(),
                      std::mem_fn(&Graph::Seal));
        return std::move(m_workload);
    }

  private:
    /// What a rank has of a part's latest value.
    struct Copy
    {
        uint32_t operation = Graph::NONE;
        uint64_t bytes = 0;
    };

    struct Value
    {
        Dependence::Tasks producers;
        std::map<uint32_t, Copy> copies; ///< by rank; none while it is still to be summed
        std::map<uint32_t, std::vector<uint32_t>> departures; ///< by rank, what sends it away
    };

    /// Each rank's operation, or several.
    using Waits = std::map<uint32_t, std::vector<uint32_t>>;

    uint32_t Add(uint32_t rank, const Operation& operation, const std::vector<uint32_t>& after)
    {
        if (++m_operations > Graph::MAX_OPERATIONS)
        {
            throw InputError(Concat("the program comes to more than ",
                                    Graph::MAX_OPERATIONS,
                                    " operations, which is the limit"));
        }
        Graph& graph = m_workload.graphs[rank];
        const uint32_t index = graph.Add(operation, after);
        graph.Order(operation.Communicates() && operation.priority != CONTROL_PRIORITY
                        ? m_informed[rank]
                        : Graph::NONE,
                    index);
        return index;
    }

    /// \return the send and the receive
    std::pair<uint32_t, uint32_t> AddMessage(uint32_t from,
                                             uint32_t to,
                                             uint64_t bytes,
                                             uint32_t after,
                                             uint8_t priority)
    {
        const auto distance = static_cast<int32_t>(to - from);
        ++m_label;
        return {Add(from, {Type::SEND, bytes, {}, 0, distance, m_label, 0, priority}, {after}),
                Add(to, {Type::RECEIVE, bytes, {}, 0, -distance, m_label, 0, priority}, {})};
    }

    /// \param members and what each waits for \return each one's operation
    std::map<uint32_t, uint32_t> AddCollective(CollectiveKind kind,
                                               uint64_t bytes,
                                               const Waits& members,
                                               uint32_t root,
                                               uint8_t priority = 128)
    {
        std::vector<uint32_t> ranks;
        for (const auto& [rank, after] : members)
        {
            ranks.push_back(rank);
        }
        const auto [group, fresh] = m_groups.try_emplace(ranks, m_workload.groups.size());
        if (fresh)
        {
            m_workload.AddGroup({{}, ranks});
        }
        Operation collective = m_workload.MakeCollective(kind, bytes, group->second, priority);
        collective.peer = static_cast<int32_t>(std::lower_bound(ranks.begin(), ranks.end(), root) -
                                               ranks.begin());
        collective.label = ++m_label;
        std::map<uint32_t, uint32_t> operations;
        for (const auto& [rank, after] : members)
        {
            operations[rank] = Add(rank, collective, after);
        }
        return operations;
    }

    /// A wait, since --compute-scale is for the tasks alone.
    void Analyse(uint32_t rank)
    {
        m_analysed[rank] = Add(rank, {Type::WAIT, m_control.analysisPs}, {m_analysed[rank]});
    }

    /// A fence holds up analysis, not the tasks that are analysed already.
    void AnalyseCoarsely(bool fence)
    {
        Waits all;
        for (uint32_t rank = 0; rank < m_analysed.size(); ++rank)
        {
            Analyse(rank);
            all[rank] = {m_analysed[rank]};
        }
        for (const auto& [rank, barrier] :
             fence ? AddCollective(CollectiveKind::BARRIER, 0, all, 0, CONTROL_PRIORITY)
                   : std::map<uint32_t, uint32_t>())
        {
            m_analysed[rank] = barrier;
        }
    }

    /// Nothing waits for a check but the end of the program.
    void CheckUpTo(uint32_t calls, uint32_t least)
    {
        if (calls - m_checked < least || m_analysed.size() == 1)
        {
            return;
        }
        for (uint32_t rank = 0; rank < m_analysed.size(); ++rank)
        {
            Add(rank,
                {Type::CHECK, uint64_t{calls - m_checked} * sizeof(uint64_t), {}, 0, 0, m_checked},
                {m_analysed[rank]});
        }
        m_checked = calls;
    }

    uint64_t GetBytes(const TaskRuntime::Access& access) const
    {
        return access.bytes > 0 ? access.bytes : m_list.regions[access.region].bytesPerPart;
    }

    /// Brings each rank what its tasks of a launch will read.
    void Supply(const Group& group)
    {
        std::map<TaskList::Part, std::map<uint32_t, uint64_t>> wanted; // Bytes, by rank.
        for (uint32_t point = 0; point < group.points; ++point)
        {
            for (size_t i = 0; i < group.accesses.size(); ++i)
            {
                const TaskRuntime::Access& access = group.accesses[i];
                const Dependence::Tasks& producers =
                    m_analysis.dependences[group.firstTask + point][i].producers;
                if (access.mode == Mode::REDUCE || !producers)
                {
                    continue;
                }
                const TaskList::Part part = m_list.GetPart(access, point);
                if (Value& value = m_values[part];
                    !value.producers || value.producers->front() != producers->front())
                {
                    value = {producers, {}, {}};
                }
                uint64_t& bytes = wanted[part][m_list.GetOwner(group, point)];
                bytes = std::max(bytes, GetBytes(access));
            }
        }
        for (const auto& [part, readers] : wanted)
        {
            Value& value = m_values[part];
            const uint64_t whole = m_list.regions[part.first].bytesPerPart;
            if (value.copies.empty())
            {
                Gather(value, whole, readers);
            }
            Distribute(value, whole, readers);
        }
    }

    /// Makes the first whole copies: where it was written, or by summing what several ranks have.
    void Gather(Value& value, uint64_t bytes, const std::map<uint32_t, uint64_t>& readers)
    {
        Waits members;
        for (uint32_t task : *value.producers)
        {
            members[m_tasks[task].first].push_back(m_tasks[task].second);
        }
        if (const auto& [rank, after] = *members.begin(); members.size() == 1)
        {
            value.copies[rank] = {Add(rank, {}, after), bytes};
            return;
        }
        for (const auto& [rank, wanted] : readers)
        {
            members[rank];
        }
        const uint32_t root = readers.begin()->first;
        const bool one = readers.size() == 1;
        for (const auto& [rank, operation] :
             AddCollective(one ? CollectiveKind::REDUCE : CollectiveKind::ALL_REDUCE,
                           bytes,
                           members,
                           root))
        {
            value.departures[rank].push_back(operation);
            if (!one || rank == root)
            {
                value.copies[rank] = {operation, bytes};
            }
        }
    }

    void Distribute(Value& value, uint64_t whole, const std::map<uint32_t, uint64_t>& readers)
    {
        const auto [source, held] =
            *std::find_if(value.copies.begin(), value.copies.end(), [&](const auto& entry) {
                return entry.second.bytes == whole;
            });
        Waits members;
        uint64_t most = 0;
        for (const auto& [rank, bytes] : readers)
        {
            if (value.copies[rank].bytes < bytes)
            {
                members[rank];
                most = std::max(most, bytes);
            }
        }
        if (members.size() < LEAST_BROADCAST)
        {
            for (const auto& [rank, after] : members)
            {
                const auto [send, receive] =
                    AddMessage(source, rank, readers.at(rank), held.operation, 128);
                value.departures[source].push_back(send);
                value.copies[rank] = {receive, readers.at(rank)};
            }
            return;
        }
        members[source] = {held.operation};
        for (const auto& [rank, operation] :
             AddCollective(CollectiveKind::BROADCAST, most, members, source))
        {
            value.departures[rank].push_back(operation);
            value.copies[rank] = rank == source ? value.copies[rank] : Copy{operation, most};
        }
    }

    /// Analyses a task of a rank. \return the operation after which that rank knows of it
    uint32_t Clear(uint32_t rank)
    {
        const uint32_t analyst = m_control.central ? 0 : rank;
        Analyse(analyst);
        if (rank != analyst)
        {
            const auto [send, receive] =
                AddMessage(0, rank, COMMAND_BYTES, m_analysed[0], CONTROL_PRIORITY);
            return m_informed[rank] = receive;
        }
        return m_informed[rank] = m_analysed[rank];
    }

    void AddTask(const Group& group, uint32_t point, uint32_t cleared)
    {
        const uint32_t rank = m_list.GetOwner(group, point);
        std::vector<uint32_t> after = {cleared};
        for (size_t i = 0; i < group.accesses.size(); ++i)
        {
            // Each rank has copies of its own, so only the data of other ranks' tasks is waited
            // for.
            const Dependence& dependence = m_analysis.dependences[group.firstTask + point][i];
            for (size_t j = 0; dependence.after && j < dependence.after->size(); ++j)
            {
                if (const auto [where, operation] = m_tasks[(*dependence.after)[j]]; where == rank)
                {
                    after.push_back(operation);
                }
            }
            const TaskRuntime::Access& access = group.accesses[i];
            Value& value = m_values[m_list.GetPart(access, point)];
            if (access.mode != Mode::REDUCE && dependence.producers)
            {
                after.push_back(value.copies.at(rank).operation);
            }
            if (access.mode != Mode::READ)
            {
                after.insert(after.end(),
                             value.departures[rank].begin(),
                             value.departures[rank].end());
            }
        }
        m_tasks.emplace_back(rank, Add(rank, {Type::COMPUTE, group.picoseconds}, after));
    }

    Control m_control;
    TaskList m_list;
    Analysis m_analysis;
    GraphWorkload m_workload;
    std::vector<uint32_t> m_analysed; ///< each rank's last operation of analysis
    std::vector<uint32_t>
        m_informed; ///< by which it knows of its tasks so far, and may move their data
    std::vector<std::pair<uint32_t, uint32_t>> m_tasks; ///< the rank and operation of each
    std::map<TaskList::Part, Value> m_values;
    std::map<std::vector<uint32_t>, uint32_t> m_groups;
    uint32_t m_label = 0;
    uint32_t m_checked = 0; ///< calls
    uint64_t m_operations = 0;
};

} // namespace

GraphWorkload
LowerProgram(const TaskProgram& program,
             uint32_t ranks,
             const Control& control,
             Parallelism parallelism)
{
    if (ranks > MAX_RANKS)
    {
        throw InputError(Concat("a task program runs on at most ", MAX_RANKS, " NPUs"));
    }
    GraphWorkload workload = Lowering(program, ranks, control).Run();
    workload.ofTasks = true;
    if (workload.graphs[0].operations.empty())
    {
        throw InputError("the program launches nothing");
    }
    for (Graph& graph : workload.graphs)
    {
        for (Operation& operation : graph.operations)
        {
            const bool controls =
                operation.priority == CONTROL_PRIORITY || operation.type == Type::CHECK;
            operation.parallelism = controls ? Parallelism::OTHER : parallelism;
        }
    }
    return workload;
}

} // namespace ns3::themis
