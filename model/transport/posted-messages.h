// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_POSTED_MESSAGES_H
#define THEMIS_POSTED_MESSAGES_H

#include "model/fabric/nic.h"
#include "rdma/connection.h"

namespace ns3::themis
{

/// Keeps messages from a NIC's ports for one tick. So what those send at the instant of a Send does
/// not depend on whether the caller's event runs before or after theirs.
class PostedMessages
{
  public:
    /// Has the NIC wake its endpoint when the message is due.
    void Post(Outgoing* outgoing, Nic& nic)
    {
        const Tick now = outgoing->message.sendTime.GetTimeStep();
        if (m_posted.IsEmpty() || m_posted[m_posted.GetSize() - 1].first != now)
        {
            nic.RequestWake(now, now + 1);
        }
        m_posted.Push() = {now, outgoing};
    }

    /// Hands over those that are due.
    template <typename Admit>
    void TakeDue(Tick now, Admit admit)
    {
        for (; !m_posted.IsEmpty() && m_posted.Front().first < now; m_posted.Pop())
        {
            admit(m_posted.Front().second);
        }
    }

  private:
    Fifo<std::pair<Tick, Outgoing*>> m_posted; ///< with their times
};

} // namespace ns3::themis

#endif // THEMIS_POSTED_MESSAGES_H
