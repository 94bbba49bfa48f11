// SPDX-License-Identifier: GPL-2.0-only

#include "uet-header.h"

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(UetHeader);

namespace
{

// The first 16 bits have a type in 5, the next header or the kind of control in 4, and flags in 7.
constexpr unsigned REQUEST = 2;
constexpr unsigned ACK_WITH_STATE = 8;
constexpr unsigned NACK = 10;
constexpr unsigned CONTROL = 11;
constexpr unsigned REQUEST_WITH_STATE = 13;
constexpr unsigned STANDARD_REQUEST = 3;
constexpr unsigned CONTROL_PROBE = 6;
constexpr unsigned CONTROL_CREDIT = 7;
constexpr unsigned CONTROL_CREDIT_REQUEST = 8;
constexpr unsigned TAGGED_SEND = 9;

/// \param flags of a Frame \param asks the flag for "ACK requested", or "answers a probe"
unsigned
MakePrologue(unsigned type, unsigned next, uint8_t flags, bool asks = false)
{
    return type << 11 | next << 7 | (flags & Frame::CONGESTION ? 0x20 : 0) |
           (flags & Frame::RESENT ? 0x10 : 0) | (asks ? 0x08 : 0);
}

/// \return a distance between packet numbers, as far as 16 bits can hold it
uint16_t
MakeOffset(uint32_t to, uint32_t from)
{
    return std::clamp<int32_t>(static_cast<int32_t>(to - from), INT16_MIN, INT16_MAX);
}

} // namespace

TypeId
UetHeader::GetTypeId()
{
    static TypeId tid = TypeId("ns3::themis::UetHeader")
                            .SetParent<Header>()
                            .SetGroupName("Themis")
                            .AddConstructor<UetHeader>();
    return tid;
}

UetHeader::UetHeader(const Frame& frame, const UetFields& fields)
{
    if (frame.type == FrameType::DATA || frame.type == FrameType::TRIMMED)
    {
        PutRequest(frame, fields);
        return;
    }
    if (frame.type == FrameType::ACK)
    {
        PutAck(frame, fields);
        return;
    }
    if (frame.type == FrameType::NAK)
    {
        Put(MakePrologue(NACK, 0, frame.flags), 2);
        Put(frame.flags & Frame::LAST_HOP ? 0x200 : 0x100, 2); // The code, and the vendor's.
    }
    else
    {
        const bool probe = frame.type == FrameType::PROBE;
        const unsigned kind = !probe             ? CONTROL_CREDIT
                              : fields.bytes > 0 ? CONTROL_CREDIT_REQUEST
                                                 : CONTROL_PROBE;
        Put(MakePrologue(CONTROL, kind, 0, probe), 2);
        Put(probe ? fields.cause : 0, 2);
    }
    Put(frame.sequence, 4);
    PutContexts(frame);
    Put(frame.type == FrameType::NAK ? 0 : fields.bytes / CREDIT_UNIT, 4);
}

void
UetHeader::Put(uint64_t value, unsigned bytes)
{
    while (bytes-- > 0)
    {
        m_bytes.push_back(value >> 8 * bytes);
    }
}

void
UetHeader::PutContexts(const Frame& frame)
{
    Put(1 + frame.dataClass + DATA_CLASSES * frame.queuePair, 2);
    Put(1 + frame.dataClass + DATA_CLASSES * frame.queuePair, 2);
}

void
UetHeader::PutRequest(const Frame& frame, const UetFields& fields)
{
    const bool credit = frame.framing == Framing::UET_CREDIT;
    Put(MakePrologue(credit ? REQUEST_WITH_STATE : REQUEST,
                     STANDARD_REQUEST,
                     frame.flags & Frame::RESENT,
                     frame.flags & Frame::WANTS_ACK),
        2);
    Put(MakeOffset(fields.cause, frame.sequence), 2);
    Put(frame.sequence, 4);
    PutContexts(frame);
    if (credit)
    {
        Put(fields.bytes / CREDIT_UNIT % (1 << 24), 4);
    }

    const bool starts = frame.flags & Frame::STARTS_MESSAGE;
    Put(TAGGED_SEND, 1);
    Put((frame.flags & Frame::ENDS_MESSAGE ? 2 : 0) | (starts ? 1 : 0), 1);
    Put(fields.message, 2);
    Put(0, 8); // The job, the process and the resource.
    Put(0, 8); // The offset in the receiver's buffer.
    Put(frame.source, 4);
    Put(0, 8); // The bits to match.
    Put(starts ? 0 : fields.payload, 4);
    Put(starts ? 0 : fields.offset, 4);
    Put(fields.length, 4);
}

void
UetHeader::PutAck(const Frame& frame, const UetFields& fields)
{
    const bool probe = frame.flags & Frame::ECHO;
    const uint32_t cumulative = frame.sequence - 1;
    Put(MakePrologue(ACK_WITH_STATE, 0, frame.flags, probe), 2);
    Put(probe ? fields.cause : MakeOffset(fields.cause, cumulative), 2);
    Put(cumulative, 4);
    PutContexts(frame);
    Put(0, 2); // The kind of congestion state, and the most packets in flight.
    Put(MakeOffset(fields.sackStart, cumulative), 2);
    Put(frame.note, 8);
    Put(0, 3); // The time that the receiver took, and its penalty for the window.
    Put((fields.bytes + CREDIT_UNIT - 1) / CREDIT_UNIT, 3);
    Put(std::min<uint32_t>(fields.outOfOrder, UINT16_MAX), 2);
}

TypeId
UetHeader::GetInstanceTypeId() const
{
    return GetTypeId();
}

uint32_t
UetHeader::GetSerializedSize() const
{
    return m_bytes.size();
}

void
UetHeader::Serialize(Buffer::Iterator at) const
{
    at.Write(m_bytes.data(), m_bytes.size());
}

uint32_t
UetHeader::Deserialize(Buffer::Iterator at)
{
    const unsigned type = at.PeekU8() >> 3;
    m_bytes.resize(type == REQUEST              ? 56
                   : type == REQUEST_WITH_STATE ? 60
                   : type == ACK_WITH_STATE     ? 32
                                                : 16);
    at.Read(m_bytes.data(), m_bytes.size());
    return m_bytes.size();
}

void
UetHeader::Print(std::ostream& out) const
{
    if (m_bytes.empty())
    {
        return;
    }
    const unsigned type = m_bytes[0] >> 3;
    uint32_t sequence = 0;
    for (size_t i = 4; i < 8; ++i)
    {
        sequence = sequence << 8 | m_bytes[i];
    }
    out << (type == ACK_WITH_STATE ? "ack"
            : type == NACK         ? "nack"
            : type == CONTROL      ? "control"
                                   : "request")
        << " psn " << sequence;
}

} // namespace ns3::themis
