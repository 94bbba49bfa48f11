// SPDX-License-Identifier: GPL-2.0-only

#include "selection.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace ns3::themis
{

namespace
{

/// The settings of the Themis paper, which suit large collectives on most networks.
constexpr uint32_t USUAL_CHUNKS = 64;
constexpr uint32_t USUAL_WINDOW = 8;
/// A window of larger chunks can fill buffers and draw pauses, which the forecast does not see.
constexpr uint64_t USUAL_CHUNK_BYTES = 1 << 20;

/// The part of the time that must be gained for each factor of two from the usual chunks.
constexpr double PRICE_OF_CHUNKS = 0.002;
/// The same beyond USUAL_CHUNKS, where each doubles the cost of a simulation.
constexpr double PRICE_OF_MANY_CHUNKS = 0.01;
/// The same for the window: a wider one queues more, and suffers more if NPUs fall out of step.
constexpr double PRICE_OF_WINDOW = 0.01;

constexpr uint32_t MOST_CHUNKS = 8192;
/// A long pipeline may overtake a tree only with so many chunks.
constexpr uint32_t PIPELINE_CHUNKS = 1024;
/// Below a packet of payload, more chunks only add headers.
constexpr uint64_t LEAST_CHUNK_BYTES = 512;

using Forecast = std::function<double(const Selection&)>;

/// Changes one level's algorithm at a time, until no change helps.
void
ChooseAlgorithms(Selection& current, const Choices& choices, const Forecast& predict)
{
    double time = predict(current);
    for (bool improved = true; std::exchange(improved, false);)
    {
        for (size_t level = 0; level < choices.algorithms.size(); ++level)
        {
            for (const std::string& name : choices.algorithms[level])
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
}

/// Widens the window until it covers the latency. \return the time, with the window's price
double
ChooseWindow(Selection& current, const Forecast& predict)
{
    // A chunk is in one stage at a time, so no window need be wider than their number.
    current.window = std::min(USUAL_WINDOW, current.chunks);
    double best = predict(current);
    double price = 1;
    for (Selection trial = current; trial.window < std::min(current.chunks, 4 * current.window);)
    {
        trial.window = std::min(2 * trial.window, current.chunks);
        price *= 1 + PRICE_OF_WINDOW;
        if (const double cost = predict(trial) * price; cost < best)
        {
            best = cost;
            current.window = trial.window;
        }
    }
    return best;
}

/// \return the factor by which a time with so many chunks counts as longer
double
PriceChunks(uint64_t bytes, uint32_t chunks)
{
    const double usual = std::clamp<uint64_t>(bytes / USUAL_CHUNK_BYTES, 1, USUAL_CHUNKS);
    const double few = std::min(chunks, USUAL_CHUNKS);
    return 1 + PRICE_OF_CHUNKS * std::abs(std::log2(few / usual)) +
           PRICE_OF_MANY_CHUNKS * std::log2(chunks / few);
}

} // namespace

std::vector<std::string>
ListCandidates(CollectiveKind kind, uint32_t size, bool line)
{
    std::vector<std::string> names;
    std::vector<const Pattern*> seen;
    for (const std::string& name : GetAlgorithms().GetNames())
    {
        const Algorithm& algorithm = GetAlgorithms().Find(name);
        const Pattern* pattern = algorithm.Find(kind);
        if (!pattern || algorithm.inNetwork ||
            (name == LINE && (!line || size > LARGEST_SQUARED_GROUP)) ||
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

Selection
Select(const Choices& choices, uint64_t bytes, const Forecast& predict)
{
    Selection current{{}, std::max(choices.chunks, 1U), choices.window};
    bool choice = false;
    for (const std::vector<std::string>& names : choices.algorithms)
    {
        current.algorithms.push_back(names[0]);
        choice = choice || names.size() > 1;
    }
    if (!choice && choices.chunks > 0 && choices.window > 0)
    {
        return current;
    }
    const uint64_t most = choices.chunks > 0
                              ? choices.chunks
                              : std::clamp<uint64_t>(bytes / LEAST_CHUNK_BYTES, 1, MOST_CHUNKS);
    Selection best = current;
    double bestCost = std::numeric_limits<double>::infinity();
    // Beyond the numbers that are always tried, it goes on for as long as that pays.
    for (; current.chunks <= most && (current.chunks <= (choice ? PIPELINE_CHUNKS : USUAL_CHUNKS) ||
                                      current.chunks <= 2 * best.chunks);
         current.chunks *= 2)
    {
        if (choice)
        {
            current.window = choices.window > 0 ? choices.window : current.chunks;
            ChooseAlgorithms(current, choices, predict);
        }
        const double cost =
            (choices.window > 0 ? predict(current) : ChooseWindow(current, predict)) *
            PriceChunks(bytes, current.chunks);
        if (cost < bestCost)
        {
            best = current;
            bestCost = cost;
        }
    }
    return best;
}

} // namespace ns3::themis
