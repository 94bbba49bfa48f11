// SPDX-License-Identifier: GPL-2.0-only

#include "chakra.h"

#include "chakra-extras.h"
#include "chakra-file.h"
#include "chakra-groups.h"
#include "collective-names.h"
#include "model/core/text.h"
#include "model/schedule/planner.h"
#include "model/workload/models/npu-sheets.h"
#include "operation-matcher.h"
#include "streams.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>

namespace ns3::themis
{

namespace
{

using Kind = CollectiveKind;
using Type = Operation::Type;

/// In one rank's trace.
constexpr size_t MAX_DEPENDENCIES = 20'000'000;

class ChakraReader
{
  public:
    ChakraReader(const ChakraTiming& timing, const Topology& topology, uint32_t ranks)
        : m_timing(timing),
          m_topology(topology),
          m_ranks(ranks),
          m_matches(m_workload),
          m_groups(m_workload, topology, ranks),
          m_extras(m_workload)
    {
    }

    void ReadGroups(const std::string& path)
    {
        m_groups.ReadGroupsFile(path);
    }

    void ReadRank(const std::string& path)
    {
        ChakraFile file(path);
        m_workload.files.push_back(path);
        const ChakraFile::Writer writer = file.ReadWriter();
        m_fromStage = writer == ChakraFile::Writer::STAGE;
        m_elementBytes = m_fromStage ? 2 : 1;
        if (m_fromStage)
        {
            m_notes.insert("STAGE counts sizes in elements; each is taken for 2 bytes");
        }
        m_rank = m_workload.graphs.size();
        m_workload.graphOfRank.push_back(m_rank);
        Graph& graph = m_workload.graphs.emplace_back();
        std::unordered_map<uint64_t, uint32_t> indices;
        std::vector<std::pair<uint64_t, uint32_t>> needs;
        Streams streams(writer == ChakraFile::Writer::PYTORCH);
        for (ChakraNode node; file.Read(node);)
        {
            try
            {
                if (!indices.emplace(node.id, graph.operations.size()).second)
                {
                    throw InputError("an earlier node has the same id");
                }
                Operation operation = Convert(node);
                if (writer == ChakraFile::Writer::THEMIS)
                {
                    m_extras.Apply(node, operation);
                }
                m_matches.Add(operation,
                              {m_rank, static_cast<uint32_t>(graph.operations.size()), node.id});
                streams.Add(node);
                // PyTorch's name the caller, and its converter has put the order into the others.
                if (writer != ChakraFile::Writer::PYTORCH)
                {
                    node.dataNeeds.insert(node.dataNeeds.end(),
                                          node.controlNeeds.begin(),
                                          node.controlNeeds.end());
                }
                if (needs.size() + node.dataNeeds.size() > MAX_DEPENDENCIES)
                {
                    throw InputError(Concat("the trace has more than ",
                                            MAX_DEPENDENCIES,
                                            " dependencies, which is the limit"));
                }
                for (uint64_t id : node.dataNeeds)
                {
                    needs.emplace_back(id, graph.operations.size());
                }
                graph.Add(operation);
            }
            catch (const InputError& error)
            {
                throw InputError(Concat(file.Locate(),
                                        "node ",
                                        node.id,
                                        " ",
                                        Quote(node.name),
                                        ": ",
                                        error.what()));
            }
        }
        if (graph.operations.empty())
        {
            throw InputError(path + ": the trace has no nodes");
        }
        for (const auto& [id, to] : needs)
        {
            const auto from = indices.find(id);
            from != indices.end()
                ? graph.Order(from->second, to)
                : void(m_notes.insert("dependencies on nodes that do not exist are left out"));
        }
        if (const std::optional<uint32_t> index = graph.Seal())
        {
            const auto entry = std::find_if(indices.begin(), indices.end(), [&](const auto& other) {
                return other.second == *index;
            });
            throw InputError(Concat(path,
                                    ": record ",
                                    *index + 2,
                                    ": node ",
                                    entry->first,
                                    " is on a cycle of dependencies"));
        }
        streams.Order(graph);
    }

