// SPDX-License-Identifier: GPL-2.0-only

#include "uet-receiver.h"

#include "uet-transport.h"

namespace ns3::themis
{

void
UetReceiver::Accept(UetSink& sink,
                    const Frame& packet,
                    const UetFields& fields,
                    uint32_t port,
                    Tick now)
{
    m_ingress = port;
    const uint64_t sequence =
        packet.type == FrameType::PROBE ? sink.expected : Widen(packet.sequence, sink.expected);
    const bool known = packet.type != FrameType::PROBE && sink.Has(sequence);
    if (m_context.credit)
    {
        m_pacer
            .Hear(sink, packet, port, fields.bytes, packet.type != FrameType::DATA && !known, now);
    }
    arrivedBytes += packet.type == FrameType::DATA ? packet.payload : 0;
    if (packet.type == FrameType::PROBE)
    {
        Acknowledge(sink, packet, sequence, fields.cause);
    }
    else if (known)
    {
        Acknowledge(sink, packet, sequence, packet.sequence);
    }
    else if (packet.type == FrameType::TRIMMED)
    {
        Frame nack = m_context.MakeFrame(sink, FrameType::NAK, packet.entropy, {});
        nack.sequence = packet.sequence;
        nack.flags = packet.flags & (Frame::CONGESTION | Frame::RESENT | Frame::LAST_HOP);
        Answer(sink, nack);
    }
    else
    {
        AcceptNew(sink, packet, sequence);
    }
}

void
UetReceiver::AcceptNew(UetSink& sink, const Frame& packet, uint64_t sequence)
{
    const bool first = sink.bytes == 0;
    progressBytes += packet.background ? 0 : packet.payload;
    sink.bytes += packet.GetWireSize();
    sink.sinceAck += packet.GetWireSize();
    Record(sink, sequence);
    // An ACK that was asked for may not cover the holes before its packet.
    const bool owed = sink.owesAck && sink.outOfOrder == 0;
    sink.owesAck = (sink.owesAck || (packet.flags & Frame::WANTS_ACK)) && sink.outOfOrder > 0;
    const bool completes = !sink.ends.empty() && sink.ends.top().first < sink.expected;
    if (first || owed || completes || (packet.flags & (Frame::WANTS_ACK | Frame::CONGESTION)) ||
        sink.sinceAck >= m_context.ackBytes)
    {
        Acknowledge(sink, packet, sequence, packet.sequence);
    }

    if (packet.flags & Frame::ENDS_MESSAGE)
    {
        m_context.nic->HoldExact(); // Any packet may now be the one that completes the message.
        sink.ends.emplace(sequence, packet.content);
    }
    else if (packet.flags & Frame::FILLS)
    {
        m_transport.NoteArriving(Find(sink, packet.content));
    }
    while (!sink.ends.empty() && sink.ends.top().first < sink.expected)
    {
        const void* content = sink.ends.top().second;
        sink.ends.pop();
        m_context.nic->ReleaseExact();
        m_transport.Deliver(Find(sink, content));
        m_messages.Forget(sink.peer, content);
    }
}

void
UetReceiver::Record(UetSink& sink, uint64_t sequence)
{
    if (sequence != sink.expected)
    {
        const uint64_t word = sequence / 64 - sink.expected / 64;
        while (sink.bits.GetSize() <= word)
        {
            sink.bits.Push() = 0;
        }
        sink.bits[word] |= uint64_t{1} << sequence % 64;
        ++sink.outOfOrder;
        return;
    }
    for (;; --sink.outOfOrder)
    {
        if (++sink.expected % 64 == 0 && !sink.bits.IsEmpty())
        {
            sink.bits.Pop();
        }
        if (sink.outOfOrder == 0 || !(sink.bits.Front() >> sink.expected % 64 & 1))
        {
            return;
        }
    }
}

void
UetReceiver::Acknowledge(UetSink& sink, const Frame& packet, uint64_t sequence, uint32_t cause)
{
    const bool whole = packet.type == FrameType::DATA;
    const bool marked = whole && (packet.flags & Frame::CONGESTION);
    const uint64_t start = std::max(marked || (whole && (packet.flags & Frame::WANTS_ACK))
                                        ? sequence
                                        : std::max<uint64_t>(sequence, 63) - 63,
                                    sink.expected + 1);
    UetFields fields{};
    fields.bytes = sink.bytes;
    fields.cause = cause;
    fields.sackStart = start;
    fields.outOfOrder = sink.outOfOrder;
    Frame ack = m_context.MakeFrame(sink, FrameType::ACK, packet.entropy, fields);
    ack.sequence = sink.expected;
    ack.note = sink.outOfOrder > 0 ? sink.GetBits(start) : 0;
    ack.flags = (packet.flags & Frame::RESENT) | (marked ? Frame::CONGESTION : 0) |
                (packet.type == FrameType::PROBE ? Frame::ECHO : 0);
    sink.sinceAck = 0;
    Answer(sink, ack);
}

void
UetReceiver::Answer(const UetSink& sink, const Frame& answer) const
{
    m_context.nic->SendAck(sink.ports->GetPort(answer.entropy, m_ingress), answer);
}

Message
UetReceiver::Find(const UetSink& sink, const void* content) const
{
    Message message = m_messages.Find(sink.peer, content).message;
    message.source = sink.peer;
    message.destination = m_context.nic->GetGraphNode();
    return message;
}

} // namespace ns3::themis
