// SPDX-License-Identifier: GPL-2.0-only

#include "routing-policies.h"

#include "model/core/hash.h"

#include <utility>

namespace ns3::themis
{

namespace
{

/// Each connection keeps to one path.
class Ecmp : public RoutingPolicy
{
  public:
    size_t Choose(const Choice& choice) const override
    {
        return choice.hash % choice.ports;
    }

    bool Reorders() const override
    {
        return false;
    }
};

/// The packets of a connection take the paths in turn.
class Spray : public RoutingPolicy
{
  public:
    size_t Choose(const Choice& choice) const override
    {
        // Strict turns would hand each switch of the next tier every nth packet, and so one path.
        const size_t count = choice.ports;
        return (Mix(choice.hash, choice.sequence / count) % count + choice.sequence) % count;
    }
};

/// Each packet takes the port that can send it soonest.
class Adaptive : public RoutingPolicy
{
  public:
    size_t Choose(const Choice& choice) const override
    {
        const auto getCost = [&](size_t port) {
            return std::pair(choice.IsPaused(port), choice.GetWait(port));
        };
        const size_t first = Mix(choice.hash, choice.sequence) % choice.ports;
        size_t best = first;
        auto least = getCost(first);
        for (size_t i = 1; i < choice.ports; ++i)
        {
            const size_t port = (first + i) % choice.ports;
            if (const auto cost = getCost(port); cost < least)
            {
                best = port;
                least = cost;
            }
        }
        return best;
    }
};

Registry<RoutingPolicy>&
GetRegistry()
{
    static auto registry = [] {
        Registry<RoutingPolicy> all("routing");
        all.Add("ecmp", std::make_shared<Ecmp>());
        all.Add("spray", std::make_shared<Spray>());
        all.Add("adaptive", std::make_shared<Adaptive>());
        all.Add("flowlet", std::make_shared<Adaptive>()); // It is asked only after a gap.
        return all;
    }();
    return registry;
}

} // namespace

const Registry<RoutingPolicy>&
GetRoutingPolicies()
{
    return GetRegistry();
}

void
RegisterRouting(const std::string& name, const std::shared_ptr<const RoutingPolicy>& policy)
{
    GetRegistry().CheckNew(name, policy != nullptr);
    GetRegistry().Add(name, policy);
}

} // namespace ns3::themis
