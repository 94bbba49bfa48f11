// SPDX-License-Identifier: GPL-2.0-only

// themis-sim with three more policies: --routing=two-choices, --balancer=loyal, --placement=last.

#include "ns3/themis-module.h"

using namespace ns3::themis;

/// Compares two ports, and takes the one that is free sooner.
class TwoChoices : public RoutingPolicy
{
  public:
    size_t Choose(const Choice& choice) const override
    {
        const size_t first = (choice.hash + choice.sequence) % choice.ports;
        const size_t second = (first + 1) % choice.ports;
        return choice.GetWait(second) < choice.GetWait(first) ? second : first;
    }
};

/// Keeps to one path until that is congested.
class Loyal : public LoadBalancer
{
  public:
    using LoadBalancer::LoadBalancer;

    uint32_t Choose(double /* now */) override
    {
        return m_entropy;
    }

    void Hear(uint32_t entropy, Verdict verdict, double /* now */) override
    {
        if (entropy == m_entropy && verdict != Verdict::GOOD)
        {
            m_entropy = Draw();
        }
    }

  private:
    uint32_t m_entropy = 0;
};

/// Takes the free NPUs of the highest numbers.
class Last : public PlacementPolicy
{
  public:
    std::vector<uint32_t> Place(const Request& request) const override
    {
        std::vector<uint32_t> free;
        for (const std::vector<uint32_t>& host : request.free)
        {
            free.insert(free.end(), host.begin(), host.end());
        }
        return {free.end() - request.count, free.end()};
    }
};

int
main(int argc, char* argv[])
{
    RegisterRouting("two-choices", std::make_shared<TwoChoices>());
    RegisterBalancer("loyal", [](const auto& setup) { return std::make_unique<Loyal>(setup); });
    RegisterPlacement("last", std::make_shared<Last>());
    return RunThemisSim(argc, argv);
}
