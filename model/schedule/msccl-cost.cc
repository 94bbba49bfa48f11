// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-cost.h"

#include "group-links.h"
#include "model/algorithm/msccl/msccl-rehearsal.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// Later rounds are taken to last as long as this one.
constexpr uint64_t REHEARSED_ROUNDS = 3;

/// Rehearses the blocks over links that each serve their messages in turn, whatever the others do.
class MscclCost : public PatternCost
{
  public:
    MscclCost(const GroupView& group,
              const MscclSchedule& schedule,
              uint32_t root,
              const NpuCosts& costs)
        : m_schedule(schedule),
          m_costs(costs),
          m_gpu(GetGpuCosts(group.topology))
    {
        // On a machine the blocks have costs of their own, in place of those of a stage.
        if (m_gpu.copyPsPerByte[static_cast<size_t>(m_schedule.protocol)] > 0)
        {
            m_costs.overheadPs = m_costs.reductionPsPerByte = 0;
        }
        GroupLinks links(group);
        const uint32_t size = schedule.gpus.size();
        const MemberOrder members(size, group.level.GetDigit(group.root));
        const auto getPlace = [&](uint32_t gpu) {
            return members.GetPlace((gpu + size - root) % size);
        };
        const auto getServer = [&](uint32_t gpu) {
            return group.hierarchy.GetNpu(group.level.GetPeer(group.root, getPlace(gpu))) /
                   GetServerSize(group.topology);
        };
        for (const MscclSchedule::Block& block : m_schedule.blocks)
        {
            m_ways.push_back(block.receiver == MscclSchedule::NONE
                                 ? Way()
                                 : Way{links.Find(getPlace(block.gpu), getPlace(block.to)),
                                       getServer(block.gpu) != getServer(block.to)});
        }
        m_linkPsPerByte = links.psPerByte;
        std::vector<double> loads(m_linkPsPerByte.size());
        for (const MscclSchedule::Step& step : m_schedule.steps)
        {
            for (const uint32_t link : m_ways[step.block].path.links)
            {
                loads[link] +=
                    step.Does().sends ? step.count * m_linkPsPerByte[link] / m_schedule.chunks : 0;
            }
        }
        const size_t busiest = std::max_element(loads.begin(), loads.end()) - loads.begin();
        const double flags = GetFlagPeriod(m_schedule.protocol);
        psPerByte = loads[busiest] / (flags > 0 ? 1 - 1 / flags : 1);
        m_quantumPs =
            m_linkPsPerByte[busiest] * costs.quantumPackets * GetWireBytes(costs.payloadBytes);
        fixedDelayPs = Play({m_schedule.protocol, m_schedule.chunks, 1});
    }

    uint32_t CountSteps() const override
    {
        return 1;
    }

    StepTimes GetTimes(uint32_t /* step */, const PatternUse& use) const override
    {
        const MscclSlicing slicing(m_schedule.protocol,
                                   m_schedule.chunks,
                                   static_cast<uint64_t>(std::ceil(use.bytes)));
        auto known = m_known.find(slicing.chunkBytes);
        if (known == m_known.end())
        {
            known = m_known.emplace(slicing.chunkBytes, Extrapolate(slicing)).first;
        }
        const double sending = std::min(known->second,
                                        use.bytes * psPerByte * GetWireBytes(m_costs.payloadBytes) /
                                            m_costs.payloadBytes);
        return {0, sending, m_quantumPs, known->second - sending, 0, false};
    }

  private:
    /// Of a block's messages.
    struct Way
    {
        GroupLinks::Path path{};
        bool remote = false;
    };

    double Extrapolate(MscclSlicing slicing) const
    {
        if (slicing.CountRounds() <= REHEARSED_ROUNDS)
        {
            return Play(slicing);
        }
        const double rounds =
            static_cast<double>(slicing.chunkBytes) / static_cast<double>(slicing.sliceBytes);
        slicing.chunkBytes = REHEARSED_ROUNDS * slicing.sliceBytes;
        const double all = Play(slicing);
        slicing.chunkBytes -= slicing.sliceBytes;
        return all + std::max(all - Play(slicing), 0.0) * (rounds - REHEARSED_ROUNDS);
    }

    double Play(const MscclSlicing& slicing) const
    {
        const auto protocol = static_cast<size_t>(m_schedule.protocol);
        std::vector<double> free(m_linkPsPerByte.size());
        std::vector<double> reducing(m_schedule.gpus.size());
        return Rehearse(m_schedule, slicing, [&](const MscclKernel::Move& move, double start) {
            const MscclSchedule::Operation& does = m_schedule.steps[move.step].Does();
            const MscclSchedule::Block& block = m_schedule.blocks[move.block];
            const auto bytes = static_cast<double>(move.bytes);
            start += does.sends || does.receives ? m_gpu.stepPs[protocol] : 0;
            MoveTimes times{start + bytes * m_gpu.copyPsPerByte[protocol]};
            if (does.Reduces() && m_costs.reductionPsPerByte > 0)
            {
                double& until = reducing[block.gpu];
                start = times.end = until =
                    std::max(until, start) + bytes * m_costs.reductionPsPerByte;
            }
            if (move.owesCredit)
            {
                const Way& back = m_ways[block.sender];
                times.credit = times.end + back.path.latencyPs + (back.remote ? m_gpu.proxyPs : 0);
            }
            if (does.sends)
            {
                const auto& [path, remote] = m_ways[move.block];
                const auto wire = static_cast<double>(
                    GetWireBytes(AddFlags(move.bytes, m_schedule.protocol), m_costs.payloadBytes));
                start = m_costs.overheadPs +
                        (remote ? times.end + m_gpu.GetCrossing(m_schedule.protocol) : start);
                double last = start + wire * path.psPerByte;
                for (const uint32_t link : path.links)
                {
                    free[link] = std::max(free[link], start) + wire * m_linkPsPerByte[link];
                    last = std::max(last, free[link]);
                }
                const double packet = std::min<double>(wire, GetWireBytes(m_costs.payloadBytes));
                times.arrival =
                    std::max(times.end, last + path.latencyPs + packet * path.relayPsPerByte);
            }
            return times;
        });
    }

    const MscclSchedule& m_schedule;
    NpuCosts m_costs;
    GpuCosts m_gpu;
    std::vector<Way> m_ways; ///< by block
    std::vector<double> m_linkPsPerByte;
    double m_quantumPs = 0;
    mutable std::map<uint64_t, double> m_known; ///< by the bytes of a chunk
};

} // namespace

std::unique_ptr<PatternCost>
MeasureMsccl(const GroupView& group,
             const MscclSchedule& schedule,
             uint32_t root,
             const NpuCosts& costs)
{
    return std::make_unique<MscclCost>(group, schedule, root, costs);
}

} // namespace ns3::themis
