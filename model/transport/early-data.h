// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EARLY_DATA_H
#define THEMIS_EARLY_DATA_H

#include "mailbox.h"
#include "packed-content.h"

#include <map>
#include <set>

namespace ns3::themis
{

/**
 * Limits what a peer sends ahead of the calls that receive it, as NCCL's staging buffers do.
 *
 * While receivers keep up it costs no packet. Once the buffer for a peer is full, a notice tells
 * that peer which messages are awaited, and it sends only those; so the early data of one
 * collective never blocks another. Each notice has the whole state, and the newest counts.
 */
class EarlyData
{
  public:
    static constexpr uint64_t NOTICE_CONTEXT = UNCLAIMED_CONTEXT + 2;

    // The receiving side. These three return whether the source needs a notice.

    /// A whole message has come that nobody awaits. \param limit of the buffer, in bytes
    bool Keep(const Message& message, uint64_t limit);
    /// So much of one has come that it fills the buffer alone.
    bool KeepPart(const Message& message, uint64_t limit);
    /// A message is asked for. \param bytes that this takes out of the buffer
    bool Claim(uint32_t source, MessageTag tag, uint64_t bytes);
    /// Empties all buffers. \return the sources that need a notice
    std::vector<uint32_t> Discard();

    Message MakeNotice(uint32_t source, const Mailbox& mailbox);

    // The sending side.

    void Hear(const Message& notice);
    bool IsHeld(const Message& message) const;

  private:
    using Tags = std::set<std::pair<uint64_t, uint64_t>>;

    struct Buffer
    {
        uint64_t bytes = 0;
        uint64_t limit = 0;
        Tags parts;

        bool IsFull() const
        {
            return bytes >= limit || !parts.empty();
        }
    };

    struct Permission
    {
        uint64_t notice = 0;
        bool full = false;
        Tags awaited;
    };

    Buffer& GetBuffer(uint32_t source, uint64_t limit);

    std::map<uint32_t, Buffer> m_buffers; ///< by source, unless they are empty
    std::map<uint32_t, Permission> m_permissions;
    uint64_t m_notices = 0;
};

} // namespace ns3::themis

#endif // THEMIS_EARLY_DATA_H
