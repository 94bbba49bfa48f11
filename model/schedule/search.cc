// SPDX-License-Identifier: GPL-2.0-only

#include "search.h"

#include "model/core/hash.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// Unless the plan that it starts from needs a wider one.
constexpr uint32_t LARGEST_WINDOW = 16;
/// The most seeds that are improved side by side.
constexpr uint64_t LARGEST_FIELD = 16;
/// The most harm that is borne, in times of one chunk.
constexpr double HEAT = 0.3;
/// The most, in octaves, by which a change resizes one chunk, or many.
constexpr double ONE_STEP = 1.5;
constexpr double MANY_STEP = 0.1;

/// Gives each chunk whole granules, at least one, in proportion to its weight. The last also gets
/// the bytes that are left over.
void
Resize(Chunks& chunks, const std::vector<double>& weights, uint64_t bytes, uint64_t granule)
{
    granule = bytes / granule < chunks.size() ? 1 : granule;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    const uint64_t spare = bytes / granule - chunks.size();
    double sum = 0;
    uint64_t given = 0;
    for (size_t i = 0; i < chunks.size(); ++i)
    {
        sum += weights[i];
        const uint64_t end =
            i + 1 == chunks.size()
                ? spare
                : std::min(spare, static_cast<uint64_t>(static_cast<double>(spare) * sum / total));
        chunks[i].bytes = (1 + end - given) * granule;
        given = end;
    }
    chunks.back().bytes += bytes % granule;
}

class Searcher
{
  public:
    Searcher(const SearchProblem& problem,
             const Candidate& start,
             IntraPolicy intra,
             uint64_t predictions)
        : m_problem(problem),
          m_start(start),
          m_intra(intra),
          m_left(predictions)
    {
        for (const auto& chunk : start.chunks)
        {
            m_bytes += chunk.bytes;
        }
    }

    /// Improves several seeds side by side, and drops the worse half after each round.
    Candidate Run()
    {
        std::vector<Candidate> field = ListSeeds();
        const auto keep = [&](size_t count) {
            std::stable_sort(field.begin(),
                             field.end(),
                             [](const Candidate& a, const Candidate& b) {
                                 return a.predictedPs < b.predictedPs;
                             });
            field.resize(std::min(count, field.size()));
        };
        // With many chunks a prediction is dear and a change small, so fewer seeds share them.
        keep(std::clamp<uint64_t>(m_left / (2 * m_start.chunks.size()), 1, LARGEST_FIELD));
        for (auto rounds = static_cast<uint64_t>(std::ceil(std::log2(field.size()))) + 1;
             rounds > 0;
             --rounds)
        {
            const uint64_t each = m_left / rounds / field.size();
            for (Candidate& candidate : field)
            {
                Improve(candidate, each);
                if (candidate.predictedPs <= m_problem.enoughPs)
                {
                    return candidate;
                }
            }
            keep((field.size() + 1) / 2);
        }
        return field[0];
    }

  private:
    /// \param taper the last chunk's size over the first's \param head a factor on the first three
    /// eighths
    Chunks Deal(double taper, double head = 1) const
    {
        // Each chunk goes to the order that is furthest behind its part.
        Chunks chunks(m_start.chunks.size());
        std::vector<double> weights(chunks.size());
        std::vector<size_t> owners(chunks.size());
        std::vector<double> dealt(m_split.shares.size());
        double sum = 0;
        for (size_t i = 0; i < chunks.size(); ++i)
        {
            const double place = static_cast<double>(i) / static_cast<double>(chunks.size());
            sum += weights[i] = (1 + (taper - 1) * place) * (place < 0.375 ? head : 1);
            const auto getLag = [&](size_t share) {
                return m_split.shares[share].part * sum - dealt[share];
            };
            for (size_t share = 0; share < dealt.size(); ++share)
            {
                owners[i] = getLag(share) > getLag(owners[i]) ? share : owners[i];
            }
            chunks[i].order = m_split.shares[owners[i]].order;
            dealt[owners[i]] += weights[i];
        }
        for (size_t i = 0; i < chunks.size(); ++i)
        {
            weights[i] *= m_split.shares[owners[i]].part / dealt[owners[i]];
        }
        Resize(chunks, weights, m_bytes, m_problem.granule);
        return chunks;
    }

