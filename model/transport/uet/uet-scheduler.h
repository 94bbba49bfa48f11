// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_SCHEDULER_H
#define THEMIS_UET_SCHEDULER_H

#include "model/transport/rdma/send-queue.h"
#include "uet-context.h"

namespace ns3::themis
{

class UetSender;

/// The equal ports that lead to some peers, and the connections that wait for them.
struct UetPortGroup
{
    struct Claim : BasicTurn<UetSource>
    {
        uint32_t version;
    };

    /// Of one data class.
    struct Line
    {
        BasicSendQueue<Claim> queue;
        uint32_t claimants = 0;
        /// With several ports, the packets that are cut and wait for each.
        std::vector<Fifo<Frame>> staged;
        std::optional<uint32_t> full; ///< a lane that must catch up before more is cut
    };

    /// \return the port for an answer: the one by which its cause has come, if that leads back
    uint32_t GetPort(uint16_t entropy, uint32_t ingress = ~0U) const
    {
        return ports.size() == 1 ? ports[0]
               : std::count(ports.begin(), ports.end(), ingress) > 0
                   ? ingress
                   : ports[entropy % ports.size()];
    }

    uint32_t GetLane(uint32_t port) const
    {
        return std::find(ports.begin(), ports.end(), port) - ports.begin();
    }

    std::vector<uint32_t> ports;
    std::array<Line, DATA_CLASSES> lines;
};

/**
 * Decides which UET connection sends next, a packet at a time and by the rules of BasicSendQueue. A
 * connection claims its ports for its most urgent message, while its window and credit allow.
 *
 * Where several ports lead to a peer, as with planes, a connection's Sprayer picks one. An idle
 * port then has packets cut until one is for it, and a few others may wait for their ports.
 */
class UetScheduler
{
  public:
    UetScheduler(const UetContext& context, UetTransport& transport, UetSender& sender)
        : m_context(context),
          m_transport(transport),
          m_sender(sender)
    {
    }

    /// Gives a connection the ports that the present routes have for it.
    void Route(UetAddress& address);
    /// The same, for one that may have a claim. \return whether its ports have changed
    bool Reroute(UetSource& source);

    /// Has a connection claim its ports, if it may send.
    void Claim(UetSource& source);

    bool HasWork(uint32_t port, uint8_t dataClass) const;
    /// Fills a run with one packet, or none. \return whether the port should ask again
    bool Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now);

  private:
    using Line = UetPortGroup::Line;

    void Offer(const UetPortGroup& group, uint8_t dataClass);
    /// \param lane that of the idle port, and then that of the packet
    /// \return false if no connection may send
    bool CutNext(Line& line, Frame& packet, uint32_t& lane, Tick now);
    /// Pull, for a group of several ports. \return whether the packet is for this one
    bool Spray(UetPortGroup& group, uint32_t port, uint8_t dataClass, Frame& packet, Tick now);

    const UetContext& m_context;
    UetTransport& m_transport;
    UetSender& m_sender;
    std::vector<std::vector<UetPortGroup*>> m_byPort; ///< the one that was served last is last
    std::map<std::vector<uint32_t>, UetPortGroup> m_groups;
    uint64_t m_resends = 0;
};

} // namespace ns3::themis

#endif // THEMIS_UET_SCHEDULER_H
