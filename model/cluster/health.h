// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_HEALTH_H
#define THEMIS_HEALTH_H

#include "model/fabric/fabric.h"

#include "ns3/application-container.h"

#include <functional>
#include <set>

namespace ns3::themis
{

class CollectiveEngine;
class FabricNetDevice;

/**
 * What a cluster's manager knows of the hardware: which links are down and at what rates the others
 * run, as switches report it, and which NPUs are slow. It knows the present, and not for how long
 * that will last.
 */
class Health
{
  public:
    using Npus = std::vector<uint32_t>;

    /// \param onChange called, in an event of its own, after links have failed or come back
    /// \param applications those of all NPUs
    Health(const ApplicationContainer& applications, std::function<void()> onChange);
    Health(const Health&) = delete;

    bool IsWhole() const
    {
        return m_down.empty();
    }

    /// \return whether an NPU has a link that works, or was built without any
    bool IsAlive(uint32_t npu) const;
    /// \return whether routes lead both ways between two nodes, once they avoid what has failed
    bool AreJoined(uint32_t a, uint32_t b) const;
    /// \return whether a job can run on them: all are alive, and any two are joined
    bool AreJoined(const Npus& npus) const;
    /// \return so many or more of the NPUs that are joined; or else the most that it found
    Npus FindJoined(const Npus& npus, size_t wanted) const;

    /// \return the bits per second at which a link runs now
    double GetRate(uint32_t link) const;
    /// \return the picoseconds by which an NPU issues its communication late
    double GetLatenessPs(uint32_t npu) const;

    /// \return whether an NPU is late, or has a link that is slow or down
    bool IsImpaired(uint32_t npu) const;

    /// \return those that the network follows once it has gone round what has failed
    const Routes& GetRoutes() const
    {
        return m_routes;
    }

    /// \return the links that are down
    const std::set<uint32_t>& GetDown() const
    {
        return m_down;
    }

    /// \return when a link last came back, or a negative time
    Time GetLastRepair() const
    {
        return m_lastRepair;
    }

    /// \return what is down, in words
    std::string Describe() const;

  private:
    static void NoteChange(Health* self, uint32_t link);
    void Report();
    bool Leads(uint32_t from, uint32_t to) const;
    /// \return false if routes can go round all that has failed, which spares a look at each pair
    bool MayBeSplit() const;

    Fabric& m_fabric;
    std::function<void()> m_onChange;
    mutable Routes m_routes;
    std::vector<const CollectiveEngine*> m_engines; ///< by NPU
    std::vector<FabricNetDevice*> m_ends;           ///< one of each link
    std::set<uint32_t> m_down;
    mutable std::optional<bool> m_split;
    mutable std::unordered_map<uint64_t, bool> m_joined; ///< by pair
    bool m_reporting = false;
    Time m_lastRepair = TimeStep(-1);
};

} // namespace ns3::themis

#endif // THEMIS_HEALTH_H
