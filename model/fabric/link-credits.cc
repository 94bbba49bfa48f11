// SPDX-License-Identifier: GPL-2.0-only

#include "link-credits.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

namespace
{

constexpr uint64_t CREDIT_BYTES = 128;
/// A receiver reports when it has freed so many more.
constexpr uint64_t REPORT_CREDITS = 6400 / CREDIT_BYTES;
constexpr uint32_t PREAMBLE_AND_GAP = 20;

uint64_t
CountCredits(uint32_t wireBytes)
{
    return (wireBytes - PREAMBLE_AND_GAP + CREDIT_BYTES - 1) / CREDIT_BYTES;
}

void
HoldBackIfSpent(Port& port, uint8_t trafficClass, Tick now)
{
    const Port::Credits& counts = *port.counts;
    const bool spent = counts.consumed[trafficClass] - counts.returned[trafficClass] +
                           CountCredits(port.maxWireBytes) >
                       counts.limit;
    if (spent != ((port.paused >> trafficClass) & 1))
    {
        port.SetPaused(port.paused ^ 1U << trafficClass, now);
    }
}

} // namespace

void
LinkCredits::Enable(Port& port, uint64_t bytes)
{
    // What is freed but not yet worth a report must leave room for a frame.
    const uint64_t frame = CountCredits(port.maxWireBytes);
    const uint64_t least = REPORT_CREDITS + frame;
    if (bytes > 0 && bytes < least * CREDIT_BYTES)
    {
        throw InputError(Concat("CreditBytes must be at least ",
                                least * CREDIT_BYTES,
                                ", for a full packet and the 6400 bytes between two reports"));
    }
    const auto frames =
        static_cast<uint64_t>(2 * port.delay / port.GetSendingTime(port.maxWireBytes));
    port.counted = true;
    port.counts = std::make_unique<Port::Credits>();
    port.counts->limit = bytes > 0 ? bytes / CREDIT_BYTES : 2 * ((frames + 2) * frame + least);
}

void
LinkCredits::Consume(Port& port, const Frame& frame, Tick now)
{
    port.counts->consumed[frame.trafficClass] += CountCredits(frame.GetWireSize());
    HoldBackIfSpent(port, frame.trafficClass, now);
}

void
LinkCredits::Hold(Port& ingress, const Frame& frame)
{
    ingress.counts->held[frame.trafficClass] += CountCredits(frame.GetWireSize());
}

void
LinkCredits::NoteArrival(Port& ingress, const Frame& frame)
{
    ingress.counts->received[frame.trafficClass] += CountCredits(frame.GetWireSize());
    Report(ingress, frame.trafficClass);
}

void
LinkCredits::Free(Port& ingress, const Frame& frame)
{
    ingress.counts->held[frame.trafficClass] -= CountCredits(frame.GetWireSize());
    Report(ingress, frame.trafficClass);
}

void
LinkCredits::Report(Port& ingress, uint8_t trafficClass)
{
    Port::Credits& counts = *ingress.counts;
    const uint64_t freed = counts.received[trafficClass] - counts.held[trafficClass];
    if (freed >= counts.reported[trafficClass] + REPORT_CREDITS)
    {
        Frame report{};
        report.type = FrameType::FREED;
        report.sequence = trafficClass;
        report.note = counts.reported[trafficClass] = freed;
        m_transmitter.Signal(ingress, report);
    }
}

void
LinkCredits::ReceiveReport(Port& port, const Frame& report)
{
    port.counts->returned[report.sequence] = report.note;
    HoldBackIfSpent(port, report.sequence, m_node.GetNow());
    m_transmitter.Activate(port);
}

} // namespace ns3::themis
