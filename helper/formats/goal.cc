// SPDX-License-Identifier: GPL-2.0-only

#include "goal.h"

#include "goal-check.h"
#include "goal-words.h"
#include "helper/files/output-file.h"
#include "model/core/text.h"
#include "model/schedule/planner.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fstream>
#include <unordered_map>

namespace ns3::themis
{

namespace
{

constexpr uint64_t MAX_GOAL_DEPENDENCIES = 60'000'000;
constexpr auto MAX_CALC_NS = static_cast<uint64_t>(MAX_PREDICTED_DAYS * 86400e9);

/// \return the first bytes of a regular file, or none
std::string
ReadGoalHead(const std::string& path)
{
    std::error_code ignored;
    std::ifstream file(std::filesystem::is_regular_file(path, ignored) ? path : "");
    std::string head(4096, '\0');
    head.resize(file.read(head.data(), static_cast<std::streamsize>(head.size())).gcount());
    return head;
}

class GoalReader
{
  public:
    GoalReader(std::string_view text, GraphWorkload& workload, GoalSchedule& schedule)
        : m_words(text),
          m_workload(workload),
          m_schedule(schedule)
    {
    }

    void Read(uint32_t ranks)
    {
        m_words.SkipLineEnds();
        m_words.Expect("num_ranks");
        if (const uint64_t count = m_words.TakeNumber("the number of ranks", ~0U); count != ranks)
        {
            throw InputError(
                Concat("the schedule has ",
                       count,
                       " ranks, but ",
                       ranks,
                       " NPUs are to run it; give a --topology or a --mapping that fits"));
        }
        m_workload.graphs.resize(ranks);
        m_schedule.ranks.resize(ranks);
        std::vector<uint32_t> starts(ranks); // The line of each block.
        for (m_words.SkipLineEnds(); !m_words.Peek().empty(); m_words.SkipLineEnds())
        {
            m_words.Expect("rank");
            m_rank = m_words.TakeNumber("a rank", ranks - 1);
            if (const uint32_t earlier = std::exchange(starts[m_rank], m_words.GetLine()))
            {
                throw InputError(Concat("rank ", m_rank, " has a block in line ", earlier, " too"));
            }
            ReadBlock();
        }
        if (starts.back() == 0)
        {
            throw InputError(Concat("the file ends without a block for rank ",
                                    ranks - 1,
                                    ", the last; if it is not cut off, add an empty one"));
        }
        for (uint32_t rank = 0; rank < ranks; ++rank)
        {
            if (starts[rank] == 0)
            {
                m_workload.graphs[rank].Seal();
            }
        }
    }

    /// \return the one at which it has stopped
    uint32_t GetLine() const
    {
        return m_faultyLine.value_or(m_words.GetLine());
    }

  private:
    struct Dependency
    {
        std::string_view waiter;
        std::string_view awaited;
        uint32_t line;
        bool onStart;
    };

    struct Label
    {
        uint32_t index;
        uint32_t again = 0; ///< the line that defines it a second time
    };

    void ReadBlock()
    {
        m_words.SkipLineEnds();
        m_words.Expect("{");
        for (m_words.SkipLineEnds(); !m_words.Accept("}"); m_words.SkipLineEnds())
        {
            ReadStatement();
            if (m_words.Peek() != "\n" && m_words.Peek() != "}")
            {
                m_words.Refuse(m_words.Peek().empty() ? "the block's \"}\""
                                                      : "the end of the line");
            }
        }
        Graph& graph = m_workload.graphs[m_rank];
        for (const Dependency& dependency : std::exchange(m_dependencies, {}))
        {
            const uint32_t waiter = Find(dependency.waiter, dependency.line);
            const uint32_t awaited = Find(dependency.awaited, dependency.line);
            dependency.onStart ? graph.OrderStarts(awaited, waiter) : graph.Order(awaited, waiter);
        }
        graph.Seal();
        // Clearing would keep the buckets, and cost each later block the time of the largest.
        m_labels = decltype(m_labels)();
        m_lanes.clear();
    }

    uint32_t Find(std::string_view label, uint32_t line)
    {
        const auto found = m_labels.find(label);
        if (found != m_labels.end() && found->second.again == 0)
        {
            return found->second.index;
        }
        m_faultyLine = line;
        throw InputError(found == m_labels.end()
                             ? Concat("rank ", m_rank, " has no label ", Quote(std::string(label)))
                             : Concat("the label ",
                                      Quote(std::string(label)),
                                      " is defined twice, in lines ",
                                      m_schedule.ranks[m_rank].lines[found->second.index],
                                      " and ",
                                      found->second.again));
    }

    void ReadStatement()
    {
        const uint32_t line = m_words.GetLine();
        std::string_view word = m_words.TakeName("an operation, a label or the block's \"}\"");
        if (const bool onStart = m_words.Accept("irequires"); onStart || m_words.Accept("requires"))
        {
            m_dependencies.push_back({word, m_words.TakeName("a label"), line, onStart});
            Count(m_dependencyCount, MAX_GOAL_DEPENDENCIES, "dependencies");
            return;
        }
        Graph& graph = m_workload.graphs[m_rank];
        if (m_words.Accept(":"))
        {
            const auto index = static_cast<uint32_t>(graph.operations.size());
            const auto [entry, fresh] = m_labels.try_emplace(word, Label{index});
            entry->second.again = fresh ? 0 : line;
            word = m_words.TakeName("send, recv or calc");
        }
        Count(m_operationCount, Graph::MAX_OPERATIONS, "operations");
        graph.Add(ReadOperation(word));
        m_schedule.ranks[m_rank].lines.push_back(line);
    }

