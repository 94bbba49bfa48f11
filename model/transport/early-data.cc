// SPDX-License-Identifier: GPL-2.0-only

#include "early-data.h"

#include "model/core/byte-packing.h"

namespace ns3::themis
{

EarlyData::Buffer&
EarlyData::GetBuffer(uint32_t source, uint64_t limit)
{
    return m_buffers.try_emplace(source, Buffer{0, limit, {}}).first->second;
}

bool
EarlyData::Keep(const Message& message, uint64_t limit)
{
    Buffer& buffer = GetBuffer(message.source, limit);
    const bool wasFull = buffer.IsFull();
    buffer.bytes += message.bytes;
    buffer.parts.erase({message.tag.id, message.tag.context});
    return buffer.IsFull() != wasFull;
}

bool
EarlyData::KeepPart(const Message& message, uint64_t limit)
{
    Buffer& buffer = GetBuffer(message.source, limit);
    const bool wasFull = buffer.IsFull();
    buffer.parts.emplace(message.tag.id, message.tag.context);
    return !wasFull;
}

bool
EarlyData::Claim(uint32_t source, MessageTag tag, uint64_t bytes)
{
    const auto entry = m_buffers.find(source);
    if (entry == m_buffers.end())
    {
        return false;
    }
    Buffer& buffer = entry->second;
    const bool wasFull = buffer.IsFull();
    buffer.bytes -= bytes;
    buffer.parts.erase({tag.id, tag.context});
    const bool news = wasFull && (bytes == 0 || !buffer.IsFull());
    if (buffer.bytes == 0 && buffer.parts.empty())
    {
        m_buffers.erase(entry);
    }
    return news;
}

std::vector<uint32_t>
EarlyData::Discard()
{
    std::vector<uint32_t> held;
    for (const auto& [source, buffer] : m_buffers)
    {
        if (buffer.IsFull())
        {
            held.push_back(source);
        }
    }
    m_buffers.clear();
    return held;
}

Message
EarlyData::MakeNotice(uint32_t source, const Mailbox& mailbox)
{
    const auto buffer = m_buffers.find(source);
    const bool full = buffer != m_buffers.end() && buffer->second.IsFull();
    const auto content = std::make_shared<PackedContent>();
    Pack(content->bytes, full);
    Pack(content->bytes, full ? mailbox.ListAwaited(source) : std::vector<MessageTag>());
    Message notice{source, content->bytes.size(), {++m_notices, NOTICE_CONTEXT}, 0, 0, content};
    notice.background = true;
    return notice;
}

void
EarlyData::Hear(const Message& notice)
{
    Permission& permission = m_permissions[notice.source];
    if (notice.tag.id > permission.notice)
    {
        Unpacker bytes(static_cast<const PackedContent&>(*notice.content).bytes);
        permission = {notice.tag.id, bytes.Take<bool>(), {}};
        for (const MessageTag& tag : bytes.TakeVector<MessageTag>())
        {
            permission.awaited.emplace(tag.id, tag.context);
        }
    }
}

bool
EarlyData::IsHeld(const Message& message) const
{
    const auto entry = m_permissions.find(message.destination);
    return entry != m_permissions.end() && entry->second.full &&
           entry->second.awaited.count({message.tag.id, message.tag.context}) == 0;
}

} // namespace ns3::themis
