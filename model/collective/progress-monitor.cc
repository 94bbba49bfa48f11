// SPDX-License-Identifier: GPL-2.0-only

#include "progress-monitor.h"

#include "collective-engine.h"
#include "model/fabric/ranks.h"

#include "ns3/simulator.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_REPORTED_WAITS = 12;

} // namespace

void
ProgressMonitor::SetFailureCallback(FailureCallback callback)
{
    m_callback = std::move(callback);
}

void
ProgressMonitor::Watch(const CollectiveEngine& engine)
{
    m_engines[engine.GetTransport().GetNpu()] = &engine;
}

void
ProgressMonitor::Forget(const CollectiveEngine& engine)
{
    m_engines.erase(engine.GetTransport().GetNpu());
    if (m_engines.empty())
    {
        // The simulation is over, and the helper may serve another.
        ProgressMonitor fresh;
        fresh.m_callback = std::move(m_callback);
        *this = std::move(fresh);
    }
}

void
ProgressMonitor::NoteIssued(Time patience)
{
    m_patience = Max(m_patience, patience);
    if (m_issued++ == m_finished)
    {
        m_check = Simulator::Schedule(m_patience, &ProgressMonitor::Check, this, MeasureProgress());
    }
}

void
ProgressMonitor::NoteFinished()
{
    if (++m_finished == m_issued)
    {
        // A cancelled event would still move the clock on to its time.
        Simulator::Remove(m_check);
    }
}

uint64_t
ProgressMonitor::MeasureProgress() const
{
    return m_issued + m_finished + m_messages;
}

void
ProgressMonitor::Check(uint64_t earlierProgress)
{
    if (m_check.GetTs() != static_cast<uint64_t>(Simulator::Now().GetTimeStep()) ||
        m_issued == m_finished)
    {
        return; // Once in 2^32 events ns-3 gives one an id that Simulator::Remove passes over.
    }
    const uint64_t progress = MeasureProgress();
    const auto wasReducing = [this](const auto& entry) {
        return entry.second->GetReducingUntil() + m_patience > Simulator::Now();
    };
    if (progress == earlierProgress &&
        std::none_of(m_engines.begin(), m_engines.end(), wasReducing))
    {
        Fail(DescribeStall());
        return;
    }
    m_check = Simulator::Schedule(m_patience, &ProgressMonitor::Check, this, progress);
}

std::string
ProgressMonitor::DescribeStall() const
{
    // A wait with a known cause goes first: the others usually follow from it.
    std::vector<std::string> causes;
    std::vector<std::string> others;
    size_t count = 0;
    for (const auto& [npu, engine] : m_engines)
    {
        for (const CollectiveWait& wait : engine->ListWaits())
        {
            // A wait for a single message has no plan. Of a switch, or another MPI rank's NPU,
            // nothing is known.
            const auto peer = m_engines.find(wait.peer);
            const bool known = peer != m_engines.end() ||
                               (wait.peer < engine->GetTransport().GetNNpus() && CountRanks() == 1);
            std::string cause =
                known && !wait.description.empty() ? "it has not issued that collective" : "";
            if (peer != m_engines.end() && !wait.description.empty() &&
                peer->second->HasIssued(wait.collective))
            {
                const std::string theirs = peer->second->DescribePending(wait.collective);
                cause = theirs.empty() || theirs == wait.description
                            ? (causes.size() < MAX_REPORTED_WAITS
                                   ? peer->second->GetTransport().DescribeTrouble(npu)
                                   : "")
                            : "it runs " + theirs;
            }
            auto& lines = cause.empty() ? others : causes;
            if (lines.size() < MAX_REPORTED_WAITS)
            {
                lines.push_back(Concat("\n  NPU ",
                                       npu,
                                       " waits for ",
                                       wait.peer < engine->GetTransport().GetNNpus()
                                           ? Concat("NPU ", wait.peer)
                                           : "its switch",
                                       " in ",
                                       wait.place,
                                       cause.empty() ? "" : ": ",
                                       cause));
            }
            ++count;
        }
    }
    causes.insert(causes.end(), others.begin(), others.end());
    causes.resize(std::min(causes.size(), MAX_REPORTED_WAITS));
    std::string report = Concat("stalled: no collective has had a message for ",
                                std::lround(m_patience.GetSeconds() * 1e3),
                                " ms of simulated time");
    for (const std::string& line : causes)
    {
        report += line;
    }
    return count > causes.size() ? Concat(report, "\n  and ", count - causes.size(), " more")
                                 : report;
}

void
ProgressMonitor::Fail(const std::string& report)
{
    if (std::exchange(m_failed, true))
    {
        return;
    }
    if (!m_callback)
    {
        std::cerr << "themis: " << report << std::endl;
        std::exit(3);
    }
    Simulator::Stop();
    m_callback(report);
}

} // namespace ns3::themis
