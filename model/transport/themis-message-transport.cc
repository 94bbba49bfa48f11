// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/themis-message-transport.h"

#include "early-data.h"
#include "journeys/journey-log.h"
#include "mailbox.h"
#include "model/core/text.h"
#include "model/fabric/frame.h"
#include "packed-content.h"

#include "ns3/log.h"
#include "ns3/simulator.h"
#include "ns3/themis-error.h"
#include "ns3/uinteger.h"

#include <iostream>
#include <list>
#include <utility>

namespace ns3::themis
{

NS_LOG_COMPONENT_DEFINE("ThemisMessageTransport");

NS_OBJECT_ENSURE_REGISTERED(MessageTransport);

struct MessageTransport::Pairing
{
    Mailbox mailbox;
    EarlyData early;
    std::list<std::pair<ReceiveCallback, Message>> matched; ///< early, and yet to be called back
    bool callingBack = false;
    Supervisor supervisor;
    Time abandonedAt;
};

TypeId
MessageTransport::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::themis::MessageTransport")
            .SetParent<Object>()
            .SetGroupName("Themis")
            .AddAttribute(
                "EarlyBytes",
                "How many bytes of one peer's collectives and sends an NPU takes in before it has "
                "posted receives for them. The rest waits at the sender. 0 means no limit.",
                TypeId::ATTR_GET | TypeId::ATTR_CONSTRUCT,
                UintegerValue(4 << 20),
                MakeUintegerAccessor(&MessageTransport::m_earlyBytes),
                MakeUintegerChecker<uint64_t>(0, 1ULL << 40))
            .AddTraceSource(
                "Tx",
                "A message has been handed to the transport, which has yet to send its first byte.",
                MakeTraceSourceAccessor(&MessageTransport::m_txTrace),
                "ns3::themis::MessageTransport::MessageTracedCallback")
            .AddTraceSource(
                "Failure",
                "The transport has given up on reaching a peer. A sink gets a report in words.",
                MakeTraceSourceAccessor(&MessageTransport::m_failureTrace),
                "ns3::themis::MessageTransport::FailureTracedCallback")
            .AddTraceSource("Rx",
                            "The last byte of a message has arrived at this NPU, whether or not a "
                            "receive is posted for it.",
                            MakeTraceSourceAccessor(&MessageTransport::m_rxTrace),
                            "ns3::themis::MessageTransport::MessageTracedCallback");
    return tid;
}

MessageTransport::MessageTransport()
    : m_pairing(std::make_unique<Pairing>())
{
}

MessageTransport::~MessageTransport() = default;

void
MessageTransport::DoDispose()
{
    *m_pairing = {};
    Object::DoDispose();
}

void
MessageTransport::SetNpu(uint32_t npu, uint32_t npus)
{
    m_npu = npu;
    m_npus = npus;
}

uint32_t
MessageTransport::GetNpu() const
{
    return m_npu;
}

uint32_t
MessageTransport::GetNNpus() const
{
    return m_npus;
}

uint32_t
MessageTransport::GetQuantumPackets() const
{
    return 1;
}

uint64_t
MessageTransport::GetProgress() const
{
    return m_delivered;
}

std::string
MessageTransport::DescribeTrouble(uint32_t /* peer */) const
{
    return "";
}

MessageTransport::Counters
MessageTransport::GetCounters() const
{
    return {};
}

bool
MessageTransport::SendsInPlace() const
{
    return false;
}

bool
MessageTransport::LoadsPathsEvenly(bool /* spread */) const
{
    return false;
}

bool
MessageTransport::IsPaced() const
{
    return true;
}

bool
MessageTransport::ReachesSwitches() const
{
    return false;
}

uint32_t
MessageTransport::GetSwitch(uint32_t /* dimension */, uint32_t /* turn */) const
{
    throw InputError("this transport cannot send to a switch");
}

void
MessageTransport::CheckPeer(uint32_t peer, MessageTag tag) const
{
    // The module's own messages may be for a switch.
    if ((peer >= m_npus && tag.context < UNCLAIMED_CONTEXT) || peer == m_npu)
    {
        throw InputError(Concat("NPU ",
                                m_npu,
                                " cannot exchange messages with NPU ",
                                peer,
                                ": a peer must be another of the ",
                                m_npus,
                                " NPUs, counted from 0"));
    }
}