    GraphWorkload Finish(const std::string& prefix)
    {
        m_matches.Check(prefix);
        m_matches.Settle();
        Prioritise(prefix);
        m_extras.Restore();
        for (const std::string& note : m_notes)
        {
            m_workload.warnings.push_back(Concat(prefix, ": ", note));
        }
        return std::move(m_workload);
    }

  private:
    /// The highest comm_priority goes first.
    void Prioritise(const std::string& prefix)
    {
        if (m_priorities.size() > Operation::USUAL)
        {
            throw InputError(Concat(prefix,
                                    ": comm_priority has more than ",
                                    +Operation::USUAL,
                                    " values besides 0, which is the limit"));
        }
        uint8_t priority = Operation::USUAL;
        for (const auto& [value, places] : m_priorities)
        {
            --priority;
            for (const auto& [rank, index] : places)
            {
                m_workload.graphs[rank].operations[index].priority = priority;
            }
        }
    }

    static uint64_t GetDuration(const ChakraNode& node)
    {
        CheckDuration(1e6 * static_cast<double>(node.micros));
        return node.micros * 1'000'000;
    }

    Operation ConvertCompute(const ChakraNode& node)
    {
        const bool counted = node.Find("num_ops") || node.Find("tensor_size");
        if (!counted || !m_timing.byRoofline.value_or(node.micros == 0))
        {
            if (counted && node.micros == 0)
            {
                m_notes.insert("with the roofline off, nodes without a duration take no time");
            }
            return {Type::COMPUTE, GetDuration(node)};
        }
        if (!m_npu)
        {
            m_npu = RequireRoofline(m_timing.npu, m_topology);
        }
        // STAGE counts a matrix product's multiply-adds, each of which is two of a peak rate's
        // operations.
        const auto type = node.texts.find("op_type");
        const double each = m_fromStage && type != node.texts.end() && type->second == "M" ? 2 : 1;
        return {Type::COMPUTE,
                m_npu->GetTime(each * static_cast<double>(node.GetCount("num_ops", 1ULL << 63, 0)),
                               static_cast<double>(m_elementBytes *
                                                   node.GetCount("tensor_size", 1ULL << 60, 0)))};
    }

    /// A load or a store runs beside the NPU's compute.
    static Operation ConvertRemoteMemory(const ChakraNode& node)
    {
        if (node.micros == 0 && node.Find("tensor_size").value_or(0) > 0)
        {
            throw InputError(
                "remote memory is not simulated, so a load or a store needs a duration");
        }
        return {node.type == ChakraNode::LOAD ? Type::FROM_HOST : Type::TO_HOST, GetDuration(node)};
    }

    /// \return by comm_type, or else by a kernel's name such as ncclKernel_AllReduce_RING
    Kind GetKind(const ChakraNode& node)
    {
        if (node.Find("comm_type"))
        {
            return CHAKRA_COLLECTIVES[node.GetCount("comm_type", CHAKRA_COLLECTIVES.size() - 1)];
        }
        m_notes.insert(
            "a collective without comm_type is what its name says, or else an all-reduce");
        return FindCollectiveIn(node.name).value_or(Kind::ALL_REDUCE);
    }

    /// \return the place in its group of the rank that the node names, or else the first
    int32_t FindRoot(const ChakraNode& node, Kind kind, uint32_t group) const
    {
        const char* const attribute = GetRootAttribute(kind);
        if (!IsRooted(kind) || !node.Find(attribute))
        {
            return 0;
        }
        const std::vector<uint32_t> ranks = m_workload.groups[group].List(m_rank);
        const auto root =
            std::find(ranks.begin(), ranks.end(), node.GetCount(attribute, m_ranks - 1));
        return root != ranks.end() ? static_cast<int32_t>(root - ranks.begin())
                                   : throw InputError(Concat(attribute, " is not in its group"));
    }

