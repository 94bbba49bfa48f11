// SPDX-License-Identifier: GPL-2.0-only

// Adds a broadcast algorithm, and times it against two of the module's own.

#include "ns3/core-module.h"
#include "ns3/themis-module.h"

#include <iostream>

using namespace ns3;
using namespace ns3::themis;

/// On a ring a chain uses one direction. This sends half of the buffer each way round.
class TwoWayChain : public CollectiveAlgorithm
{
  public:
    std::vector<Send> List(CollectiveKind kind, uint32_t size) const override
    {
        std::vector<Send> sends;
        for (uint32_t step = 0; step + 1 < size && kind == CollectiveKind::BROADCAST; ++step)
        {
            sends.push_back({step, step, step + 1, {0, size, 0, 2}});
            sends.push_back({step, (size - step) % size, size - step - 1, {0, size, 1, 2}});
        }
        return sends;
    }
};

int
main()
{
    ConfigureSimulator();
    RegisterAlgorithm("two-way-chain", std::make_shared<TwoWayChain>());
    const Topology topology = Topology::Parse("Ring(8,800Gbps,500ns)");
    for (const char* algorithm : {"chain", "binomial", "two-way-chain"})
    {
        NpuHelper npus(topology);
        npus.SetAttribute("Algorithm", StringValue(algorithm));
        npus.SetAttribute("Verify", BooleanValue(true));
        const ApplicationContainer applications = npus.Install(TopologyHelper(topology).Install());
        Time end;
        for (auto npu = applications.Begin(); npu != applications.End(); ++npu)
        {
            DynamicCast<NpuApplication>(*npu)->Issue({CollectiveKind::BROADCAST, 64 << 20},
                                                     [&end] { end = Now(); });
        }
        Simulator::Run();
        std::cout << algorithm << ": " << end.As(Time::US) << "\n";
        Simulator::Destroy();
    }
    return 0;
}
