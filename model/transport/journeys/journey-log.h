// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_JOURNEY_LOG_H
#define THEMIS_JOURNEY_LOG_H

#include "blame-finder.h"

#include "ns3/themis-message-transport.h"

namespace ns3::themis
{

/**
 * Divides the time of each message, for as long as it exists, and tells the CauseLog what messages
 * have released.
 *
 * A message that waits for others at its sender is late because they are, so its time counts from
 * the first of those. Until the last packet leaves, the time is divided as the port has
 * spent it. From then on it is that packet's, hop by hop. What passes between its arrival and the
 * message's went into packets that were lost or took a slower path.
 */
class JourneyLog : private PassageObserver
{
  public:
    /// It must last for as long as the fabric runs.
    JourneyLog(Fabric& fabric, CauseLog& causes);
    JourneyLog(const JourneyLog&) = delete;
    virtual ~JourneyLog();

    // Transports call these, which do nothing without a log.

    /// Gives a message its journey, and has the callback tell of it.
    static void Begin(Message& message, MessageTransport::SentCallback& sent);
    /// The whole message has come to an NPU.
    static void End(const Message& message, uint32_t npu);
    /// The message cannot go on until its receiver has room.
    static void Hold(const Message& message);
    /// What has just come to an NPU lets those of its held messages go that pass a test. Their
    /// journeys begin anew, and the time until now is the receiver's to explain.
    static void Release(uint32_t npu, const std::function<bool(const Message&)>& isFree);

  private:
    /// The way of one last packet. A message has one for each of its stripes.
    struct Trail
    {
        uint64_t journey = 0;            ///< its number
        Tick left = 0;                   ///< when the packet first began to leave its sender
        const Port* last = nullptr;      ///< at whose other end `way` ends
        std::optional<PortReading> next; ///< the port at which it waits, as it was when it came
        Itinerary way;
    };

    /// Messages that have left a sender's port, each of which has had to wait for the one before.
    struct Spell
    {
        Itinerary way;
        std::optional<PortReading> reading; ///< at its end
        uint64_t journey = 0;               ///< the number of the last, which has this order
        Journey::Order order{};
    };

    struct Loss
    {
        const Port* port = nullptr;
        bool forRoom = false;
        bool down = false;
        Tick time = -1;
    };

    void NoteForwarding(const Port& ingress,
                        const Port& egress,
                        const Frame& packet,
                        Tick now) override;
    void NoteLeaving(const Port& port, const Frame& packet, Tick start, Tick duration) override;
    void NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now) override;

    void Start(Journey& journey);
    /// \return the wait of a last packet that begins to leave its sender now
    Itinerary Depart(const Journey& journey, const Port& port, Tick now);
    /// Lengthens a wait at the sender's port by so many ticks, for which the readings account.
    void ChargeSender(Itinerary& way,
                      const Journey& journey,
                      const PortReading& from,
                      const PortReading& to,
                      Tick ticks);
    /// Charges a wait at a port on the way.
    void ChargeQueue(Trail& trail, const Journey& journey, Tick until);
    void ChargeSending(Charges& charges, const Port& port, Tick ticks) const;
    /// Charges a message whose last packet was not seen, as TCP's are not, by its first route.
    void ChargeUnseen(Journey& journey, Tick now);
    /// Names what has made a controller hold the sender back, once the path is known.
    void BlameControl(Charges& charges, const Journey& journey, Tick now);
    /// Charges a wait that none of the packet's ports explains.
    void ChargeRest(Itinerary& way, const Journey& journey, Tick now);
    void NoteSent(const Journey& journey);

    /// \return what has lost a packet of the sender, if one was lost during the journey
    std::optional<Blame> BlameLoss(const Journey& journey, Tick now, bool evenEarlier = false);

    Fabric& m_fabric;
    CauseLog& m_causes;
    BlameFinder m_finder;
    uint64_t m_journeys = 0;
    std::unordered_map<const void*, Trail> m_trails; ///< by what the packets point to
    /// The last few of each port, since urgent messages interrupt others.
    std::unordered_map<const Port*, std::array<Spell, 4>> m_spells;
    std::unordered_map<uint32_t, Loss> m_losses; ///< the last, by the sender of the data
    std::unordered_map<uint32_t, std::vector<Message>> m_held; ///< by sender
};

} // namespace ns3::themis

#endif // THEMIS_JOURNEY_LOG_H
