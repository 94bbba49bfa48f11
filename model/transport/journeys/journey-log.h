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
 * Until the last packet leaves, the time is divided as the sender's port has spent it. From then on
 * it is that packet's, hop by hop. What passes between its arrival and the message's went into
 * packets that were lost or took a slower path.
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
        uint64_t journey = 0; ///< its number
        Tick left = 0;        ///< when the packet first began to leave its sender
        size_t atSender = 0;  ///< how many of the charges come before that
        const Port* last = nullptr;
        Tick arrival = 0;                ///< at the other end of that
        std::optional<PortReading> next; ///< the port at which it waits, as it was when it came
        Charges charges;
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
    /// Charges a wait at the sender's port, which ends at `until`. \param now as the port counts
    void ChargeSender(Charges& charges,
                      const Journey& journey,
                      const Port& port,
                      Tick until,
                      Tick now);
    /// Charges a wait at a port on the way.
    void ChargeQueue(Trail& trail, const Journey& journey, Tick until);
    void ChargeSending(Charges& charges, const Port& port, Tick ticks) const;
    /// Charges a message whose last packet was not seen, as TCP's are not, by its first route.
    void ChargeUnseen(Journey& journey, Tick now);
    /// Names what has made a controller hold the sender back, once the path is known.
    void BlameControl(Charges& charges, const Journey& journey, Tick now);
    /// Charges a wait that none of the packet's ports explains.
    void ChargeRest(Charges& charges, const Journey& journey, Tick ticks, Tick now);
    void NoteSent(const std::shared_ptr<Journey>& journey);

    /// \return what has lost a packet of the sender, if one was lost during the journey
    std::optional<Blame> BlameLoss(const Journey& journey, Tick now, bool evenEarlier = false);

    Fabric& m_fabric;
    CauseLog& m_causes;
    BlameFinder m_finder;
    uint64_t m_journeys = 0;
    std::unordered_map<const void*, Trail> m_trails; ///< by what the packets point to
    std::unordered_map<uint32_t, Loss> m_losses;     ///< the last, by the sender of the data
    std::unordered_map<uint32_t, std::vector<Message>> m_held; ///< by sender
};

} // namespace ns3::themis

#endif // THEMIS_JOURNEY_LOG_H
