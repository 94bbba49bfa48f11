// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_VERIFIER_H
#define THEMIS_VERIFIER_H

#include "model/schedule/plan.h"

#include <memory>

namespace ns3::themis
{

/// Some bytes of a chunk, and the wrapping sum of the tokens of the ranks that contributed to them.
struct Contribution
{
    ByteRange bytes;
    uint64_t tokens;
};

/// \return the sums, range by range
std::vector<Contribution> AddContributions(const std::vector<Contribution>& a,
                                           const std::vector<Contribution>& b);

/**
 * Follows whose contributions one rank holds in each byte of a collective.
 *
 * Each rank has a 64-bit token for each chunk. Messages carry sums of tokens in place of data, and
 * every byte of a result must hold the sum of all of them. Unlike a set of ranks, a sum also shows
 * a contribution that was counted twice. Only the chunks under way take memory. An all-to-all is
 * followed as if the blocks for one rank were added up, in an uneven one weighted by their bytes.
 */
class Verifier
{
  public:
    /**
     * \param context differs from one collective to the next
     * \param tokenSum SumTokens of the number of ranks
     */
    Verifier(const Plan& plan, uint32_t rank, uint64_t context, uint64_t tokenSum);
    ~Verifier();

    static uint64_t SumTokens(uint32_t ranks);

    /// Goes on with a plan that has the same chunks so far.
    void Follow(const Plan& plan)
    {
        m_plan = &plan;
    }

    /// Records the rank's input to a chunk.
    void Open(uint32_t chunk);

    /// \return what the rank holds of a piece, which it gives away unless the stage copies
    std::vector<Contribution> Send(const Stage& stage, const Piece& piece);

    void Receive(uint32_t chunk, const std::vector<Contribution>& contributions);

    /// Gives the rank the outcome of a stage that is proved right, and whose messages therefore
    /// carry no tokens. Each peer answers for what it has brought to the stage.
    void Assume(const Stage& stage);

    /// Checks and forgets a chunk after its last stage. \return what is wrong with it, or nothing
    std::string Close(const Stage& last);

  private:
    struct Ledgers;

    /// \return an odd factor of all of a chunk's tokens, so that another chunk's data cannot pass
    uint64_t GetSalt(uint32_t chunk) const;
    /// \return what is wrong with the result of an uneven all-to-all
    std::string CloseUneven(uint32_t chunk, ByteRange owned);
    std::string Explain(uint32_t chunk, uint64_t tokens) const;

    const Plan* m_plan;
    uint32_t m_rank;
    uint64_t m_context;
    uint64_t m_tokenSum;
    std::unique_ptr<Ledgers> m_ledgers;
};

} // namespace ns3::themis

#endif // THEMIS_VERIFIER_H
