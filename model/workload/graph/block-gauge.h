// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_BLOCK_GAUGE_H
#define THEMIS_BLOCK_GAUGE_H

#include "model/fabric/port.h"
#include "model/topology/links.h"
#include "model/transport/flow-tally.h"

#include "ns3/themis-message-transport.h"

#include <optional>

namespace ns3::themis
{

class Fabric;
class FlowMeter;

/// Reads and sets the state of the links within a block: the NPUs that differ in the lowest
/// dimensions alone.
class BlockGauge
{
  public:
    /// What those links have carried.
    struct Traffic
    {
        uint64_t packetHops = 0;
        uint64_t ackHops = 0;
        uint64_t pauses = 0;
        uint64_t drops = 0;

        std::array<double, MAX_DIMENSIONS> payloadBytes{};
        FlowTally flows{}; ///< since Mark
        /// Of each of the block's ports. A sum from nothing, which may be over any blocks, has
        /// none.
        std::vector<Port::Work> ports{};

        /// Adds so many times what has been carried between two readings.
        void Add(const Traffic& before, const Traffic& after, uint64_t times = 1);
    };

    /// What traffic leaves behind in a quiet port.
    struct Residue
    {
        std::array<uint8_t, DATA_CLASSES> lastServed;
        uint8_t backoff;
        uint8_t singles;
        Port::Train train;
        uint64_t maxQueuedBytes; ///< since Mark
    };

    /// \param npus of the block, folded or not \param dimensions how many it spans
    BlockGauge(Fabric& fabric, const std::vector<uint32_t>& npus, uint32_t dimensions);

    /// \return how many of its NPUs are simulated
    size_t CountNpus() const
    {
        return m_transports.size();
    }

    /// \return when the last frame arrived; or nothing, while any is on its way or waits
    std::optional<Time> GetQuietSince() const;
    /// \return all that its quiet ports remember, and that bears on later traffic
    std::vector<uint8_t> ListHabits() const;
    Traffic Read() const;
    /// Starts to measure the depth of the queues, and the times of messages, anew.
    void Mark();
    std::vector<Residue> ListResidues() const;
    /// Leaves the ports as traffic has left those of a like block.
    void Leave(const std::vector<Residue>& residues);
    /// Counts as the ports' own so many times what those of a like block have sent.
    void Credit(const Traffic& traffic, uint64_t times = 1);

  private:
    uint32_t m_dimensions;
    std::vector<Ptr<MessageTransport>> m_transports;
    std::vector<Port*> m_ports;
    std::shared_ptr<FlowMeter> m_meter;
};

} // namespace ns3::themis

#endif // THEMIS_BLOCK_GAUGE_H
