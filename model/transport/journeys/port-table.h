// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PORT_TABLE_H
#define THEMIS_PORT_TABLE_H

#include "model/fabric/fabric-switch.h"

namespace ns3::themis
{

/// A value for each port, made when it is first asked for.
template <typename Value>
class PortTable
{
  public:
    Value& operator[](const Port& port)
    {
        const uint32_t node = port.owner->GetGraphNode();
        if (node >= m_nodes.size())
        {
            m_nodes.resize(node + 1);
        }
        if (m_nodes[node].empty())
        {
            m_nodes[node].resize(port.owner->GetNPorts());
        }
        return m_nodes[node][port.index];
    }

  private:
    std::vector<std::vector<Value>> m_nodes;
};

} // namespace ns3::themis

#endif // THEMIS_PORT_TABLE_H