    Operation ConvertCommunication(const ChakraNode& node)
    {
        if (const uint64_t priority = node.GetCount("comm_priority", ~0U, 0); priority > 0)
        {
            m_priorities[priority].emplace_back(m_rank,
                                                m_workload.graphs[m_rank].operations.size());
        }
        const bool collective = node.type == ChakraNode::COLLECTIVE;
        const Kind kind = collective ? GetKind(node) : Kind::ALL_REDUCE;
        const uint64_t input =
            kind == Kind::BARRIER
                ? 0
                : m_elementBytes * node.GetCount("comm_size", MAX_COLLECTIVE_BYTES);
        if (collective)
        {
            const uint32_t group = m_groups.Find(node, m_rank);
            const uint64_t bytes =
                input * (HasPartAsInput(kind) ? m_workload.groups[group].GetSize() : 1);
            CheckSize(std::max<uint64_t>(bytes, 1));
            // Even an empty one meets the other members'.
            Operation operation =
                m_workload.MakeCollective(kind, std::max<uint64_t>(bytes, 1), group);
            operation.amount = operation.Communicates() ? bytes : 0;
            operation.peer = FindRoot(node, kind, group);
            return operation;
        }
        const bool sends = node.type == ChakraNode::SEND;
        Operation message{sends ? Type::SEND : Type::RECEIVE, std::max<uint64_t>(input, 1)};
        message.peer = static_cast<int32_t>(
            node.GetCount(sends ? "comm_dst" : "comm_src", m_ranks - 1) - m_rank);
        message.label = static_cast<uint32_t>(std::llround(node.Find("comm_tag").value_or(0)));
        return message.peer != 0 ? message
                                 : throw InputError("a rank cannot exchange a message with itself");
    }

    Operation Convert(const ChakraNode& node)
    {
        if (node.type > ChakraNode::COLLECTIVE)
        {
            throw InputError(Concat("its type ", node.type, " is unknown"));
        }
        if (node.type <= ChakraNode::METADATA)
        {
            m_groups.ReadMetadata(node);
            return {};
        }
        // On the CPU, a communication node is only the call that launches a kernel.
        if (node.IsOnCpu())
        {
            return {Type::CPU, GetDuration(node)};
        }
        return node.type < ChakraNode::COMPUTE    ? ConvertRemoteMemory(node)
               : node.type == ChakraNode::COMPUTE ? ConvertCompute(node)
                                                  : ConvertCommunication(node);
    }

    const ChakraTiming& m_timing;
    std::optional<Roofline> m_npu; ///< once it is needed
    const Topology& m_topology;
    uint32_t m_ranks;
    GraphWorkload m_workload;
    OperationMatcher m_matches;
    ChakraGroups m_groups;
    ChakraExtras m_extras;
    /// For each above 0, the ranks and indices of its operations.
    std::map<uint64_t, std::vector<std::pair<uint32_t, uint32_t>>> m_priorities;
    std::set<std::string> m_notes;
    uint32_t m_rank = 0; ///< in hand
    bool m_fromStage = false;
    uint64_t m_elementBytes = 1;
};

} // namespace

std::optional<std::string>
FindChakraFile(const std::string& prefix, uint32_t rank)
{
    for (const char* ending : {".et", ".et.gz"})
    {
        if (std::error_code ignored;
            std::filesystem::exists(Concat(prefix, ".", rank, ending), ignored))
        {
            return Concat(prefix, ".", rank, ending);
        }
    }
    return std::nullopt;
}

GraphWorkload
ReadChakra(const std::string& prefix,
           const std::string& groupsPath,
           const ChakraTiming& timing,
           const Topology& topology,
           uint32_t ranks)
{
    std::vector<std::string> paths;
    while (const std::optional<std::string> path = FindChakraFile(prefix, paths.size()))
    {
        paths.push_back(*path);
    }
    if (paths.size() != ranks)
    {
        throw InputError(
            paths.size() == 1
                ? Concat(Quote(paths[0]),
                         " is rank 0's file alone; a trace needs one for each rank, and ",
                         Quote(std::filesystem::path(prefix).filename().string() + ".1.et"),
                         " is missing")
                : Concat("the trace has files for ranks 0 to ",
                         paths.size() - 1,
                         ", but ",
                         ranks,
                         " NPUs are to run it; give a --topology or a --mapping that fits"));
    }
    ChakraReader reader(timing, topology, ranks);
    if (std::error_code ignored;
        !groupsPath.empty() || std::filesystem::exists(prefix + ".json", ignored))
    {
        reader.ReadGroups(groupsPath.empty() ? prefix + ".json" : groupsPath);
    }
    for (const std::string& path : paths)
    {
        reader.ReadRank(path);
    }
    return reader.Finish(prefix);
}

} // namespace ns3::themis
