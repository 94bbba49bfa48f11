// SPDX-License-Identifier: GPL-2.0-only

#include "sprayer.h"

#include "model/core/hash.h"
#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <array>

namespace ns3::themis
{

namespace
{

constexpr uint16_t ENTROPY_BITS = 0xffff - FIRST_ENTROPY;
/// By verdict, what a weight is multiplied with. A good one adds a step.
constexpr std::array<double, 4> WEIGHT_FACTORS = {1, 0.9, 0.75, 0.25};
constexpr double WEIGHT_STEP = 1.0 / 32;
/// So much keeps trying a lane, to find that it has recovered.
constexpr double LEAST_WEIGHT = 1.0 / 256;

} // namespace

void
Sprayer::Start(const LoadBalancer::Factory& factory, LoadBalancer::Setup setup, uint32_t lanes)
{
    m_lanes.clear();
    m_clock = 0;
    m_first = setup.seed;
    m_entropies = setup.entropies;
    while (m_lanes.size() < lanes)
    {
        setup.seed = Mix(setup.seed, 0);
        const auto& balancer = m_lanes.emplace_back(Lane{factory(setup)}).balancer;
        if (!balancer || balancer->GetEntropies() != setup.entropies)
        {
            throw InputError("a balancer's factory must make one from the Setup that it is given");
        }
    }
}

uint16_t
Sprayer::ChooseEntropy(uint32_t lane, double now)
{
    const uint32_t entropy = m_lanes[lane].balancer->Choose(now);
    if (entropy >= m_entropies)
    {
        throw InputError(Concat("the balancer took entropy ", entropy, " of ", m_entropies));
    }
    return FIRST_ENTROPY | (m_first + lane * m_entropies + entropy);
}

void
Sprayer::Hear(uint16_t entropy, LoadBalancer::Verdict verdict, double now, bool trimmed)
{
    const uint32_t place = (entropy - m_first) & ENTROPY_BITS;
    const uint32_t index = place >> __builtin_ctz(m_entropies);
    if (index >= m_lanes.size())
    {
        return; // It is from before the start.
    }
    Lane& lane = m_lanes[index];
    lane.balancer->Hear(place & (m_entropies - 1), verdict, now);
    if (m_lanes.size() == 1)
    {
        return;
    }
    verdict = trimmed ? LoadBalancer::Verdict::TRIMMED : verdict;
    lane.weight =
        verdict == LoadBalancer::Verdict::GOOD
            ? std::min(lane.weight + WEIGHT_STEP, 1.0)
            : std::max(lane.weight * WEIGHT_FACTORS[static_cast<size_t>(verdict)], LEAST_WEIGHT);
    double most = 0;
    for (const Lane& other : m_lanes)
    {
        most = std::max(most, other.weight);
    }
    for (Lane& other : m_lanes)
    {
        other.weight /= most;
    }
}

} // namespace ns3::themis
