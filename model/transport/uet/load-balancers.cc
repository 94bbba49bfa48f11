// SPDX-License-Identifier: GPL-2.0-only

#include "load-balancers.h"

#include "model/core/hash.h"
#include "model/fabric/fifo.h"

#include <algorithm>
#include <array>
#include <optional>

namespace ns3::themis
{

namespace
{

/// Takes each entropy once in a round, in an order that is drawn anew for the next.
class Oblivious : public LoadBalancer
{
  public:
    using LoadBalancer::LoadBalancer;

    uint32_t Choose(double /* now */) override
    {
        const uint32_t place = m_count++ & (GetEntropies() - 1);
        m_order = place == 0 ? Draw() : m_order;
        return place ^ m_order;
    }

    void Hear(uint32_t /* entropy */, Verdict /* verdict */, double /* now */) override
    {
    }

  private:
    uint32_t m_count = 0;
    uint32_t m_order = 0;
};

/// Passes over the entropies that have fared badly, the longer the worse.
class Bitmap : public Oblivious
{
  public:
    using Oblivious::Oblivious;

    uint32_t Choose(double now) override
    {
        uint32_t entropy = Oblivious::Choose(now);
        if (m_penalties.empty() || m_penalties[entropy] == 0)
        {
            return entropy;
        }
        --m_penalties[entropy]; // A packet pays off one point, however many it passes over.
        uint32_t left = GetEntropies();
        do
        {
            entropy = Oblivious::Choose(now);
        } while (m_penalties[entropy] > 0 && --left > 0);
        return entropy;
    }

    void Hear(uint32_t entropy, Verdict verdict, double /* now */) override
    {
        constexpr std::array<uint8_t, 4> POINTS = {0, 1, 4, 15}; // By verdict.
        if (verdict != Verdict::GOOD)
        {
            m_penalties.resize(GetEntropies());
            m_penalties[entropy] =
                std::min<uint8_t>(m_penalties[entropy] + POINTS[static_cast<size_t>(verdict)],
                                  POINTS.back());
        }
    }

  private:
    std::vector<uint8_t> m_penalties; ///< empty until the first
};

/// Uses each good entropy once more, and asks the bitmap when it has none.
class Mixed final : public Bitmap
{
  public:
    using Bitmap::Bitmap;

    uint32_t Choose(double now) override
    {
        if (m_good.IsEmpty())
        {
            return Bitmap::Choose(now);
        }
        const uint32_t entropy = m_good.Front();
        m_good.Pop();
        return entropy;
    }

    void Hear(uint32_t entropy, Verdict verdict, double now) override
    {
        Bitmap::Hear(entropy, verdict, now);
        if (verdict == Verdict::GOOD)
        {
            m_good.Push() = entropy;
        }
    }

  private:
    Fifo<uint16_t> m_good;
};

/// Recycled entropy packet spraying: it uses the last few good entropies once more, and else random
/// ones. After a timeout it keeps to those few for a while, since a new one may lead to the
/// failure.
class Reps final : public LoadBalancer
{
  public:
    using LoadBalancer::LoadBalancer;

    uint32_t Choose(double /* now */) override
    {
        if (m_toExplore > 0)
        {
            --m_toExplore;
            return Draw();
        }
        if (m_thaw && m_added > 0)
        {
            return m_ring[m_frozenTurn++ % std::min<uint64_t>(m_added, m_ring.size())];
        }
        return m_unused > 0 ? m_ring[(m_added - m_unused--) % m_ring.size()] : Draw();
    }

    void Hear(uint32_t entropy, Verdict verdict, double now) override
    {
        constexpr double FREEZE = 10e-3;
        constexpr uint32_t EXPLORED_AFTER_THAW = 16;
        if (verdict == Verdict::TIMEOUT && !m_thaw && m_toExplore == 0)
        {
            m_thaw = now + FREEZE;
        }
        if (m_thaw && now > *m_thaw)
        {
            m_thaw.reset();
            m_added = m_unused = 0;
            m_toExplore = EXPLORED_AFTER_THAW;
        }
        if (verdict == Verdict::GOOD)
        {
            m_ring[m_added++ % m_ring.size()] = entropy;
            m_unused += m_unused < m_ring.size();
        }
    }

  private:
    std::array<uint16_t, 8> m_ring{};
    uint64_t m_added = 0;
    uint32_t m_unused = 0; ///< of the newest
    uint32_t m_toExplore = 0;
    uint32_t m_frozenTurn = 0;
    std::optional<double> m_thaw; ///< while it is frozen
};

template <typename Balancer>
std::shared_ptr<const LoadBalancer::Factory>
MakeBalancerFactory()
{
    return std::make_shared<LoadBalancer::Factory>(
        [](const LoadBalancer::Setup& setup) { return std::make_unique<Balancer>(setup); });
}

Registry<LoadBalancer::Factory>&
GetBalancerRegistry()
{
    static auto registry = [] {
        Registry<LoadBalancer::Factory> all("balancer");
        all.Add("oblivious", MakeBalancerFactory<Oblivious>());
        all.Add("bitmap", MakeBalancerFactory<Bitmap>());
        all.Add("reps", MakeBalancerFactory<Reps>());
        all.Add("mixed", MakeBalancerFactory<Mixed>());
        return all;
    }();
    return registry;
}

} // namespace

LoadBalancer::LoadBalancer(const Setup& setup)
    : m_seed(setup.seed),
      m_entropies(setup.entropies)
{
}

uint32_t
LoadBalancer::Draw()
{
    return Mix(m_seed, m_draws++) & (m_entropies - 1);
}

const Registry<LoadBalancer::Factory>&
GetBalancers()
{
    return GetBalancerRegistry();
}

void
RegisterBalancer(const std::string& name, LoadBalancer::Factory factory)
{
    GetBalancerRegistry().CheckNew(name, factory != nullptr);
    GetBalancerRegistry().Add(name, std::make_shared<LoadBalancer::Factory>(std::move(factory)));
}

} // namespace ns3::themis
