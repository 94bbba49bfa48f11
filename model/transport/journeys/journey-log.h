// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_JOURNEY_LOG_H
#define THEMIS_JOURNEY_LOG_H

#include "sender-waits.h"

#include "ns3/themis-message-transport.h"

namespace ns3::themis
{

/**
 * Divides the time of each message, for as long as it exists, and tells the CauseLog what messages
 * have released.
 *
 * Until the last packet leaves, the time is divided by SenderWaits. From then on it is that
 * packet's, hop by hop. What passes between its arrival and the message's went into packets that
 * were lost or took a slower path.
 */
class JourneyLog : private PassageObserver
{
  public:
    /// It must last for as long as the fabric runs. \param slows as for BlameFinder
    JourneyLog(Fabric& fabric, CauseLog& causes, bool slows);
    JourneyLog(const JourneyLog&) = delete;
    virtual ~JourneyLog();

    // Transports call these, which do nothing without a log.

    /// Gives a message its journey, and has the callback tell of it.
    static void Begin(Message& message, MessageTransport::SentCallback& sent);
    /// The message may leave by a port, from now on. \pre it has a journey
    static void Admit(const Message& message, const Port& port, Tick now);
    /// The same for all ports that lead to its destination, from outside its node's own work.
    static void AdmitAnywhere(const Message& message);
    /// The whole message has come to an NPU.
    static void End(const Message& message, uint32_t npu);
    /// The message cannot go on until its receiver has room.
    static void Hold(const Message& message);
    /// What has just come to an NPU lets those of its held messages go that pass a test. Their
    /// journeys begin anew, and the time until now is the receiver's to explain.
    static void Release(uint32_t npu, const std::function<bool(const Message&)>& isFree);

  private:
    void NoteQueued(const Port& port, const Frame& packet, Tick now) override;
    void NoteLeaving(const Port& port, const Frame& packet, Tick start, Tick duration) override;
    void NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now) override;

    void Start(Journey& journey);
    /// Charges the last packet's way over its last link, and its wait at the next port.
    void ChargeHop(Journey& journey, const Port& port, Tick until);
    /// Follows a message whose last packet was not seen, as TCP's are not, along its first route.
    void Estimate(Journey& journey, Tick now);
    /// Charges a wait that none of the packet's ports explains.
    void ChargeRest(Tally& tally, const Journey& journey, Tick ticks, Tick now);
    void NoteSent(Journey& journey);

    Fabric& m_fabric;
    CauseLog& m_causes;
    BlameFinder m_finder;
    SenderWaits m_waits{m_finder};
    uint64_t m_journeys = 0;
    std::unordered_map<uint32_t, std::vector<Message>> m_held; ///< by sender
};

} // namespace ns3::themis

#endif // THEMIS_JOURNEY_LOG_H
