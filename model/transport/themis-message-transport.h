// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MESSAGE_TRANSPORT_H
#define THEMIS_MESSAGE_TRANSPORT_H

#include "ns3/nstime.h"
#include "ns3/object.h"
#include "ns3/traced-callback.h"

#include <array>
#include <functional>
#include <memory>

namespace ns3::themis
{

/// What a message's bytes stand for. It travels with them and takes no room on the wire.
struct MessageContent
{
    virtual ~MessageContent() = default;
};

struct Journey;

/// Pairs a message with the call that receives it.
struct MessageTag
{
    uint64_t id = 0;
    uint64_t context = 0; ///< those from 2^62 up belong to the module
};

/// Bytes that one NPU sends to another.
struct Message
{
    uint32_t destination = 0; ///< an NPU's number
    uint64_t bytes = 0;       ///< at least 1
    MessageTag tag{};
    uint8_t priority = 128; ///< a NIC serves the lowest first; collectives use the same scale
    /// Within a priority, messages with a turn (1 to 2^56 - 1) go one after another, the lowest
    /// first and then the oldest. Without one, their queue pairs share the port.
    uint64_t turn = 0;
    std::shared_ptr<const MessageContent> content{};
    uint8_t dataClass = 0; ///< 0 to 2; each has its own queues, pauses and weight in the fabric
    uint32_t source = 0;   ///< set by Send
    Time sendTime{};       ///< set by Send
    bool awaitsAck = true; ///< if not, Send may call back as soon as the last byte has left
    /// It has a queue pair of its own, and so its own path and controller. Other messages to a peer
    /// share one.
    bool flow = false;
    uint16_t port = 0;       ///< a flow's destination port, which goes into the hash of its path
    bool background = false; ///< it counts as neither payload nor progress
    /// Until the destination calls Receive for it, only EarlyBytes of such messages go there.
    bool needsReceiver = false;
    bool collective = false; ///< it is data of a collective, a send or a parameter server
    /// Which of the queue pairs to a peer it takes, unless it is a flow. Each has its own path.
    uint8_t queuePair = 0;
    bool relayed = false;   ///< as payload it counts in the last dimension that it loads
    uint8_t flagPeriod = 0; ///< if not 0, one of so many bytes is a flag, and counts as no payload
    /// It is cut into stripes for all equal paths, each with a queue pair whose source port is
    /// chosen to hash onto that path. `queuePair` then counts such messages, so that short ones
    /// take turns.
    bool spread = false;
    std::shared_ptr<Journey> journey{}; ///< set by Send, if the run is explained
};

/**
 * Reliable messages between NPUs. Each NPU's node has one, found by GetObject<MessageTransport>().
 * This class pairs messages with receivers; a subclass moves them.
 */
class MessageTransport : public Object
{
  public:
    using ReceiveCallback = std::function<void(const Message&)>;
    using SentCallback = std::function<void()>;
    /// Of the trace sources Tx and Rx.
    using MessageTracedCallback = void (*)(const Message&);
    /// Of the trace source Failure.
    using FailureTracedCallback = void (*)(const std::string& report);

    /// What becomes of a connection whose peer has not answered for too long.
    enum class Verdict
    {
        FAIL,   ///< the transport gives up, and reports a failure
        WAIT,   ///< it goes on trying
        FORGET, ///< it gives up in silence
    };
    /// It is given the peer, and since when that has been silent.
    using Supervisor = std::function<Verdict(uint32_t peer, const Time& since)>;

    /// What one transport has done so far.
    struct Counters
    {
        /// Bytes of messages, without retransmissions and background traffic.
        struct Payload
        {
            double bytes = 0;           ///< less the share that is flags, and so maybe not whole
            double collectiveBytes = 0; ///< those of messages with `collective` set
        };

        uint64_t arrivedBytes = 0; ///< of payload in the fabric's own packets, duplicates included
        uint64_t retransmissions = 0; ///< packets
        uint64_t sentPackets = 0;     ///< of the fabric's own, each counted once
        uint64_t acknowledgedPackets = 0;
        /// By dimension of the fabric. A message counts at one of its ends only.
        std::array<Payload, 8> dimensions{};
    };

