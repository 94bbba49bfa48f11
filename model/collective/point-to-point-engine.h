// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_POINT_TO_POINT_ENGINE_H
#define THEMIS_POINT_TO_POINT_ENGINE_H

#include "collective-domain.h"
#include "executor.h"

#include <list>

namespace ns3::themis
{

class CollectiveEngine;

/// Sends and receives one NPU's single messages within communicators.
class PointToPointEngine
{
  public:
    PointToPointEngine(CollectiveDomain& domain, CollectiveEngine& engine);

    /// \param delay before its launch \throws InputError
    void Send(const PointToPoint& message, const Time& delay, std::function<void()> done);

    /// \throws InputError
    void Receive(const PointToPoint& message, std::function<void()> done);

    /// Sends a message of no communicator, which takes no launch. \param done as the transport's
    /// \param job whose it is, since jobs of flows share NPUs with others
    void SendFlow(Message message, std::function<void()> done, const void* job = nullptr);

    /**
     * Waits for something from an NPU that the caller matches by itself, as for a receive.
     * \param describe says what it is, for the report of a stall
     * \return what the caller calls once it has come. `done` then follows in an event of its own.
     */
    std::function<void()> Expect(uint32_t npu,
                                 std::function<std::string()> describe,
                                 std::function<void()> done);

    /// Nobody waits any more for the messages under way, except for the flows of other jobs.
    void Abandon(const void* job);

    /// Appends an entry for each message that has not come, or not left.
    void ListWaits(std::vector<CollectiveWait>& waits) const;

  private:
    struct Address
    {
        uint32_t npu;
        MessageTag tag;
    };

    struct Awaited
    {
        uint32_t npu;
        uint64_t bytes;
        uint32_t tag;
        bool sending;
        std::function<void()> done;
        std::shared_ptr<Executor> run{}; ///< if it goes as NCCL's do
        const void* job = nullptr;       ///< of a flow
        bool abandoned = false;
        std::function<std::string()> describe{}; ///< of one that is expected
    };

    using Entry = std::list<Awaited>::iterator;

    /// \return false if the message does not go as NCCL's do, and nothing was done
    bool RunAsNccl(const PointToPoint& message,
                   const Address& address,
                   bool sending,
                   Time launch,
                   const std::function<void()>& done);
    Entry Await(Awaited awaited, const Time& launch);
    void Post(Message message,
              uint32_t tag,
              const Time& launch,
              std::function<void()> done,
              const void* job = nullptr);

    /// Numbers the messages of a tag, so that they pair in order whatever overtakes on the way.
    Address Resolve(const PointToPoint& message, bool sending);
    void Finish(Entry awaited, uint64_t bytes);

    CollectiveDomain& m_domain;
    CollectiveEngine& m_engine;
    MessageTransport& m_transport;
    std::map<std::tuple<uint64_t, uint32_t, uint32_t, bool>, uint32_t>
        m_counts; ///< by context, peer, tag and direction
    std::list<Awaited> m_awaited;
};

} // namespace ns3::themis

#endif // THEMIS_POINT_TO_POINT_ENGINE_H
