// SPDX-License-Identifier: GPL-2.0-only

#include "helper/formats/flow-file.h"
#include "model/fabric/fabric-switch.h"
#include "model/transport/flow-meter.h"
#include "recorder.h"

#include "ns3/simulator.h"
#include "ns3/themis-message-transport.h"

#include <boost/format.hpp>

namespace ns3::themis
{

namespace
{

/// HPCC's columns cannot mark a flow as unfinished, and its scripts take a file for all the flows.
const char* const PARTIAL_FCT = "fct-partial.txt";

/// \return how many flows a job has in one iteration
uint64_t
CountFlows(const Job& job)
{
    uint64_t count = 0;
    const GraphWorkload* workload = job.GetGraphs();
    for (size_t rank = 0; workload && workload->ofFlows && rank < job.npus; ++rank)
    {
        for (const Operation& operation : workload->graphs[workload->graphOfRank[rank]].operations)
        {
            count += operation.type == Operation::Type::FLOW;
        }
    }
    return count;
}

/// Writes flows' completion times, in the columns of the HPCC authors' simulator.
class FctRecorder : public Recorder
{
  public:
    FctRecorder(const TracedRun& run, uint64_t flows)
        : m_files(run.files),
          m_file(run.files.Open(PARTIAL_FCT)),
          m_fabric(run.npus.Get(0)->GetObject<FabricSwitch>()->GetFabric()),
          m_payload(ListTransports(run)[0]->GetPacketPayload()),
          m_ids(ListNodeIds(run.topology)),
          m_flows(flows)
    {
        for (uint32_t i = 0; i < run.applications.GetN(); ++i)
        {
            run.applications.Get(i)->TraceConnectWithoutContext(
                "FlowEnd",
                MakeCallback(&FctRecorder::Record, this));
        }
    }

  private:
    uint32_t GetAddress(uint32_t npu) const
    {
        return 0x0b000001 + 0x10000 * (m_ids[npu] / 256) + 0x100 * (m_ids[npu] % 256);
    }

    void Record(const FlowEvent& flow)
    {
        m_files.Rename(PARTIAL_FCT, --m_flows == 0 ? "fct.txt" : PARTIAL_FCT);
        const double idealPs =
            TimeAlone(m_fabric, flow.source, flow.destination, flow.bytes, m_payload) +
            TimeAlone(m_fabric, flow.destination, flow.source, 0, m_payload);
        m_file.Write(str(boost::format("%08x %08x %u %u %u %u %u %u\n") % GetAddress(flow.source) %
                         GetAddress(flow.destination) % flow.sourcePort % flow.destinationPort %
                         flow.bytes % flow.start.GetNanoSeconds() %
                         (Simulator::Now() - flow.start).GetNanoSeconds() %
                         static_cast<uint64_t>(idealPs / 1e3)));
    }

    RunFiles& m_files;
    OutputFile& m_file;
    Fabric& m_fabric;
    uint32_t m_payload;
    std::vector<uint32_t> m_ids;
    uint64_t m_flows; ///< that have yet to end
};

} // namespace

void
AddFctRecorder(const TracedRun& run, Recorders& recorders)
{
    uint64_t flows = 0;
    for (const Job& job : run.jobs)
    {
        flows += CountFlows(job) * job.iterations;
    }
    if (flows > 0)
    {
        recorders.push_back(std::make_unique<FctRecorder>(run, flows));
    }
}

} // namespace ns3::themis
