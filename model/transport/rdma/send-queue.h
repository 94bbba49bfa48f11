// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SEND_QUEUE_H
#define THEMIS_SEND_QUEUE_H

#include "connection.h"

#include <queue>
#include <utility>

namespace ns3::themis
{

/**
 * Decides which message a NIC's port serves next in one data class.
 *
 * The lowest priority wins. Within it the queue pairs take turns, a quantum each. The messages that
 * a collective library has ranked count as one of them, and go in the order of their rank. What is
 * sent again goes before all.
 */
template <typename Turn>
class BasicSendQueue
{
  public:
    bool IsEmpty() const
    {
        return m_ranked.empty() && m_sharing.empty() && !m_served.connection;
    }

    void PrefetchNext() const
    {
        if (!m_ranked.empty())
        {
            __builtin_prefetch(&m_ranked.top());
        }
    }

    void Push(Turn turn)
    {
        turn.order = turn.Shares() ? ++m_tickets : turn.order;
        (turn.Shares() ? m_sharing : m_ranked).push(turn);
    }

    /// The quantum that was handed out last has left, so its sender goes to the back.
    void Rotate()
    {
        if (m_served.connection)
        {
            Push(std::exchange(m_served, {}));
        }
        m_rankedTicket = std::exchange(m_servedRanked, false) ? ++m_tickets : m_rankedTicket;
    }

    /// Follow it by Keep or Drop. \pre it is not empty, and has been rotated
    Turn Choose()
    {
        if (m_ranked.empty() || (!m_sharing.empty() && m_ranked.top().outgoing &&
                                 std::pair(m_sharing.top().GetPriority(), m_sharing.top().order) <
                                     std::pair(m_ranked.top().GetPriority(), m_rankedTicket)))
        {
            const Turn turn = m_sharing.top();
            m_sharing.pop();
            return turn;
        }
        return m_ranked.top();
    }

    /// \return whether another would go after one quantum of the chosen turn
    bool IsContested(const Turn& chosen) const
    {
        const auto rivals = [&](const Heap& heap) {
            return !heap.empty() && heap.top().GetPriority() == chosen.GetPriority();
        };
        return lent || rivals(m_sharing) || (chosen.Shares() && rivals(m_ranked));
    }

    /// The chosen turn has sent a quantum, and has more.
    void Keep(const Turn& chosen)
    {
        m_served = chosen.Shares() ? chosen : Turn{};
        m_servedRanked = !chosen.Shares() && chosen.outgoing;
    }

    /// \param sent it has sent its last quantum, as opposed to nothing
    void Drop(const Turn& chosen, bool sent)
    {
        if (!chosen.Shares())
        {
            m_ranked.pop();
            m_servedRanked = sent && chosen.outgoing;
        }
    }

    /// \return whether a new turn would go before the next quantum of the run in hand
    bool Interrupts(const Turn& turn) const
    {
        return inHand.connection &&
               (turn.Shares() || inHand.Shares() ? turn.GetPriority() <= inHand.GetPriority()
                                                 : inHand > turn);
    }

    /// Leaves it empty. \return all turns, those that share in their order
    std::vector<Turn> TakeAll()
    {
        Rotate();
        std::vector<Turn> turns;
        for (Heap* heap : {&m_ranked, &m_sharing})
        {
            for (; !heap->empty(); heap->pop())
            {
                turns.push_back(heap->top());
            }
        }
        return turns;
    }

    Turn inHand{}; ///< of the port's run if that has several quanta; else it has no connection
    uint32_t parked = 0; ///< turns that their controllers hold back
    bool lent = false;   ///< another protocol wants the port too

  private:
    using Heap = std::priority_queue<Turn, std::vector<Turn>, std::greater<>>;

    bool m_servedRanked = false;
    Heap m_ranked;
    Heap m_sharing; ///< their order is a ticket
    Turn m_served{};
    uint64_t m_tickets = 0;
    uint64_t m_rankedTicket = 0;
};

using SendQueue = BasicSendQueue<Turn>;

} // namespace ns3::themis

#endif // THEMIS_SEND_QUEUE_H
