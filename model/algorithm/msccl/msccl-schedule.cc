// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-schedule.h"

#include "model/core/text.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <map>

namespace ns3::themis
{

namespace
{

constexpr uint32_t NO_INDEX = MscclSchedule::NONE;

/// A runtime's block waits until the other has published that step or a later one. It counts
/// the steps itself, whatever numbers the file gives them.
void
LinkDependences(MscclSchedule& schedule, const MscclSchedule::Gpu& gpu)
{
    std::map<uint32_t, std::map<uint32_t, uint32_t>> published; // By block's id and step's count.
    const auto first = schedule.blocks.begin() + gpu.firstBlock;
    for (auto block = first; block != first + gpu.blocks; ++block)
    {
        const auto [entry, fresh] = published.try_emplace(block->id);
        if (!fresh)
        {
            throw InputError(Concat(schedule.Locate(block->line),
                                    "GPU ",
                                    block->gpu,
                                    " has two blocks with the id ",
                                    block->id));
        }
        for (uint32_t i = block->firstStep; i < block->firstStep + block->steps; ++i)
        {
            if (schedule.steps[i].publishes)
            {
                entry->second.emplace(i - block->firstStep, i);
            }
        }
    }
    uint32_t own = 0;
    for (auto block = first; block != first + gpu.blocks; ++block)
    {
        for (uint32_t i = block->firstStep; i < block->firstStep + block->steps; ++i)
        {
            MscclSchedule::Step& step = schedule.steps[i];
            if (step.afterId == NO_INDEX)
            {
                continue;
            }
            const auto other = published.find(step.afterId);
            if (other == published.end() ||
                other->second.lower_bound(step.afterStep) == other->second.end())
            {
                throw InputError(
                    Concat(schedule.Locate(step.line),
                           "the schedule deadlocks: ",
                           schedule.NameStep(i),
                           " waits for step ",
                           step.afterStep,
                           " of block ",
                           step.afterId,
                           other == published.end()
                               ? ", but its GPU has no such block"
                               : ", which has no step with hasdep=\"1\" from there on. A runtime "
                                 "counts a block's steps from 0, without the nops that have no "
                                 "dependence, and ignores the hasdep of a nop"));
            }
            step.awaited = other->second.lower_bound(step.afterStep)->second;
            const MscclSchedule::Step& awaited = schedule.steps[step.awaited];
            // Further dependences of a step stand on the nops before it.
            own = std::max(own, i);
            while (schedule.steps[own].type == MscclSchedule::NOP &&
                   own + 1 < block->firstStep + block->steps)
            {
                ++own;
            }
            if (schedule.steps[own].type == MscclSchedule::SEND &&
                awaited.type == MscclSchedule::SEND && awaited.block != step.block)
            {
                block->ordered = schedule.blocks[awaited.block].ordered = true;
            }
        }
    }
}

/// The steps that use a connection.
struct MscclConnection
{
    std::vector<uint32_t> sends;
    std::vector<uint32_t> receives;
};

void
AddEnd(const MscclSchedule& schedule, std::vector<uint32_t>& end, uint32_t step, const char* verb)
{
    if (!end.empty() && schedule.steps[end[0]].block != schedule.steps[step].block)
    {
        throw InputError(Concat(schedule.Locate(schedule.steps[step].line),
                                schedule.NameStep(step),
                                " and ",
                                schedule.NameStep(end[0]),
                                " ",
                                verb,
                                " one GPU on one channel, but a connection belongs to one block"));
    }
    end.push_back(step);
}

/// There are no tags: the nth send on a connection meets its nth receive.
void
LinkConnection(MscclSchedule& schedule, const MscclConnection& connection)
{
    const auto& [sends, receives] = connection;
    if (sends.size() != receives.size())
    {
        const bool starves = receives.size() > sends.size();
        const uint32_t step = starves ? receives[sends.size()] : sends[receives.size()];
        const MscclSchedule::Block& block = schedule.blocks[schedule.steps[step].block];
        throw InputError(
            Concat(schedule.Locate(schedule.steps[step].line),
                   starves ? "the schedule deadlocks: " : "",
                   schedule.NameStep(step),
                   starves ? " waits for a message that GPU " : " sends a message that GPU ",
                   starves ? block.from : block.to,
                   starves ? " never sends" : " never receives",
                   "; on channel ",
                   block.channel,
                   " that connection has ",
                   sends.size(),
                   " sends and ",
                   receives.size(),
                   " receives"));
    }
    for (size_t i = 0; i < sends.size(); ++i)
    {
        const MscclSchedule::Step& send = schedule.steps[sends[i]];
        MscclSchedule::Step& receive = schedule.steps[receives[i]];
        if (send.count != receive.count)
        {
            throw InputError(Concat(schedule.Locate(receive.line),
                                    schedule.NameStep(receives[i]),
                                    " has a cnt of ",
                                    receive.count,
                                    ", but its message, from ",
                                    schedule.NameStep(sends[i]),
                                    ", has ",
                                    send.count));
        }
        receive.sender = sends[i];
        schedule.blocks[send.block].receiver = receive.block;
        schedule.blocks[receive.block].sender = send.block;
    }
}

} // namespace

void
MscclSchedule::Link()
{
    for (const Gpu& gpu : gpus)
    {
        LinkDependences(*this, gpu);
    }
    std::map<std::array<uint32_t, 3>, MscclConnection> connections;
    for (uint32_t i = 0; i < steps.size(); ++i)
    {
        const Block& block = blocks[steps[i].block];
        if (steps[i].Does().sends)
        {
            AddEnd(*this, connections[{block.gpu, block.to, block.channel}].sends, i, "send to");
        }
        if (steps[i].Does().receives)
        {
            AddEnd(*this,
                   connections[{block.from, block.gpu, block.channel}].receives,
                   i,
                   "receive from");
        }
    }
    if (connections.empty())
    {
        throw InputError(Locate(1) + "no step sends anything");
    }
    for (const auto& [ends, connection] : connections)
    {
        LinkConnection(*this, connection);
    }
}

std::string
MscclSchedule::Locate(uint32_t line) const
{
    return Concat(path, ":", line, ": ");
}

std::string
MscclSchedule::NameStep(uint32_t step) const
{
    const Step& own = steps[step];
    const Block& block = blocks[own.block];
    return Concat("GPU ",
                  block.gpu,
                  ", block ",
                  block.id,
                  ", step ",
                  own.number,
                  " (",
                  own.Does().name,
                  ", line ",
                  own.line,
                  ")");
}

bool
HasShares(CollectiveKind kind)
{
    return kind != CollectiveKind::ALL_REDUCE && kind != CollectiveKind::BROADCAST &&
           kind != CollectiveKind::REDUCE && kind != CollectiveKind::BARRIER;
}

} // namespace ns3::themis