void
MessageTransport::Send(Message message, SentCallback sent)
{
    CheckPeer(message.destination, message.tag);
    if (message.bytes == 0 || message.dataClass >= DATA_CLASSES)
    {
        throw InputError("a message must have at least 1 byte, and a data class from 0 to 2");
    }
    message.source = m_npu;
    message.sendTime = Simulator::Now();
    NS_LOG_LOGIC("NPU " << m_npu << " sends " << message.bytes << " B to " << message.destination);
    m_txTrace(message);
    JourneyLog::Begin(message, sent);
    DoSend(std::move(message), std::move(sent));
}

void
MessageTransport::Receive(uint32_t source, MessageTag tag, ReceiveCallback received)
{
    CheckPeer(source, tag);
    if (!received)
    {
        throw InputError("Receive needs a callback");
    }
    std::list<Message> early = m_pairing->mailbox.Await(source, tag, received);
    if (!early.empty() && IsAbandoned(early.front()))
    {
        return;
    }
    const uint64_t freed =
        !early.empty() && GetEarlyBytes(early.front()) > 0 ? early.front().bytes : 0;
    if (m_pairing->early.Claim(source, tag, freed))
    {
        Notify(source);
    }
    if (early.empty())
    {
        return;
    }
    // A callback that receives again adds to the list, where recursion would exhaust the stack.
    m_pairing->matched.emplace_back(std::move(received), std::move(early.front()));
    if (!std::exchange(m_pairing->callingBack, true))
    {
        for (auto& matched = m_pairing->matched; !matched.empty(); matched.pop_front())
        {
            matched.front().first(matched.front().second);
        }
        m_pairing->callingBack = false;
    }
}

void
MessageTransport::Deliver(const Message& message)
{
    JourneyLog::End(message, m_npu);
    if (message.tag.context == EarlyData::NOTICE_CONTEXT)
    {
        m_pairing->early.Hear(message);
        JourneyLog::Release(m_npu,
                            [this](const Message& held) { return !m_pairing->early.IsHeld(held); });
        Reconsider(message.source);
        return;
    }
    m_delivered += IsProgress(message);
    NS_ASSERT_MSG(message.destination == m_npu, "a message has come to the wrong NPU");
    NS_LOG_LOGIC("NPU " << m_npu << " has " << message.bytes << " B from " << message.source);
    m_rxTrace(message);
    if (message.tag.context == UNCLAIMED_CONTEXT || IsAbandoned(message))
    {
        return;
    }
    if (const ReceiveCallback received = m_pairing->mailbox.Deliver(message))
    {
        received(message);
    }
    else if (GetEarlyBytes(message) > 0 && m_pairing->early.Keep(message, m_earlyBytes))
    {
        Notify(message.source);
    }
}

uint64_t
MessageTransport::GetEarlyBytes(const Message& message) const
{
    // A switch that reduces takes all that comes.
    return message.needsReceiver && message.destination < m_npus ? m_earlyBytes : 0;
}

void
MessageTransport::NoteArriving(const Message& message)
{
    if (!IsAbandoned(message) && !m_pairing->mailbox.IsAwaited(message.source, message.tag) &&
        m_pairing->early.KeepPart(message, m_earlyBytes))
    {
        Notify(message.source);
    }
}

bool
MessageTransport::IsHeld(const Message& message) const
{
    const bool held = message.needsReceiver && m_pairing->early.IsHeld(message);
    if (held)
    {
        JourneyLog::Hold(message);
    }
    return held;
}

void
MessageTransport::Reconsider(uint32_t /* peer */)
{
}

void
MessageTransport::Notify(uint32_t source)
{
    Message notice = m_pairing->early.MakeNotice(source, m_pairing->mailbox);
    notice.source = m_npu;
    notice.sendTime = Simulator::Now();
    SentCallback none;
    JourneyLog::Begin(notice, none);
    DoSend(std::move(notice), nullptr);
}

void
MessageTransport::Abandon()
{
    m_pairing->abandonedAt = Simulator::Now();
    for (const uint32_t source : m_pairing->early.Discard())
    {
        Notify(source);
    }
}

bool
MessageTransport::IsAbandoned(const Message& message) const
{
    return message.sendTime < m_pairing->abandonedAt && message.tag.context > UNCLAIMED_CONTEXT;
}

void
MessageTransport::SetSupervisor(Supervisor supervisor)
{
    m_pairing->supervisor = std::move(supervisor);
}

MessageTransport::Verdict
MessageTransport::Judge(uint32_t peer, const Time& since) const
{
    return m_pairing->supervisor ? m_pairing->supervisor(peer, since) : Verdict::FAIL;
}

void
MessageTransport::Fail(const std::string& report)
{
    if (m_failureTrace.IsEmpty())
    {
        std::cerr << "themis: " << report << std::endl;
    }
    m_failureTrace(report);
}

} // namespace ns3::themis
