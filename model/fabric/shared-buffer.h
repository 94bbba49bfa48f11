// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SHARED_BUFFER_H
#define THEMIS_SHARED_BUFFER_H

#include "port.h"

#include "ns3/assert.h"

namespace ns3::themis
{

/**
 * The memory that a node's output queues share, and the PFC decisions that protect it.
 *
 * Bytes are charged to the port and class by which they came in. Each may hold a fraction of the
 * free memory, in proportion to its rate. Beyond that its sender is paused, and what still arrives
 * goes to a headroom that is reserved for it outside the shared memory. Without PFC the limit is on
 * each output queue instead.
 */
class SharedBuffer
{
  public:
    struct Settings
    {
        uint64_t size = 0;
        bool pfc = true;
        double pauseFraction = 0;
        uint64_t resumeOffset = 0;
        double dropFraction = 0;
        uint64_t reservedBytes = 0; ///< that a peer's reservations may send beyond a pause
        uint32_t copies = 1;        ///< ports for which each port of a folded switch stands
        bool perPort =
            false; ///< each port and class holds what a lone one could, whatever others do
    };

    Settings settings;

    uint64_t GetUsed() const
    {
        return m_used * settings.copies;
    }

    /// \return the memory for which ports compete, and that is free
    double GetFree() const
    {
        return static_cast<double>(settings.size) -
               static_cast<double>(settings.perPort ? 0 : GetUsed());
    }

    /// \return whether a folded switch is so full that the ports of a class, which take their turns
    /// within an instant, may not all find room
    bool MayTellCopiesApart(const Port& ingress) const
    {
        const double fraction =
            IsLossless(ingress) ? settings.pauseFraction : settings.dropFraction;
        return ingress.pausing != 0 || static_cast<double>(m_used) > fraction * GetFree();
    }

    bool IsLossless(const Port& ingress) const
    {
        return settings.pfc || ingress.credits || ingress.counted;
    }

    /// \return the most that one port's queue holds before it pauses its sender or drops
    double GetDepth() const
    {
        const double fraction = settings.pfc ? settings.pauseFraction : settings.dropFraction;
        return static_cast<double>(settings.size) * fraction / (1 + fraction);
    }

    /// Gives the room of one packet that may be dropped to another, which is no larger.
    void Exchange(Port& from, const Frame& leaving, Port& to, const Frame& coming)
    {
        Release(from, leaving.trafficClass, leaving.GetWireSize());
        to.accounts[coming.trafficClass].shared += coming.GetWireSize();
        m_used += coming.GetWireSize();
    }

    /// May set a bit of ingress.pausing. \return false if the frame must be dropped
    /// \param queued the bytes in the output queue that it would join
    [[gnu::always_inline]] bool Admit(Port& ingress,
                                      uint8_t trafficClass,
                                      uint32_t bytes,
                                      uint64_t queued)
    {
        Port::Account& account = ingress.accounts[trafficClass];
        const uint8_t bit = 1U << trafficClass;
        const bool lossless = IsLossless(ingress);
        if ((settings.perPort || m_used + bytes <= settings.size) &&
            (lossless ? !(ingress.pausing & bit) &&
                            IsWithin(account.shared + bytes, GetPauseFraction(ingress))
                      : IsWithin(queued, settings.dropFraction)))
        {
            account.shared += bytes;
            m_used += bytes;
            return true;
        }
        if (!lossless || account.headroom + bytes > GetHeadroom(ingress) + settings.reservedBytes)
        {
            return false;
        }
        account.headroom += bytes;
        ingress.pausing |= bit;
        return true;
    }

    /// May clear a bit of ingress.pausing.
    [[gnu::always_inline]] void Release(Port& ingress, uint8_t trafficClass, uint32_t bytes)
    {
        Port::Account& account = ingress.accounts[trafficClass];
        const uint64_t fromHeadroom = std::min<uint64_t>(account.headroom, bytes);
        NS_ASSERT_MSG(account.headroom + account.shared >= bytes, "more leaves than was admitted");
        account.headroom -= fromHeadroom;
        account.shared -= bytes - fromHeadroom;
        m_used -= bytes - fromHeadroom;
        // An empty account resumes however full the others are, so no class can block another.
        if (ingress.pausing != 0 && account.headroom == 0 &&
            (account.shared == 0 ||
             IsWithin(account.shared + settings.resumeOffset, GetPauseFraction(ingress))))
        {
            ingress.pausing &= ~(1U << trafficClass);
        }
    }

  private:
    /**
     * \return the most bytes of one class that can come in once a port decides to pause it.
     * That is a round trip's worth, the frame that tipped the scale, the frames that either end
     * may just have begun, and the pause frame; one more of those covers rounding.
     */
    static uint64_t GetHeadroom(const Port& port)
    {
        const double ticks = static_cast<double>(2 * port.longestDelay) +
                             (port.maxWireBytes + 2.0 * PAUSE_WIRE_BYTES) * port.mostTicksPerByte;
        // Each frame's time is rounded by up to half a tick, which a long train adds up.
        const double rounding = 1 + 1 / (PAUSE_WIRE_BYTES * port.peer->leastTicksPerByte);
        return static_cast<uint64_t>(ticks / port.peer->leastTicksPerByte * rounding) +
               2ULL * port.peer->maxWireBytes;
    }

    double GetPauseFraction(const Port& ingress) const
    {
        // Speed alone takes no port beyond half of the buffer.
        return std::clamp(1.0, settings.pauseFraction, settings.pauseFraction * ingress.speed);
    }

    bool IsWithin(uint64_t bytes, double fraction) const
    {
        const int64_t free = static_cast<int64_t>(settings.size) -
                             static_cast<int64_t>(settings.perPort ? bytes : m_used);
        return static_cast<double>(static_cast<int64_t>(bytes)) <=
               fraction * static_cast<double>(free);
    }

    uint64_t m_used = 0;
};

} // namespace ns3::themis

#endif // THEMIS_SHARED_BUFFER_H
