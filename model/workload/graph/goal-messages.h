// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GOAL_MESSAGES_H
#define THEMIS_GOAL_MESSAGES_H

#include "goal-schedule.h"

#include "ns3/themis-message-transport.h"

#include <list>

namespace ns3::themis
{

/**
 * Sends and receives one rank's messages of a GOAL schedule, and matches them as MPI does: a
 * message takes the oldest receive that it fits, or waits for one.
 *
 * Data leaves at once. A large message is matched by a small envelope that goes ahead of it, and
 * its sender is told of the match by a reply. Each iteration has its own messages.
 */
class GoalMessages
{
  public:
    using Done = std::function<void()>;

    GoalMessages(const GraphWorkload& workload, JobContext& job, uint32_t rank);
    GoalMessages(const GoalMessages&) = delete;

    /// Takes in the messages of the next iteration.
    void Open();

    // These take an operation's index, and never call back from within.
    void Send(uint32_t index, Done done);
    void Receive(uint32_t index, Done done);

  private:
    /// What one of the transport's messages is for.
    enum class Purpose : uint8_t
    {
        HEAD, ///< a small message, or the envelope of a large one
        BODY,
        REPLY,
    };

    /// A message that has come, or whose envelope has.
    struct Arrival
    {
        uint32_t source;
        uint32_t index;  ///< of its send
        uint64_t number; ///< in its stream
    };

    /// The messages from one NIC to one rank. The transport gets only the first few, since a
    /// controller that holds them back looks at each of them again at every ACK.
    struct Outbox
    {
        uint64_t numbered = 0;
        uint32_t handed = 0; ///< that have yet to leave
        std::list<std::pair<Message, Done>> waiting;
    };

    /// A pattern, and the age of what waits under it.
    using Place = std::pair<GoalSchedule::Pattern, uint64_t>;

    const Operation& GetOperation(uint32_t rank, uint32_t index) const;
    MessageTag MakeTag(Purpose purpose, uint8_t nic, uint64_t number) const;
    Message MakeSignal(uint32_t rank, MessageTag tag) const;
    /// \return what ends the wait of an operation for another rank
    Done Expect(uint32_t index, Done done);
    void Flush(Outbox& outbox);
    void Listen(const GoalSchedule::Stream& stream, uint64_t number);
    void Arrive(const Arrival& arrival);
    void Match(const Arrival& arrival, Done received);

    const GraphWorkload& m_workload;
    const GoalSchedule& m_schedule;
    JobContext& m_job;
    uint32_t m_rank;
    CollectiveEngine& m_engine;
    uint64_t m_context;
    uint32_t m_opened = 0; ///< iterations
    uint64_t m_age = 0;
    std::map<Place, Done> m_posted;
    std::map<Place, Arrival> m_unexpected; ///< each under all patterns that the rank may ask for
    std::map<std::pair<uint32_t, uint8_t>, Outbox> m_outboxes; ///< by destination and NIC
    std::map<uint32_t, Done> m_ownSends; ///< large ones to the rank itself, by index
    uint64_t m_messages = 0;             ///< that were sent
};

} // namespace ns3::themis

#endif // THEMIS_GOAL_MESSAGES_H
