// SPDX-License-Identifier: GPL-2.0-only

#include "workload-chakra.h"

#include "helper/files/json.h"
#include "helper/files/output-file.h"
#include "helper/formats/chakra-extras.h"
#include "helper/version.h"
#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <numeric>
#include <protozero/pbf_writer.hpp>

namespace ns3::themis
{

namespace
{

/// Of all uneven all-to-alls together.
constexpr double MAX_EXPORTED_SIZES = 1e8;
constexpr int64_t PS_PER_MICRO = 1'000'000;

std::vector<uint32_t>
CountUpTo(uint32_t count)
{
    std::vector<uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

} // namespace

/// A node or the metadata. Attributes have the types that Chakra's own feeder asks for.
class ChakraWriter::Record
{
  public:
    /// \param attributes the number of their field
    explicit Record(uint32_t attributes)
        : m_attributes(attributes)
    {
    }

    void Name(ChakraNode::Type type, const std::string& name)
    {
        fields.add_string(2, name);
        fields.add_enum(3, type);
    }

    void AddInt32(const char* name, uint32_t value)
    {
        Begin(name).add_int32(7, static_cast<int32_t>(value));
    }

    template <typename Whole>
    void AddInt64(const char* name, Whole value)
    {
        Begin(name).add_int64(9, static_cast<int64_t>(value));
    }

    void AddBool(const char* name, bool value)
    {
        Begin(name).add_bool(27, value);
    }

    void AddText(const char* name, const std::string& value)
    {
        Begin(name).add_string(29, value);
    }

    void AddList(const char* name, const uint64_t* begin, const uint64_t* end)
    {
        protozero::pbf_writer attribute = Begin(name);
        protozero::pbf_writer(attribute, 14).add_packed_uint64(1, begin, end);
    }

    void WriteTo(OutputFile& file) const
    {
        std::string length;
        protozero::add_varint_to_buffer(&length, m_bytes.size());
        file.Write(length);
        file.Write(m_bytes);
    }

  private:
    protozero::pbf_writer Begin(const char* name)
    {
        protozero::pbf_writer attribute(fields, m_attributes);
        attribute.add_string(1, name);
        return attribute;
    }

    uint32_t m_attributes;
    std::string m_bytes;

