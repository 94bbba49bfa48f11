// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_CHAKRA_H
#define THEMIS_WORKLOAD_CHAKRA_H

#include "model/workload/graph/graph-binding.h"
#include "workload-unrolled.h"

#include <filesystem>

namespace ns3::themis
{

/// Turns a job's graphs into Chakra execution traces.
class ChakraWriter
{
  public:
    /// \throws InputError beyond the limits
    explicit ChakraWriter(const Job& job);

    /// \return how many nodes it wrote \throws OutputError
    uint64_t WriteRank(uint32_t rank, const std::filesystem::path& path);

    /// \return the JSON text of the groups that the ranks so far have used
    std::string DescribeGroups() const;

  private:
    class Record;

    struct Group
    {
        std::string name;
        std::vector<uint32_t> ranks;
    };

    /// \param[in,out] owedPs by how much the unit's durations so far fall short, through rounding
    static void AddCompute(Record& record, const Operation& operation, int64_t& owedPs);
    void AddCollective(Record& record, const Operation& operation, uint32_t rank);
    void AddMessage(Record& record, const Operation& operation, uint32_t rank) const;

    const GraphWorkload& m_workload;
    std::vector<UnrolledGraph> m_graphs;
    GraphBinding m_binding;
    std::map<std::pair<uint32_t, uint32_t>, Group> m_groups; ///< by index and identity
    std::map<uint32_t, uint32_t> m_tags;                     ///< by label; ASTRA-sim's are small
};

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_CHAKRA_H
