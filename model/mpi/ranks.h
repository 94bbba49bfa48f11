// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RANKS_H
#define THEMIS_RANKS_H

#include "ns3/nstime.h"
#include "ns3/packet.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace ns3::themis
{

// All that the module needs of MPI. Without it there is one rank.

/// \return 1 unless ns-3's MpiInterface is enabled, or an MpiSession exists
uint32_t CountRanks();
uint32_t GetOwnRank();

/// Every rank must call this. \return what each gave
std::vector<std::string> GatherFromRanks(const std::string& own);

/// Every rank must call this. \throws InputError on all, "MPI rank N <complaint> than rank 0"
void CheckRanksAgree(const std::string& own, const std::string& complaint);

/// Gathers during a simulation, which a rank may leave at any time without holding up the others.
class RankAssembly
{
  public:
    /// Every rank must make one at the same point of its script.
    RankAssembly();
    ~RankAssembly();

    /**
     * \param toAll if not, only rank 0 gets the bytes, and the others get empty parts
     * \return what each rank gave; or no parts, on all ranks, once one of them has left
     */
    std::vector<std::string> Gather(const std::string& own, bool toAll = true);

    /// This rank comes to no more gatherings. It does not wait.
    void Leave();

    /// Every rank must call this after the simulation. From then on all take part again.
    void Close();

  private:
    struct State;
    std::unique_ptr<State> m_state; ///< null with one rank, and after Close
};

/// Joins the other processes, if mpirun started several.
class MpiSession
{
  public:
    /// \throws InputError if it did, but ns-3 was built without MPI
    MpiSession();
    MpiSession(const MpiSession&) = delete;
    MpiSession& operator=(const MpiSession&) = delete;

    /// Every rank must call this. Where one ends without, mpirun ends the others.
    void Close();

    /// Makes the next simulation a distributed one, by binding ns-3's global value
    /// SimulatorImplementationType. Call it before each simulation, on every rank.
    static void Distribute();
};

/**
 * Carries bytes between ranks in simulated time, through ns-3's distributed simulator. It adds a
 * node for each rank, whose links' delay tells that simulator how far ranks may run ahead.
 */
class RankLinks
{
  public:
    using Receiver = std::function<void(const std::string&)>;

    /// Every rank must make one at the same point of its script.
    RankLinks(const Time& delay, Receiver receiver);

    /// The bytes arrive after the delay, in the order of sending.
    void Send(uint32_t rank, const std::string& bytes);
    /// Sends to each of the other ranks.
    void Broadcast(const std::string& bytes);

  private:
    /// What has come from one rank.
    struct Inbox
    {
        uint64_t next = 0;
        std::map<uint64_t, std::string> early; ///< pieces, by number
        std::string partial;
    };

    void Receive(Ptr<Packet> packet);

    Time m_delay;
    Receiver m_receiver;
    uint32_t m_firstNode = 0;
    std::vector<uint64_t> m_sent; ///< pieces, by rank
    std::vector<Inbox> m_inboxes;
};

} // namespace ns3::themis

#endif // THEMIS_RANKS_H
