// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_BLAME_FINDER_H
#define THEMIS_BLAME_FINDER_H

#include "journey.h"
#include "port-table.h"

namespace ns3::themis
{

/// Finds the port at the root of a wait, from the state of the fabric while that lasts.
class BlameFinder
{
  public:
    /// \param slows whether any link may run below its rate
    BlameFinder(Fabric& fabric, bool slows)
        : m_fabric(fabric),
          m_slows(slows)
    {
    }

    /// \return SLOW for a port that is, and otherwise NONE
    Blame CheckRate(const Port& port) const;

    /// Charges a port's sending, and blames on its rate what would have been faster.
    void ChargeSending(Tally& tally, const Port& port, Tick ticks) const;

    void NoteLost(const Port& port, const Frame& packet, bool forRoom, Tick now);
    /// \return what has last lost a packet of a sender or an answer to it, unless that was before
    /// `since`
    std::optional<Blame> BlameLoss(uint32_t sender, Tick since, Tick now);

    /// Looks among the ports of a path for why its sender has held back, if that is charged.
    void BlameControl(Tally& tally, const Journey& journey, Tick now);

    /// \return why a port has had more to send than it could, between two times
    Blame BlameQueue(const Port& port, Tick since, Tick now);

    /// Follows a port's pauses to the queue from which they have spread.
    Blame BlamePauses(const Port& port, Tick since, Tick now);

    /// \return the share of the time from about `since` in which a port has been sending
    double GetLoad(const Port& port, Tick since, Tick now);

    /// \return a slow link beside this one, if packets are spread over them; otherwise NONE
    Blame FindSlowParallel(const Port& port);

  private:
    /// A total at two earlier times, the older first.
    struct Marks
    {
        /// \return its growth for each tick, since the later mark that is no later than `since`
        double GetRate(Tick total, Tick since, Tick now);

        std::array<Tick, 2> times{};
        std::array<Tick, 2> totals{};
    };

    struct Link
    {
        Marks load;
        Marks own; ///< like `load`, but marked together with `all`
        Marks all; ///< the busy time of `parallels`
        /// The ports of the links that routing may take in its place, and its own.
        std::optional<std::vector<const Port*>> parallels;
        Blame verdict;
        Tick validUntil = -1;
    };

    struct Loss
    {
        const Port* port = nullptr;
        bool forRoom = false;
        bool down = false;
        Tick time = -1;
    };

    const std::vector<const Port*>& GetParallels(const Port& port);
    bool Sprays(const Port& port) const;

    Fabric& m_fabric;
    bool m_slows;
    double m_ticksPerSecond = static_cast<double>(Seconds(1).GetTimeStep());
    PortTable<Link> m_links;
    std::unordered_map<uint32_t, Loss> m_losses; ///< by the sender of the data
};

} // namespace ns3::themis

#endif // THEMIS_BLAME_FINDER_H
