// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FABRIC_H
#define THEMIS_FABRIC_H

#include "batch-calendar.h"
#include "boundary.h"
#include "endpoint-timers.h"
#include "handle-pool.h"
#include "model/topology/routes.h"
#include "model/topology/symmetry.h"
#include "passage-observer.h"

#include "ns3/packet.h"
#include "ns3/simulator.h"
#include "ns3/themis-telemetry.h"

#include <vector>

namespace ns3::themis
{

class FabricSwitch;

/**
 * What the nodes of one network share: its routes, which a routing protocol would give each of
 * them, and storage for what does not fit into a Frame.
 */
class Fabric
{
  public:
    /// The rest of a frame. Whoever consumes or drops the frame releases it.
    struct Attachment
    {
        std::vector<HopReport> hops;
        Ptr<Packet> packet;
        bool bare = false; ///< it is a TCP segment without payload
    };

    /// \param symmetry only the nodes that represent its classes are simulated
    Fabric(const Topology& topology, Symmetry symmetry);

    const Symmetry& GetSymmetry() const
    {
        return m_symmetry;
    }

    bool IsFolded() const
    {
        return m_folded;
    }

    /// Something happens that need not happen alike throughout a class of nodes. If the network is
    /// folded, that stops the simulator, and what it has done is void.
    /// \param cause in words, which must outlast the fabric
    void BreakSymmetry(const char* cause)
    {
        if (m_folded && !m_breach)
        {
            m_breach = cause;
            Simulator::Stop();
        }
    }

    /// \return the cause that has voided a folded run, or null
    const char* GetBreach() const
    {
        return m_breach;
    }

    /// \return the source and the destination that a node's frames to a peer carry. In a folded
    /// network they go to the peer's representative, and seem to come from whoever stands to that
    /// as the node does to the peer.
    std::pair<uint32_t, uint32_t> Address(uint32_t node, uint32_t peer) const;

    /// Leaves some nodes to be simulated elsewhere. All nodes and links must be built.
    void SetBoundary(std::unique_ptr<Boundary> boundary);

    /// \return null if all nodes are local
    Boundary* GetBoundary() const
    {
        return m_boundary.get();
    }

    /// \return whether a node is simulated here
    bool IsLocal(uint32_t node) const
    {
        return !m_boundary || m_boundary->IsLocal(node);
    }

    Routes& GetRoutes()
    {
        return m_routes;
    }

    /// \param node null for one that is folded away \return its number in the graph
    uint32_t Add(FabricSwitch* node);

    bool HasNode(uint32_t node) const
    {
        return m_nodes[node] != nullptr;
    }

    FabricSwitch& GetNode(uint32_t node) const;
    std::string DescribeLink(uint32_t link) const;
    /// Any node's end is the end of the simulation.
    void Close();

    bool IsClosed() const
    {
        return m_nodes.empty();
    }

    /// Tells routing of a link's state. Paths change at once.
    void SetUsable(uint32_t link, bool usable);

    EndpointTimers& GetTimers()
    {
        return m_timers;
    }

    BatchCalendar& GetCalendar()
    {
        return m_calendar;
    }

    /// \return a handle, which is never 0
    uint32_t Attach()
    {
        return m_attachments.Allocate();
    }

    /// The reference lasts until the next Attach.
    Attachment& Get(uint32_t handle)
    {
        return m_attachments[handle];
    }

    void Release(uint32_t handle);

    /// What the `attachment` of a UET frame refers to, in place of the above.
    HandlePool<UetFields> uetFields;
    PassageObserver* observer = nullptr; ///< null unless the run is explained
    Framing framing = Framing::ROCE;     ///< of messages that cross a link without credits

  private:
    void Refresh();

    Routes m_routes;
    Symmetry m_symmetry;
    bool m_folded;
    const char* m_breach = nullptr;
    std::vector<FabricSwitch*> m_nodes;
    EndpointTimers m_timers;
    BatchCalendar m_calendar;
    std::unique_ptr<Boundary> m_boundary;
    HandlePool<Attachment> m_attachments;
    std::vector<std::pair<uint32_t, bool>> m_changes; ///< of links, at this instant
};

} // namespace ns3::themis

#endif // THEMIS_FABRIC_H