    static void Count(uint64_t& count, uint64_t most, const char* what)
    {
        if (++count > most)
        {
            throw InputError(
                Concat("the schedule has more than ", most, " ", what, ", which is the limit"));
        }
    }

    Operation ReadOperation(std::string_view word)
    {
        Operation operation{Operation::Type::COMPUTE};
        const bool sends = GoalWords::Is(word, "send");
        if (sends || GoalWords::Is(word, "recv"))
        {
            operation.type = sends ? Operation::Type::SEND : Operation::Type::RECEIVE;
            operation.amount = m_words.TakeNumber("a size in bytes", MAX_COLLECTIVE_BYTES);
            m_words.Expect("b");
            m_words.Expect(sends ? "to" : "from");
            operation.peer =
                !sends && m_words.Accept("-1")
                    ? GoalSchedule::ANY_PEER
                    : static_cast<int32_t>(
                          m_words.TakeNumber("a rank", m_schedule.ranks.size() - 1) - m_rank);
        }
        else if (GoalWords::Is(word, "calc"))
        {
            operation.amount = 1000 * m_words.TakeNumber("a time in ns", MAX_CALC_NS);
        }
        else
        {
            throw InputError(Concat(Quote(std::string(word)),
                                    GoalWords::Is(word, "rank")
                                        ? " comes before the last block has its \"}\""
                                        : " is not send, recv or calc, nor a label before \":\", "
                                          "requires or irequires"));
        }
        ReadOptions(operation);
        return operation;
    }

    void ReadOptions(Operation& operation)
    {
        std::optional<uint64_t> tag;
        std::optional<uint64_t> cpu;
        std::optional<uint64_t> nic;
        bool anyTag = false;
        for (;;)
        {
            if (!cpu && m_words.Accept("cpu"))
            {
                cpu = m_words.TakeNumber("a CPU", UINT32_MAX);
            }
            else if (operation.Communicates() && !tag && m_words.Accept("tag"))
            {
                anyTag = m_words.Accept("-1");
                tag = anyTag ? UINT64_MAX : m_words.TakeNumber("a tag", UINT64_MAX);
            }
            else if (operation.Communicates() && !nic && m_words.Accept("nic"))
            {
                nic = m_words.TakeNumber("a NIC", UINT8_MAX);
            }
            else
            {
                break;
            }
        }
        operation.lane = m_lanes.try_emplace(cpu.value_or(0), m_lanes.size()).first->second;
        if (m_lanes.size() > UINT16_MAX + 1)
        {
            throw InputError("the rank has more than 65536 CPUs, which is the limit");
        }
        operation.nic = nic.value_or(0);
        if (anyTag && operation.type == Operation::Type::RECEIVE)
        {
            operation.label = GoalSchedule::ANY;
        }
        else if (operation.Communicates())
        {
            const auto [entry, fresh] = m_tags.try_emplace(tag.value_or(0), m_tags.size());
            operation.label = entry->second;
            m_schedule.tags.resize(m_tags.size(), entry->first);
        }
    }

    GoalWords m_words;
    GraphWorkload& m_workload;
    GoalSchedule& m_schedule;
    std::map<uint64_t, uint32_t> m_tags; ///< a tree, since tags may all be multiples of anything
    uint64_t m_operationCount = 0;
    uint64_t m_dependencyCount = 0;
    std::optional<uint32_t> m_faultyLine;

    // Of the block in hand.
    uint32_t m_rank = 0;
    std::unordered_map<std::string_view, Label> m_labels;
    std::vector<Dependency> m_dependencies;
    std::map<uint64_t, uint16_t> m_lanes; ///< by the number of their CPU
};

} // namespace

bool
IsGoalFile(const std::string& path)
{
    const std::string head = ReadGoalHead(path);
    GoalWords words(head);
    words.SkipLineEnds();
    std::error_code ignored;
    return words.Accept("num_ranks") ||
           (boost::iends_with(path, ".goal") && std::filesystem::exists(path, ignored));
}

GraphWorkload
ReadGoal(const std::string& path, uint32_t ranks, uint64_t eagerBytes)
{
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size > MAX_GOAL_BYTES || !std::ifstream(path))
    {
        throw InputError(Concat("cannot read ",
                                Quote(path),
                                ": ",
                                error                   ? error.message()
                                : size > MAX_GOAL_BYTES ? "it is beyond the limit of 2GiB"
                                                        : "it cannot be opened"));
    }
    if (ReadGoalHead(path).find('\0') != std::string::npos)
    {
        throw InputError(Quote(path) + " is not plain text; give the GOAL text that txt2bin "
                                       "reads, saved as UTF-8");
    }
    GraphWorkload workload;
    GoalSchedule schedule{path, eagerBytes, {}, {}};
    {
        const std::string text = ReadFile(path);
        GoalReader reader(text, workload, schedule);
        try
        {
            reader.Read(ranks);
        }
        catch (const InputError& cause)
        {
            throw InputError(Concat(path, ":", reader.GetLine(), ": ", cause.what()));
        }
    }
    CompleteGoal(workload, std::move(schedule));
    CheckGoal(workload);
    workload.files = {path};
    return workload;
}

} // namespace ns3::themis
