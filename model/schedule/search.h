// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SEARCH_H
#define THEMIS_SEARCH_H

#include "split.h"

#include <functional>

namespace ns3::themis
{

/// All that a search may change.
struct Candidate
{
    Chunks chunks;
    uint32_t window;
    IntraPolicy intra;
    Relief relief{};
    double predictedPs = 0;
};

struct SearchProblem
{
    Split split;   ///< of the bytes, to start from
    Relief relief; ///< for which that holds
    /// Chunks are multiples of the number of members. Then all send alike, and keep in step as the
    /// predictor assumes.
    uint32_t granule;
    bool windowIsFree;
    bool intraIsFree;
    double enoughPs;      ///< a time that cannot be beaten by much
    uint64_t predictions; ///< how many the search may ask for
    std::function<double(const Candidate&)> predict;
};

/**
 * Looks for chunks that are predicted to finish sooner. It starts from the problem's split,
 * and then tries small changes, drawn from a fixed sequence, and keeps those that do no harm.
 * \param start gives the bytes and the most chunks; its time is set
 * \return the best that it has found, which is no worse than `start`
 */
Candidate Search(const SearchProblem& problem, const Candidate& start);

} // namespace ns3::themis

#endif // THEMIS_SEARCH_H
