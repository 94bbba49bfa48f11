// SPDX-License-Identifier: GPL-2.0-only

#include "flow-tally.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

/// How many bits after a value's leading one choose its bin.
constexpr int BIN_BITS = 8;
constexpr uint64_t SMALLEST_CLASS = 1024;

/// \pre the value is above 0
int
FindLeadingBit(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

uint32_t
IdentifyBin(const FlowTally::Bin& bin)
{
    const int shift = std::max(FindLeadingBit(bin.most | 1) - BIN_BITS, 0);
    return uint32_t{bin.background} << 24 | static_cast<uint32_t>(bin.kind) << 22 |
           FindLeadingBit(bin.upToBytes) << 16 |
           static_cast<uint32_t>((shift << BIN_BITS) + (bin.most >> shift));
}

} // namespace

void
FlowTally::Note(Kind kind, bool background, uint64_t bytes, uint64_t value)
{
    const int bits = FindLeadingBit(std::max(bytes, SMALLEST_CLASS) - 1) + 1;
    Add({value, 1, value, kind, background, uint64_t{1} << std::min(bits + bits % 2, 62)});
}

void
FlowTally::Add(const Bin& bin)
{
    if (const auto [own, fresh] = m_bins.try_emplace(IdentifyBin(bin), bin); !fresh)
    {
        own->second.sum += bin.sum;
        own->second.count += bin.count;
        own->second.most = std::max(own->second.most, bin.most);
    }
}

void
FlowTally::Add(const FlowTally& before, const FlowTally& after, uint64_t times)
{
    for (auto [key, bin] : after.m_bins)
    {
        if (const auto earlier = before.m_bins.find(key); earlier != before.m_bins.end())
        {
            bin.sum -= earlier->second.sum;
            bin.count -= earlier->second.count;
        }
        bin.sum *= times;
        if ((bin.count *= times) > 0)
        {
            Add(bin);
        }
    }
}

std::vector<FlowTally::Bin>
FlowTally::ListBins() const
{
    std::vector<Bin> bins;
    bins.reserve(m_bins.size());
    for (const auto& entry : m_bins)
    {
        bins.push_back(entry.second);
    }
    std::sort(bins.begin(), bins.end(), [](const Bin& a, const Bin& b) {
        return std::pair(a.most, IdentifyBin(a)) < std::pair(b.most, IdentifyBin(b));
    });
    return bins;
}

FlowTally::Bin::Sum
FlowTally::SumTimes() const
{
    Bin::Sum sum = 0;
    for (const auto& [key, bin] : m_bins)
    {
        sum += bin.kind == Kind::TIME ? bin.sum : 0;
    }
    return sum;
}

} // namespace ns3::themis