    std::vector<Candidate> ListSeeds()
    {
        std::vector<Candidate> seeds;
        for (const Chunks& chunks :
             {Deal(1), Deal(0.2), m_start.chunks, Deal(0.6), Deal(0.4, 0.15), Deal(1, 0.25)})
        {
            for (uint32_t window :
                 m_problem.windowIsFree
                     ? std::vector<uint32_t>{8, std::max(LARGEST_WINDOW, m_start.window), 4}
                     : std::vector{m_start.window})
            {
                if (m_left > 0 || seeds.empty())
                {
                    Predict(
                        seeds.emplace_back(Candidate{chunks, window, m_intra, m_problem.relief}));
                }
            }
        }
        return seeds;
    }

    void Improve(Candidate& best, uint64_t tries)
    {
        Candidate current = best;
        for (uint64_t left = tries; left > 0 && best.predictedPs > m_problem.enoughPs; --left)
        {
            Candidate trial = current;
            Change(trial);
            Predict(trial);
            // A little harm is borne at first, to get over ridges.
            const double patience = HEAT / static_cast<double>(trial.chunks.size()) *
                                    static_cast<double>(left) / static_cast<double>(tries);
            if (trial.predictedPs <=
                current.predictedPs * (1 + patience * DrawFraction() * DrawFraction()))
            {
                current = std::move(trial);
                best = current.predictedPs < best.predictedPs ? current : best;
            }
        }
    }

    void Change(Candidate& candidate)
    {
        Chunks& chunks = candidate.chunks;
        const size_t one = Draw(chunks.size());
        const size_t other = Draw(chunks.size());
        std::vector<uint8_t>& order = chunks[one].order;
        const uint64_t move = Draw(20);
        if (move == 0 && m_problem.windowIsFree)
        {
            candidate.window = std::clamp<uint32_t>(
                std::lround(candidate.window * std::exp2(2 * DrawFraction() - 1)),
                2,
                std::max(LARGEST_WINDOW, m_start.window));
        }
        else if (move < 5 && order.size() > 1)
        {
            const size_t place = Draw(order.size() - 1);
            std::swap(order[place], order[place + 1 + Draw(order.size() - 1 - place)]);
        }
        else if (move < 9 && one != other)
        {
            std::swap(chunks[one], chunks[other]);
        }
        else
        {
            // One chunk, or all that start in its level, grow or shrink against the rest.
            const bool many = move >= 16;
            const double step = DrawFraction();
            const double factor =
                std::exp2((Draw(2) == 0 ? 1 : -1) * step * step * (many ? MANY_STEP : ONE_STEP));
            std::vector<double> weights;
            for (size_t i = 0; i < chunks.size(); ++i)
            {
                const bool chosen = many ? chunks[i].order[0] == order[0] : i == one;
                weights.push_back(static_cast<double>(chunks[i].bytes) * (chosen ? factor : 1));
            }
            Resize(chunks, weights, m_bytes, m_problem.granule);
        }
    }

    void Predict(Candidate& candidate)
    {
        m_left -= m_left > 0;
        candidate.predictedPs = m_problem.predict(candidate);
    }

    uint64_t Draw(uint64_t count)
    {
        return Mix(0, m_draws++) % count;
    }

    double DrawFraction()
    {
        return static_cast<double>(Draw(1 << 20)) / (1 << 20);
    }

    const SearchProblem& m_problem;
    const Candidate& m_start;
    IntraPolicy m_intra;
    uint64_t m_left; ///< predictions
    uint64_t m_bytes = 0;
    uint64_t m_draws = 0;
    const Split& m_split = m_problem.split;
};

} // namespace

Candidate
Search(const SearchProblem& problem, const Candidate& start)
{
    // Each policy has a search of its own: first in, first out starts worse, and gains more.
    using Shares = std::vector<std::pair<IntraPolicy, uint64_t>>;
    Candidate best = start;
    for (const auto& [intra, thirds] : problem.intraIsFree
                                           ? Shares{{IntraPolicy::FIFO, 2}, {IntraPolicy::SCF, 1}}
                                           : Shares{{start.intra, 3}})
    {
        if (best.predictedPs <= problem.enoughPs)
        {
            break;
        }
        const Candidate found =
            Searcher(problem, start, intra, problem.predictions * thirds / 3).Run();
        best = found.predictedPs < best.predictedPs ? found : best;
    }
    return best;
}

} // namespace ns3::themis