    static TypeId GetTypeId();

    MessageTransport();
    ~MessageTransport() override;

    /// Tells the transport which NPU it serves, and how many there are. Helpers call this.
    void SetNpu(uint32_t npu, uint32_t npus);
    uint32_t GetNpu() const;
    uint32_t GetNNpus() const;

    /**
     * \param sent called when the destination has acknowledged the whole message
     * \throws InputError for an empty message, or a destination that is not another NPU
     */
    void Send(Message message, SentCallback sent = nullptr);

    /**
     * Calls back once, with the next message from `source` that has this tag. If one came early,
     * that happens at the same instant, and may happen before Receive returns.
     * \throws InputError if the source is not another NPU
     */
    void Receive(uint32_t source, MessageTag tag, ReceiveCallback received);

    /// Has a cluster's manager judge silent peers. Without one the verdict is FAIL.
    void SetSupervisor(Supervisor supervisor);

    /// The NPU's job has been killed. The module's own messages that were sent here before now are
    /// discarded, and take no room from later ones.
    void Abandon();

    /// \return the payload of a full packet, for planning
    virtual uint32_t GetPacketPayload() const = 0;

    /// \return how many packets of one message go out before another may overtake it, for planning
    virtual uint32_t GetQuantumPackets() const;

    /// \return a count that grows whenever payload of a collective or a workload arrives
    virtual uint64_t GetProgress() const;

    /// \return what keeps messages to or from a peer from arriving, if that is known
    virtual std::string DescribeTrouble(uint32_t peer) const;

    virtual Counters GetCounters() const;

    /// \return whether the NIC reads the sender's own buffer, and not a copy as a socket keeps
    virtual bool SendsInPlace() const;

    /// \return whether senders slow down where queues build, for planning
    virtual bool IsPaced() const;
    /// \return whether the equal paths to a peer get like parts of a message, for planning
    /// \param spread as the message has it
    virtual bool LoadsPathsEvenly(bool spread) const;
    /// \return whether a message may be addressed to a switch that reduces
    virtual bool ReachesSwitches() const;

    /// \return the address of this NPU's switch in a dimension, in plane number `turn` modulo their
    ///         count \pre ReachesSwitches
    virtual uint32_t GetSwitch(uint32_t dimension, uint32_t turn) const;

  protected:
    void DoDispose() override;

    /// A subclass calls this when the whole of a message has arrived.
    void Deliver(const Message& message);

    /// A subclass asks this before it gives up on a peer.
    Verdict Judge(uint32_t peer, const Time& since) const;

    /// A subclass calls this when it gives up on a peer. If no sink hears it, it goes to standard
    /// error.
    void Fail(const std::string& report);

    /// \return how much of a message may go before the subclass calls NoteArriving at its
    ///         destination; 0 if it need not
    uint64_t GetEarlyBytes(const Message& message) const;

    /// A subclass calls this when so much of a message has arrived.
    void NoteArriving(const Message& message);

    /// \return whether the destination has no room for more of a message, which must then wait
    bool IsHeld(const Message& message) const;

  private:
    struct Pairing;

    virtual void DoSend(Message message, SentCallback sent) = 0;

    /// IsHeld may have changed for messages to a peer.
    virtual void Reconsider(uint32_t peer);

    void CheckPeer(uint32_t peer, MessageTag tag) const;
    bool IsAbandoned(const Message& message) const;
    /// Tells a peer what it may send, if that is limited or was.
    void Notify(uint32_t source);

    uint32_t m_npu = 0;
    uint32_t m_npus = 0;
    uint64_t m_earlyBytes = 0;
    uint64_t m_delivered = 0; ///< messages that are progress
    std::unique_ptr<Pairing> m_pairing;
    TracedCallback<const Message&> m_txTrace;
    TracedCallback<const Message&> m_rxTrace;
    TracedCallback<const std::string&> m_failureTrace;
};

} // namespace ns3::themis

#endif // THEMIS_MESSAGE_TRANSPORT_H