  public:
    protozero::pbf_writer fields{m_bytes};
};

ChakraWriter::ChakraWriter(const Job& job)
    : m_workload(*job.GetGraphs()),
      m_graphs(UnrollGraphs(job)),
      m_binding(m_workload, CountUpTo(job.npus), 1)
{
    double sizes = 0;
    for (const uint32_t graph : m_workload.graphOfRank)
    {
        for (const Operation& operation : m_workload.graphs[graph].operations)
        {
            if (operation.type == Operation::Type::COLLECTIVE &&
                (operation.table > 0 || m_workload.inputs.count(operation.label) > 0))
            {
                sizes += m_workload.groups[operation.group].GetSize();
            }
        }
    }
    if (sizes * job.iterations > MAX_EXPORTED_SIZES)
    {
        throw InputError(Concat("its uneven all-to-alls have more than ",
                                static_cast<uint64_t>(MAX_EXPORTED_SIZES),
                                " sizes, which is the limit"));
    }
}

void
ChakraWriter::AddCompute(Record& record, const Operation& operation, int64_t& owedPs)
{
    // Rounding each by itself would make many short kernels vanish.
    const auto ps = static_cast<int64_t>(operation.amount);
    const int64_t micros = (ps + owedPs + PS_PER_MICRO / 2) / PS_PER_MICRO;
    const int64_t restPs = ps - micros * PS_PER_MICRO;
    owedPs += restPs;
    const bool onNpu = operation.type == Operation::Type::COMPUTE;
    const bool waits = operation.type == Operation::Type::WAIT;
    const std::string& unit = CHAKRA_UNITS[static_cast<size_t>(operation.type)];
    record.Name(ChakraNode::COMPUTE, onNpu ? "compute" : !waits ? unit : ps > 0 ? "delay" : "join");
    record.fields.add_int64(7, micros);
    record.AddBool("is_cpu_op", !onNpu);
    if (!onNpu)
    {
        record.AddText("themis_unit", unit);
    }
    if (restPs != 0)
    {
        record.AddInt64("themis_rest_ps", restPs);
    }
}

void
ChakraWriter::AddCollective(Record& record, const Operation& operation, uint32_t rank)
{
    const Collective collective = m_binding.MakeAlone(operation, rank);
    const std::vector<uint32_t>& members = collective.communicator.GetNpus();
    const Grouping& grouping = m_workload.groups[operation.group];
    const auto [group, fresh] = m_groups.try_emplace({operation.group, grouping.Identify(rank)});
    if (fresh)
    {
        group->second = {Concat(m_groups.size()), members}; // From 1, since 0 stands for all.
    }
    record.Name(ChakraNode::COLLECTIVE, ToString(operation.kind));
    record.AddInt64(
        "comm_type",
        std::find(CHAKRA_COLLECTIVES.begin(), CHAKRA_COLLECTIVES.end(), operation.kind) -
            CHAKRA_COLLECTIVES.begin());
    record.AddText("pg_name", group->second.name);
    if (grouping.ranks.empty())
    {
        record.AddInt32("themis_family", operation.group);
    }
    if (IsRooted(operation.kind))
    {
        record.AddInt32(GetRootAttribute(operation.kind), members[collective.root]);
    }
    uint64_t input = operation.amount;
    if (collective.sizes)
    {
        const size_t own = std::lower_bound(members.begin(), members.end(), rank) - members.begin();
        const uint64_t* const row = collective.sizes->data() + own * members.size();
        input = std::accumulate(row, row + members.size(), uint64_t{0});
        record.AddList("themis_sizes", row, row + members.size());
    }
    else if (HasPartAsInput(operation.kind))
    {
        input = (operation.amount + members.size() - 1) / members.size();
        if (input * members.size() != operation.amount)
        {
            record.AddInt64("themis_bytes", operation.amount);
        }
    }
    record.AddInt64("comm_size", input);
}

void
ChakraWriter::AddMessage(Record& record, const Operation& operation, uint32_t rank) const
{
    const bool sends = operation.type == Operation::Type::SEND;
    record.Name(sends ? ChakraNode::SEND : ChakraNode::RECEIVE, sends ? "send" : "receive");
    record.AddInt32("comm_src", sends ? rank : rank + operation.peer);
    record.AddInt32("comm_dst", sends ? rank + operation.peer : rank);
    record.AddInt64("comm_size", operation.amount);
    if (sends && m_workload.eagerSends)
    {
        record.AddBool("themis_eager", true);
    }
}

uint64_t
ChakraWriter::WriteRank(uint32_t rank, const std::filesystem::path& path)
{
    OutputFile file(path);
    Record metadata(2);
    metadata.fields.add_string(1, "1.0.0");
    metadata.AddText("themis_release", THEMIS_RELEASE);
    metadata.WriteTo(file);

    // A rank with nothing to do still needs a node.
    static const std::vector<UnrolledGraph::Node> idle(1);
    const auto& own = m_graphs[m_workload.graphOfRank[rank]].nodes;
    std::array<int64_t, Operation::UNITS + 1> owedPs{};
    uint64_t id = 0;
    for (const auto& [operation, index, needs] : own.empty() ? idle : own)
    {
        Record record(10);
        record.fields.add_uint64(1, id++);
        record.fields.add_packed_uint64(5, needs.begin(), needs.end());
        if (!operation.Communicates())
        {
            AddCompute(record, operation, owedPs[static_cast<size_t>(operation.type)]);
            record.WriteTo(file);
            continue;
        }
        operation.type == Operation::Type::COLLECTIVE ? AddCollective(record, operation, rank)
                                                      : AddMessage(record, operation, rank);
        record.AddBool("is_cpu_op", false);
        record.AddInt32("comm_tag",
                        m_tags.try_emplace(operation.label, m_tags.size()).first->second);
        record.AddInt32("comm_priority",
                        Operation::USUAL - std::min(operation.priority, Operation::USUAL));
        record.AddText("themis_parallelism",
                       PARALLELISM_NAMES[static_cast<size_t>(operation.parallelism)]);
        record.WriteTo(file);
    }
    file.Commit();
    return id;
}

std::string
ChakraWriter::DescribeGroups() const
{
    nlohmann::json groups = nlohmann::json::object();
    for (const auto& [key, group] : m_groups)
    {
        groups[group.name] = group.ranks;
    }
    return groups.dump() + "\n";
}

} // namespace ns3::themis
