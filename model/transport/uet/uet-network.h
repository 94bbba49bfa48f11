// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_NETWORK_H
#define THEMIS_UET_NETWORK_H

#include "model/fabric/fabric.h"
#include "nscc.h"

#include <map>

namespace ns3::themis
{

/// What a user chooses of UET. Zeros stand for values that follow from the network.
struct UetSettings
{
    bool window = true;  ///< NSCC
    bool credit = false; ///< RCCC
    bool trims = true;
    bool pfc = false;
    bool cbfc = false;                          ///< on all Ethernet links
    std::array<double, DATA_CLASSES> weights{}; ///< of the data classes
    Framing framing = Framing::UET;
    uint32_t payload = DEFAULT_PAYLOAD; ///< of a full packet
    double queueBdps = 0;
    double markFromBdps = 0;
    double markAllBdps = 0;
    double target = 0; ///< seconds
    Tick timeout = 0;
};

/// What the connections over like paths have in common.
struct UetPath
{
    Nscc::Constants constants;
    Tick timeout;
    int64_t mostCredit; ///< that a sender keeps, and has at the start
    bool lossy;         ///< a full queue on it drops packets, and does not trim them
};

/// Works out what an operator would configure UET's NICs and switches with, from the round trip of
/// the longest path in each dimension.
class UetNetwork
{
  public:
    UetNetwork(Fabric& fabric, const UetSettings& settings);

    const UetSettings& GetSettings() const
    {
        return m_settings;
    }

    /// Sizes the queues of all ports, and sets their thresholds for marks.
    void EquipPorts() const;

    /// \return null if all links between two nodes have credits, like NVLink's, and so need no UET
    const UetPath* FindPath(uint32_t source, uint32_t destination);

    /// \return the least part of its rate that a receiver grants; 1 if only last hops can congest
    double GetLeastGrantRate(uint32_t dimension) const;

    /// \return seconds
    double GetRoundTrip(uint32_t dimension) const
    {
        return m_roundTrips[dimension];
    }

  private:
    /// \return the seconds that a full packet and its ACK take over some links
    double Measure(const std::vector<const GraphLink*>& links) const;
    /// \return the longest round trip from an NPU to a sample of others, and that other
    std::pair<double, uint32_t> FindFarthest(uint32_t npu, uint32_t stride, uint32_t count) const;
    /// \return the seconds in which a link sends so many bandwidth-delay products, in whole packets
    double GetDepth(double rtt, double bytesPerSecond, double bdps) const;
    double GetQueueBdps() const;

    Fabric& m_fabric;
    UetSettings m_settings;
    std::vector<double> m_roundTrips; ///< by dimension
    mutable std::map<uint32_t, double> m_leastRates;
    /// By round trip, rate, the seconds that queues can add, and whether they drop.
    std::map<std::tuple<double, double, double, bool>, UetPath> m_paths;
};

} // namespace ns3::themis

#endif // THEMIS_UET_NETWORK_H
