// SPDX-License-Identifier: GPL-2.0-only

#include "selection.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace ns3::themis
{

namespace
{

constexpr uint32_t MOST_CHUNKS = 1024;
/// Below a packet of payload, more chunks only add headers.
constexpr uint64_t LEAST_CHUNK_BYTES = 512;
/// More chunks cost simulation time, so they must gain at least this.
constexpr double WORTHWHILE = 0.005;
/// A window of larger chunks can fill buffers and draw pauses, which the forecast does not see.
constexpr uint64_t BULKY_BYTES = 1 << 20;
/// Measuring a pattern in which all members meet takes time by the square of the group.
constexpr uint32_t LARGEST_SQUARED_GROUP = 256;

std::vector<std::string>
ListCandidates(CollectiveKind kind, uint32_t size)
{
    std::vector<std::string> names;
    std::vector<const Pattern*> seen;
    for (const std::string& name : GetAlgorithms().GetNames())
    {
        const Algorithm& algorithm = GetAlgorithms().Find(name);
        const Pattern* pattern = algorithm.Find(kind);
        if (!pattern || algorithm.inNetwork ||
            (algorithm.squared == pattern && size > LARGEST_SQUARED_GROUP))
        {
            continue;
        }
        // Where two names have the same pattern, the later is its own.
        const size_t index = std::find(seen.begin(), seen.end(), pattern) - seen.begin();
        seen.resize(std::max(seen.size(), index + 1), pattern);
        names.resize(seen.size());
        names[index] = name;
    }
    return names;
}

} // namespace

Selection
SelectAlgorithms(const Hierarchy& hierarchy,
                 CollectiveKind kind,
                 uint64_t bytes,
                 const std::vector<std::string>& names,
                 const std::function<double(const Selection&)>& predict)
{
    std::vector<std::vector<std::string>> candidates;
    Selection current{{}, 1};
    for (size_t level = 0; level < names.size(); ++level)
    {
        candidates.push_back(names[level] == AUTO
                                 ? ListCandidates(kind, hierarchy.GetLevels()[level].size)
                                 : std::vector{names[level]});
        current.algorithms.push_back(candidates.back()[0]);
    }

    Selection best = current;
    double bestTime = std::numeric_limits<double>::infinity();
    for (; current.chunks <= std::clamp<uint64_t>(bytes / LEAST_CHUNK_BYTES, 1, MOST_CHUNKS);
         current.chunks *= 2)
    {
        // One level at a time, until no change helps.
        double time = predict(current);
        for (bool improved = true; std::exchange(improved, false);)
        {
            for (size_t level = 0; level < names.size(); ++level)
            {
                for (const std::string& name : candidates[level])
                {
                    Selection trial = current;
                    if (std::exchange(trial.algorithms[level], name) == name)
                    {
                        continue;
                    }
                    if (const double itsTime = predict(trial); itsTime < time * (1 - 1e-6))
                    {
                        current = trial;
                        time = itsTime;
                        improved = true;
                    }
                }
            }
        }
        const bool bulky = bytes / best.chunks > BULKY_BYTES && current.chunks <= MOST_CHUNKS / 4;
        if (time < bestTime * (bulky ? 1 + WORTHWHILE : 1 - WORTHWHILE))
        {
            best = current;
            bestTime = std::min(bestTime, time);
        }
    }
    return best;
}

} // namespace ns3::themis
