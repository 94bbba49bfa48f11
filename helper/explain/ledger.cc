// SPDX-License-Identifier: GPL-2.0-only

#include "ledger.h"

#include "model/fabric/fabric-switch.h"

#include <cmath>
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

/// A link at a factor of its rate has added at most the rest of a message's time. Beyond that, its
/// queue would be there at the full rate too.
std::vector<Charge>
LimitSlowness(std::vector<Charge> charges, Tick span)
{
    double least = 1;
    double sending = 0;
    double waiting = 0;
    for (const Charge& charge : charges)
    {
        if (charge.blame.trouble == Blame::Trouble::SLOW)
        {
            least = std::min<double>(least, charge.blame.factor);
            (charge.part == TimePart::SERIALIZATION ? sending : waiting) +=
                static_cast<double>(charge.ticks);
        }
    }
    const double added = std::max((1 - least) * static_cast<double>(span) - sending, 0.0);
    for (size_t i = 0, count = charges.size(); waiting > added && i < count; ++i)
    {
        if (Charge usual = charges[i];
            usual.blame.trouble == Blame::Trouble::SLOW && usual.part != TimePart::SERIALIZATION)
        {
            usual.ticks = std::llround(static_cast<double>(usual.ticks) * (1 - added / waiting));
            usual.blame = {usual.blame.port, Blame::Trouble::CONTENTION};
            charges[i].ticks -= usual.ticks;
            charges.push_back(usual);
        }
    }
    return charges;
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
Ledger::AddMessage(const MessageCause& cause, Tick ticks, double weight)
{
    const std::vector<Charge> charges = LimitSlowness(cause.tally.List(), cause.end - cause.start);
    const Tick charged =
        std::accumulate(charges.begin(),
                        charges.end(),
                        Tick{0},
                        [](Tick sum, const Charge& charge) { return sum + charge.ticks; });
    // A transport may call its sender back when it knows that the message will have left.
    const Tick all = std::max({cause.end - cause.start, charged, Tick{1}});
    const double share = weight * (static_cast<double>(ticks) / static_cast<double>(all));
    AddDelay(Delay::MESSAGE, cause.npu, all - charged, share);
    for (const Charge& charge : charges)
    {
        if (const double time = static_cast<double>(charge.ticks) * m_nsPerTick * share; time > 0)
        {
            const Port* port = charge.blame.port;
            LinkCost& cost = port ? links[{charge.blame.trouble,
                                           port->dimension,
                                           port->owner->GetGraphNode(),
                                           port->index}]
                                  : links[{charge.blame.trouble, charge.dimension, 0, 0}];
            cost.parts.Of(charge.part) += time;
            cost.factors += charge.blame.factor * time;
            parts.Of(charge.part) += time;
            dimensions[charge.dimension] += time;
        }
    }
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
            AddMessage(static_cast<const MessageCause&>(*cause), to - start, weight);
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
