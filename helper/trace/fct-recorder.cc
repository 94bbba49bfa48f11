// SPDX-License-Identifier: GPL-2.0-only

#include "model/workload/flow-file.h"
#include "recorder.h"

#include "ns3/simulator.h"
#include "ns3/themis-message-transport.h"

#include <boost/format.hpp>

namespace ns3::themis
{

void
AddFctRecorder(const TracedRun& run)
{
    OutputFile& file = run.files.Open("fct.txt");
    Routes& routes = run.npus.Get(0)->GetObject<FabricSwitch>()->GetFabric().GetRoutes();
    const uint32_t payload = run.npus.Get(0)->GetObject<MessageTransport>()->GetPacketPayload();
    run.workload.onFlow = [&file, &routes, payload, ids = ListNodeIds(run.topology)](
                              uint32_t npu,
                              const Operation& flow,
                              const Time& start) {
        const auto getAddress = [&](uint32_t of) {
            return 0x0b000001 + 0x10000 * (ids[of] / 256) + 0x100 * (ids[of] % 256);
        };
        const uint32_t peer = npu + flow.peer;
        const double idealPs = GetLoneTime(routes, npu, peer, flow.amount, payload) +
                               GetLoneTime(routes, peer, npu, ACK_PAYLOAD, payload);
        file.Write(str(boost::format("%08x %08x %u %u %u %u %u %u\n") % getAddress(npu) %
                       getAddress(peer) % (flow.label >> 16) % (flow.label & 0xffff) % flow.amount %
                       start.GetNanoSeconds() % (Simulator::Now() - start).GetNanoSeconds() %
                       static_cast<uint64_t>(idealPs / 1e3)));
    };
}

} // namespace ns3::themis
