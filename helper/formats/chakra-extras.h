// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CHAKRA_EXTRAS_H
#define THEMIS_CHAKRA_EXTRAS_H

#include "chakra-file.h"
#include "model/workload/graph/graph-workload.h"

namespace ns3::themis
{

/// The values of themis_unit, by Operation::Type up to WAIT.
inline const std::vector<std::string> CHAKRA_UNITS = {"npu", "cpu", "from-host", "to-host", "none"};

/**
 * Reads the attributes in which the module's own traces keep what Chakra has no place for. With
 * them, ranks that shared a graph when they were written do so again, and are planned and folded as
 * they were.
 */
class ChakraExtras
{
  public:
    explicit ChakraExtras(GraphWorkload& workload);

    /// Completes an operation that is about to be added to the last graph. \throws InputError
    void Apply(const ChakraNode& node, Operation& operation);

    /// Call this when the workload is otherwise complete.
    void Restore();

  private:
    /// An operation that communicates.
    struct Exchange
    {
        uint32_t rank;
        uint32_t index;
        uint32_t tag;
        std::optional<uint32_t> family; ///< of groups, which all ranks have one of
        std::vector<uint64_t> sizes;    ///< to each member
    };

    Operation& Get(const Exchange& exchange) const;
    void RestoreTables();
    /// \return whether all collectives have groups that ranks can share
    bool RestoreFamilies();
    void ShareGraphs();

    GraphWorkload& m_workload;
    std::vector<Exchange> m_exchanges;
    size_t m_operations = 0; ///< that it has seen
    bool m_eager = false;
};

} // namespace ns3::themis

#endif // THEMIS_CHAKRA_EXTRAS_H
