// SPDX-License-Identifier: GPL-2.0-only

#include "message-table.h"

#include "model/core/byte-packing.h"
#include "model/transport/packed-content.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

namespace
{

/// The plain part of a message that goes to a remote NPU.
struct Copy
{
    const void* original;
    uint64_t number;
    uint64_t bytes;
    uint64_t turn;
    MessageTag tag;
    Tick sendTime;
    uint32_t stripes;
    uint32_t source;
    uint8_t priority;
    uint8_t dataClass;
    uint8_t flagPeriod;
    bool hasContent;
    bool background;
    bool needsReceiver;
    bool collective;
    bool flow;
    bool relayed;
};

} // namespace

Outgoing*
MessageTable::Allocate()
{
    if (m_unused.empty())
    {
        return &m_pool.emplace_back();
    }
    Outgoing* outgoing = m_unused.back();
    m_unused.pop_back();
    return outgoing;
}

void
MessageTable::PostCopy(const Outgoing& outgoing) const
{
    const Message& message = outgoing.message;
    const auto* content = dynamic_cast<const PortableContent*>(message.content.get());
    if (message.content && !content)
    {
        throw SimulationError("a script's own MessageContent cannot go to another process");
    }
    std::string packed;
    Pack(packed,
         Copy{&outgoing,
              outgoing.number,
              message.bytes,
              message.turn,
              message.tag,
              message.sendTime.GetTimeStep(),
              outgoing.stripes,
              message.source,
              message.priority,
              message.dataClass,
              message.flagPeriod,
              content != nullptr,
              message.background,
              message.needsReceiver,
              message.collective,
              message.flow,
              message.relayed});
    Pack(packed, content ? content->Pack() : "");
    m_config.fabric->GetBoundary()->SendOutOfBand(message.destination, packed);
}

void
MessageTable::AcceptCopy(const std::string& packed)
{
    Unpacker bytes(packed);
    const auto copy = bytes.Take<Copy>();
    const auto content = std::make_shared<PackedContent>();
    content->bytes = bytes.TakeText();
    // The sender reuses the original only after the ACK, and by then this entry is gone.
    Outgoing& outgoing = m_copies[{copy.source, copy.original}];
    outgoing.stripes = copy.stripes;
    outgoing.number = copy.number;
    outgoing.message = {m_config.nic->GetGraphNode(),
                        copy.bytes,
                        copy.tag,
                        copy.priority,
                        copy.turn,
                        copy.hasContent ? content : nullptr,
                        copy.dataClass,
                        copy.source,
                        TimeStep(copy.sendTime)};
    outgoing.message.background = copy.background;
    outgoing.message.needsReceiver = copy.needsReceiver;
    outgoing.message.collective = copy.collective;
    outgoing.message.flow = copy.flow;
    outgoing.message.relayed = copy.relayed;
    outgoing.message.flagPeriod = copy.flagPeriod;
}

const Outgoing&
MessageTable::Find(uint32_t peer, const void* content) const
{
    return m_config.fabric->IsLocal(peer) ? *static_cast<const Outgoing*>(content)
                                          : m_copies.at({peer, content});
}

void
MessageTable::Forget(uint32_t peer, const void* content)
{
    if (!m_config.fabric->IsLocal(peer))
    {
        m_copies.erase({peer, content});
    }
}

void
MessageTable::Clear()
{
    m_pool.clear();
    m_copies.clear();
}

} // namespace ns3::themis
