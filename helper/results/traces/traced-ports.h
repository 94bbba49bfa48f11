// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TRACED_PORTS_H
#define THEMIS_TRACED_PORTS_H

#include "link-samples.h"
#include "model/fabric/fabric-net-device.h"
#include "recorder.h"

namespace ns3::themis
{

/**
 * Reads the counters of all ports, which costs the packets nothing, and chooses those that get rows
 * of their own: those that are to be drawn, the ports of the traced NPUs and, unless the user named
 * those, the busiest others.
 * Each MPI rank reads its own ports, and takes in what all have read.
 */
class TracedPorts
{
  public:
    explicit TracedPorts(const TracedRun& run);

    /// A port that has rows.
    struct Label
    {
        uint32_t dimension;
        std::string names; ///< two fields
        int64_t sincePs;   ///< its first reading covers all from then on
    };

    /// \return the counters of this rank's ports \param atPs now, or a tick later at a meeting
    std::string Read(int64_t atPs) const;

    /// \return until when this rank's ports have been sending, but at most now
    int64_t GetBusyUntilPs() const;

    /// Starts counting. \param readings what Read gave on each rank at that time
    void Start(const std::vector<std::string>& readings, int64_t startPs);

    /**
     * \param readings what Read gave on each rank: at the end, or near it if its ports were idle
     * \return what happened since the last call, or since Start
     */
    LinkSample Take(const std::vector<std::string>& readings, int64_t endPs);

    /// \return whether the last sample saw a frame on some link
    bool HasMoved() const
    {
        return m_moved;
    }

    /// \return those of a sample's ports
    const std::vector<Label>& GetLabels() const
    {
        return m_labels;
    }

    /// \return how many ports of NPUs the dimension's busy time is the sum of
    uint32_t CountNpuPorts(uint32_t dimension) const
    {
        return m_npuPorts[dimension];
    }

  private:
    static constexpr size_t UNTRACED = ~size_t{0};

    struct End
    {
        Ptr<FabricNetDevice> device;
        uint32_t rank;
        bool onNpu;
        size_t label = UNTRACED;
        int64_t idleUntilPs = 0; ///< it had done nothing by then
        PortReading counters{};  ///< at the last sample
        PortReading total{};     ///< since Start
    };

    void AddLabel(End& end, uint32_t dimension, int64_t sincePs);

    /// Adds the ports that would be well among the first of those traced, by some measure.
    template <typename Measure>
    void AddBusiest(uint32_t dimension, Measure measure, bool anyRecord, LinkSample& sample);

    bool m_addsBusiest;
    std::vector<std::vector<End>> m_ends; ///< for each dimension
    std::vector<uint32_t> m_npuPorts;
    std::vector<Label> m_labels;
    int64_t m_lastPs = 0;
    bool m_moved = false;
};

} // namespace ns3::themis

#endif // THEMIS_TRACED_PORTS_H
