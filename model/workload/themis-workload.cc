// SPDX-License-Identifier: GPL-2.0-only

#include "themis-workload.h"

#include "model/collective/collective-engine.h"
#include "model/fabric/ticks.h"
#include "model/workload/graph/skew.h"

#include "ns3/simulator.h"

#include <algorithm>

namespace ns3::themis
{

void
JobContext::Compute(uint32_t rank, const Time& time, std::function<void()> done) const
{
    const double picoseconds = static_cast<double>(time.GetPicoSeconds()) * GetComputeScale();
    if (picoseconds < 0)
    {
        throw InputError("a workload cannot compute for a negative time");
    }
    CheckDuration(picoseconds);
    if (IsKilled())
    {
        return;
    }
    const Ptr<NpuApplication> npu = GetApplication(rank);
    GetEngine(*npu).GetMonitor().After(
        Delay::COMPUTE,
        npu->GetNpu(),
        FromPicoseconds(picoseconds),
        [this, npu = PeekPointer(npu), start = Simulator::Now(), done = std::move(done)] {
            if (IsKilled())
            {
                return;
            }
            npu->NoteActivity("compute", start);
            if (done)
            {
                done();
            }
        });
}

void
JobContext::Issue(uint32_t rank, Collective collective, std::function<void()> done)
{
    if (IsKilled())
    {
        return;
    }
    if (collective.communicator.GetNpus().empty())
    {
        m_members = m_members.GetNpus().empty() ? Communicator(GetNpus()) : m_members;
        collective.communicator = m_members.WithLabel(collective.communicator.GetLabel());
        if (const std::vector<uint32_t>& members = m_members.GetNpus();
            collective.root < members.size())
        {
            collective.root =
                std::lower_bound(members.begin(), members.end(), GetNpus()[collective.root]) -
                members.begin();
        }
        if (collective.sizes != m_sizes.first)
        {
            m_sizes = {collective.sizes, SortSizes(collective.sizes, GetNpus())};
        }
        collective.sizes = m_sizes.second;
    }
    collective.root = IsRooted(collective.kind) ? collective.root : 0;
    collective.dataClass = GetDataClass();
    NpuApplication* npu = PeekPointer(GetApplication(rank));
    npu->Issue(collective,
               [npu, kind = collective.kind, start = Simulator::Now(), done = std::move(done)] {
                   npu->NoteActivity(ToString(kind), start);
                   if (done)
                   {
                       done();
                   }
               });
}

void
JobContext::EndIteration(uint32_t rank)
{
    CountIteration(rank) ? RequestIteration(rank) : Finish(rank);
}

} // namespace ns3::themis
