// SPDX-License-Identifier: GPL-2.0-only

#include "flow-results.h"

#include "statistics.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

using FlowBins = std::vector<FlowTally::Bin>;

uint64_t
CountInBins(const FlowBins& bins)
{
    uint64_t count = 0;
    for (const FlowTally::Bin& bin : bins)
    {
        count += bin.count;
    }
    return count;
}

/// \param bins rising, and at least one \param unit what their values are divided by
FlowResult::Distribution
DescribeBins(const FlowBins& bins, double unit)
{
    const uint64_t count = CountInBins(bins);
    FlowTally::Bin::Sum sum = 0;
    for (const FlowTally::Bin& bin : bins)
    {
        sum += bin.sum;
    }
    // The nearest rank: a value that some message had, and that so many did not exceed.
    const auto getPercentile = [&](unsigned percent) {
        auto bin = bins.begin();
        for (FlowTally::Bin::Sum seen = bin->count;
             100 * seen < FlowTally::Bin::Sum{count} * percent;)
        {
            seen += (++bin)->count;
        }
        return static_cast<double>(bin->most) / unit;
    };
    const FlowTally::Bin::Sum mean = (sum + count / 2) / count;
    return {static_cast<double>(mean) / unit,
            getPercentile(50),
            getPercentile(95),
            getPercentile(99),
            getPercentile(100)};
}

FlowResult
DescribeFlows(const FlowBins& bins, bool background)
{
    using Kind = FlowTally::Kind;
    std::map<Kind, FlowBins> byKind;
    for (const FlowTally::Bin& bin : bins)
    {
        byKind[bin.kind].push_back(bin);
    }
    FlowResult result;
    result.count = CountInBins(byKind[Kind::TIME]);
    if (background)
    {
        result.unfinished = CountInBins(byKind[Kind::SENT]) - result.count;
    }
    if (result.count > 0)
    {
        result.completionNs = DescribeBins(byKind[Kind::TIME], 1e3);
        result.slowdown = DescribeBins(byKind[Kind::SLOWDOWN], FlowTally::SLOWDOWN_UNIT);
        std::vector<std::pair<double, double>> speeds;
        for (const FlowTally::Bin& bin : byKind[Kind::SLOWDOWN])
        {
            const auto count = static_cast<double>(bin.count);
            speeds.emplace_back(count / static_cast<double>(bin.sum), count);
        }
        result.fairness = std::round(1e6 * GetJainIndex(speeds)) / 1e6;
    }
    return result;
}

} // namespace

std::optional<FlowResult>
SummariseFlows(const FlowTally& tally, bool background)
{
    FlowBins all;
    std::map<uint64_t, FlowBins> bySize;
    for (const FlowTally::Bin& bin : tally.ListBins())
    {
        if (bin.background == background)
        {
            all.push_back(bin);
            bySize[bin.upToBytes].push_back(bin);
        }
    }
    if (all.empty())
    {
        return std::nullopt;
    }
    FlowResult result = DescribeFlows(all, background);
    for (const auto& [bytes, bins] : bySize)
    {
        result.bySize.emplace_back(DescribeFlows(bins, background)).upToBytes = bytes;
    }
    return result;
}

} // namespace ns3::themis
