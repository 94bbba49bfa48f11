// SPDX-License-Identifier: GPL-2.0-only

#include "ledger.h"

#include "model/fabric/fabric-switch.h"

#include <numeric>

namespace ns3::themis
{

namespace
{

TimePart
GetPart(Delay kind)
{
    switch (kind)
    {
    case Delay::COMPUTE:
    case Delay::HOST:
    case Delay::REDUCTION:
        return TimePart::COMPUTE;
    case Delay::COPY:
    case Delay::MESSAGE:
        return TimePart::SERIALIZATION;
    case Delay::LAUNCH:
        return TimePart::LAUNCH;
    default:
        return TimePart::WAITING;
    }
}

} // namespace

double
TimeParts::Sum() const
{
    return std::accumulate(begin(), end(), 0.0);
}

void
Ledger::AddDelay(Delay kind, uint32_t npu, Tick ticks, double weight)
{
    if (ticks > 0)
    {
        const double time = static_cast<double>(ticks) * m_nsPerTick * weight;
        parts.Of(GetPart(kind)) += time;
        delays[{kind, npu}] += time;
    }
}

void
Ledger::AddMessage(const MessageCause& cause, Tick from, Tick to, double weight)
{
    const auto getOverlap = [&](Tick start, Tick end) {
        return std::max<Tick>(std::min(end, to) - std::max(start, from), 0);
    };
    const Tick left =
        std::accumulate(cause.charges.begin(),
                        cause.charges.begin() + static_cast<ptrdiff_t>(cause.atSender),
                        cause.start,
                        [](Tick time, const Charge& charge) { return time + charge.ticks; });
    Tick at = cause.start;
    for (const Charge& charge : cause.charges)
    {
        // Those at the sender are in no order, so a part of that wait has a part of each.
        const double ticks = at < left ? static_cast<double>(charge.ticks) *
                                             (static_cast<double>(getOverlap(cause.start, left)) /
                                              static_cast<double>(left - cause.start))
                                       : static_cast<double>(getOverlap(at, at + charge.ticks));
        at += charge.ticks;
        if (const double time = ticks * m_nsPerTick * weight; time > 0)
        {
            const Port& port = *charge.blame.port;
            LinkCost& cost = links
                [{charge.blame.trouble, port.dimension, port.owner->GetGraphNode(), port.index}];
            cost.parts.Of(charge.part) += time;
            cost.factors += charge.blame.factor * time;
            parts.Of(charge.part) += time;
            dimensions[charge.dimension] += time;
        }
    }
    // TCP calls its sender back unseen, once the socket has the bytes.
    AddDelay(Delay::MESSAGE, cause.npu, getOverlap(at, to), weight);
}

void
Ledger::AddPath(const Cause* last, Tick from, Tick to, double weight)
{
    // Thousands of reused collectives go by a few, each of whose paths is followed once.
    struct Model
    {
        const Cause* last;
        Tick ticks;
        double weight;
    };

    std::vector<Model> models;
    std::map<std::pair<const Cause*, Tick>, size_t> known;
    for (const Cause* cause = last; cause && cause->end > from; cause = cause->before.get())
    {
        AddDelay(Delay::WAIT, NO_NPU, to - cause->end, weight);
        to = std::min(to, cause->end);
        const Tick start = std::clamp(cause->start, from, to);
        if (cause->kind == Delay::MESSAGE)
        {
            AddMessage(static_cast<const MessageCause&>(*cause), start, to, weight);
        }
        else if (cause->kind == Delay::REUSED && cause->model && to > start)
        {
            const Tick each = (cause->end - cause->start) / cause->repeats;
            const auto [entry, fresh] =
                known.try_emplace({cause->model.get(), each}, models.size());
            if (fresh)
            {
                models.push_back({cause->model.get(), each, 0});
            }
            models[entry->second].weight +=
                weight * static_cast<double>(to - start) / static_cast<double>(each);
        }
        else
        {
            AddDelay(cause->kind, cause->npu, to - start, weight);
        }
        to = start;
    }
    AddDelay(Delay::WAIT, NO_NPU, to - from, weight);
    for (const Model& model : models)
    {
        AddPath(model.last, model.last->end - model.ticks, model.last->end, model.weight);
    }
}

} // namespace ns3::themis
