// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-proof.h"

#include "model/core/hash.h"
#include "model/core/text.h"
#include "msccl-memory.h"

#include <unordered_map>

namespace ns3::themis
{

namespace
{

/// Tokens add up modulo the prime 2^61 - 1, so that no doubling can cancel one.
constexpr uint64_t TOKEN_MODULUS = (1ULL << 61) - 1;

uint64_t
AddTokens(uint64_t a, uint64_t b)
{
    return a + b >= TOKEN_MODULUS ? a + b - TOKEN_MODULUS : a + b;
}

uint64_t
GetChunkToken(uint32_t gpu, uint32_t chunk)
{
    return Mix(Mix(1, gpu), chunk) % TOKEN_MODULUS;
}

/// What a cell holds that has not been written.
constexpr uint64_t GARBAGE = Mix(0, 0) % TOKEN_MODULUS;

/// What a chunk of an output is to hold: one of each GPU's input, or of one GPU's.
struct DueChunk
{
    std::optional<uint32_t> gpu;
    uint32_t chunk;
};

class Evaluation
{
  public:
    Evaluation(const MscclSchedule& schedule,
               const std::vector<uint32_t>& order,
               CollectiveKind kind,
               bool inPlace)
        : m_schedule(schedule),
          m_order(order),
          m_kind(kind),
          m_inPlace(inPlace),
          m_gpus(schedule.gpus.size()),
          m_sums(schedule.chunks)
    {
        for (uint32_t gpu = 0; gpu < m_gpus; ++gpu)
        {
            const MscclMemory& memory = m_memories.emplace_back(schedule, gpu, kind, inPlace);
            m_cells.emplace_back(memory.cells, GARBAGE);
            for (uint32_t chunk = 0; chunk < memory.inputs; ++chunk)
            {
                const uint64_t token = GetChunkToken(gpu, chunk);
                *Find(gpu, {MscclSchedule::INPUT, chunk}) = token;
                m_sums[chunk] = AddTokens(m_sums[chunk], token);
            }
            for (const auto& [from, to] : schedule.gpus[gpu].copies)
            {
                *Find(gpu, {MscclSchedule::OUTPUT, to}) = *Find(gpu, {MscclSchedule::INPUT, from});
            }
        }
        for (const uint32_t index : order)
        {
            Do(index);
        }
    }

    /// \return the root with which most GPUs have the ends of their outputs right
    uint32_t FindRoot()
    {
        std::vector<uint32_t> scores(m_gpus);
        for (uint32_t root = 0; root < m_gpus && IsRooted(m_kind); ++root)
        {
            for (uint32_t gpu = 0; gpu < m_gpus; ++gpu)
            {
                scores[root] +=
                    HasOutput(root, gpu)
                        ? IsRight(root, gpu, 0) + IsRight(root, gpu, m_memories[gpu].outputs - 1)
                        : 0;
            }
        }
        return std::max_element(scores.begin(), scores.end()) - scores.begin();
    }

    /// \return the first access that would corrupt a GPU's memory, whatever the tokens say
    std::string FindMisuse(uint32_t root) const
    {
        for (uint32_t gpu = 0; gpu < m_gpus; ++gpu)
        {
            for (const auto& [from, to] : m_schedule.gpus[gpu].copies)
            {
                for (const MscclSchedule::Place& place :
                     {MscclSchedule::Place{MscclSchedule::INPUT, from},
                      {MscclSchedule::OUTPUT, to}})
                {
                    if (const std::string overrun = FindOverrun(root, gpu, place, 1);
                        !overrun.empty())
                    {
                        return Concat("a <copy> of GPU ", gpu, overrun);
                    }
                }
            }
        }
        for (uint32_t index = 0; index < m_schedule.steps.size(); ++index)
        {
            if (const std::string misuse = FindMisuse(root, m_schedule.steps[index]);
                !misuse.empty())
            {
                return m_schedule.NameStep(index) + misuse;
            }
        }
        return "";
    }

    std::string FindFault(uint32_t root)
    {
        for (uint32_t gpu = 0; gpu < m_gpus; ++gpu)
        {
            for (uint32_t chunk = 0; HasOutput(root, gpu) && chunk < m_memories[gpu].outputs;
                 ++chunk)
            {
                if (!IsRight(root, gpu, chunk))
                {
                    return Describe(gpu, chunk, GetDue(root, gpu, chunk));
                }
            }
        }
        return "";
    }

  private:
    uint64_t* Find(uint32_t gpu, const MscclSchedule::Place& place)
    {
        return &m_cells[gpu][m_memories[gpu].Find(place)];
    }

    std::string FindMisuse(uint32_t root, const MscclSchedule::Step& step) const
    {
        const MscclSchedule::Operation& does = step.Does();
        const uint32_t gpu = m_schedule.blocks[step.block].gpu;
        for (const auto& [used, place] :
             {std::pair(does.readsSource, step.source), std::pair(does.stores, step.target)})
        {
            if (std::string overrun = used ? FindOverrun(root, gpu, place, step.count) : "";
                !overrun.empty())
            {
                return overrun;
            }
        }
        if (!does.readsSource || !does.stores)
        {
            return "";
        }
        const uint32_t source = m_memories[gpu].Find(step.source);
        const uint32_t target = m_memories[gpu].Find(step.target);
        return source != target && source < target + step.count && target < source + step.count
                   ? " has a source and a target that overlap in part, so its threads overwrite "
                     "what others have yet to read"
                   : "";
    }

    /// A file may claim longer buffers than the caller of the collective has.
    std::string FindOverrun(uint32_t root,
                            uint32_t gpu,
                            const MscclSchedule::Place& place,
                            uint32_t count) const
    {
        if (place.buffer == MscclSchedule::SCRATCH)
        {
            return "";
        }
        const MscclMemory& memory = m_memories[gpu];
        const bool input = place.buffer == MscclSchedule::INPUT;
        uint32_t length = input ? memory.inputs : memory.outputs;
        if (m_inPlace)
        {
            // The smaller buffer is followed by the rest of the larger.
            length = m_schedule.chunks - memory.Find({place.buffer, 0});
        }
        else if (!(input ? HasInput(root, gpu) : HasOutput(root, gpu)))
        {
            length = 0;
        }
        return place.offset + count <= length ? ""
                                              : Concat(" reaches chunk ",
                                                       place.offset + count - 1,
                                                       " of buffer ",
                                                       MSCCL_BUFFER_NAMES[place.buffer],
                                                       ", beyond the collective's ",
                                                       input ? "input" : "output",
                                                       ", which has room for ",
                                                       length,
                                                       " there");
    }

    void Do(uint32_t index)
    {
        const MscclSchedule::Step& step = m_schedule.steps[index];
        const MscclSchedule::Operation& does = step.Does();
        const uint32_t gpu = m_schedule.blocks[step.block].gpu;
        std::vector<uint64_t> values = does.receives
                                           ? std::move(m_messages.extract(step.sender).mapped())
                                           : std::vector<uint64_t>(step.count);
        for (const auto& [reads, place] :
             {std::pair(does.readsSource, step.source), std::pair(does.readsTarget, step.target)})
        {
            if (reads)
            {
                std::transform(values.begin(),
                               values.end(),
                               Find(gpu, place),
                               values.begin(),
                               AddTokens);
            }
        }
        if (does.stores)
        {
            std::copy(values.begin(), values.end(), Find(gpu, step.target));
        }
        if (does.sends)
        {
            m_messages[index] = std::move(values);
        }
    }

    bool HasInput(uint32_t root, uint32_t gpu) const
    {
        return gpu == root ||
               (m_kind != CollectiveKind::BROADCAST && m_kind != CollectiveKind::SCATTER);
    }

    bool HasOutput(uint32_t root, uint32_t gpu) const
    {
        return gpu == root ||
               (m_kind != CollectiveKind::REDUCE && m_kind != CollectiveKind::GATHER);
    }

    DueChunk GetDue(uint32_t root, uint32_t gpu, uint32_t chunk) const
    {
        const uint32_t share = m_schedule.chunks / m_gpus;
        switch (m_kind)
        {
        case CollectiveKind::REDUCE_SCATTER:
            return {std::nullopt, gpu * share + chunk};
        case CollectiveKind::ALL_GATHER:
        case CollectiveKind::GATHER:
            return {chunk / share, chunk % share};
        case CollectiveKind::ALL_TO_ALL:
            return {chunk / share, gpu * share + chunk % share};
        case CollectiveKind::BROADCAST:
            return {root, chunk};
        case CollectiveKind::SCATTER:
            return {root, gpu * share + chunk};
        default:
            return {std::nullopt, chunk};
        }
    }

    bool IsRight(uint32_t root, uint32_t gpu, uint32_t chunk)
    {
        const DueChunk due = GetDue(root, gpu, chunk);
        return *Find(gpu, {MscclSchedule::OUTPUT, chunk}) ==
               (due.gpu ? GetChunkToken(*due.gpu, due.chunk) : m_sums[due.chunk]);
    }

    static std::string Name(const DueChunk& due)
    {
        return due.gpu ? Concat("input chunk ", due.chunk, " of GPU ", *due.gpu)
                       : Concat("the sum of input chunk ", due.chunk, " of all GPUs");
    }

    /// \return what a wrong value is, as far as that can be told
    std::string Explain(uint64_t value, const DueChunk& due) const
    {
        if (value == GARBAGE)
        {
            return "holds no input's data";
        }
        for (uint32_t gpu = 0; gpu < m_gpus; ++gpu)
        {
            const uint64_t token = GetChunkToken(gpu, due.chunk);
            if (!due.gpu && AddTokens(value, token) == m_sums[due.chunk])
            {
                return Concat("lacks the contribution of GPU ", gpu);
            }
            if (!due.gpu && value == AddTokens(m_sums[due.chunk], token))
            {
                return Concat("has the contribution of GPU ", gpu, " twice");
            }
        }
        for (uint32_t chunk = 0; chunk < m_memories[0].inputs; ++chunk)
        {
            for (uint32_t gpu = 0; gpu <= m_gpus; ++gpu)
            {
                if (value == (gpu < m_gpus ? GetChunkToken(gpu, chunk) : m_sums[chunk]))
                {
                    return "holds " +
                           Name({gpu < m_gpus ? std::optional(gpu) : std::nullopt, chunk});
                }
            }
        }
        return "holds another sum";
    }

    std::string Describe(uint32_t gpu, uint32_t chunk, const DueChunk& due)
    {
        const uint64_t* cell = Find(gpu, {MscclSchedule::OUTPUT, chunk});
        const auto writer = std::find_if(m_order.rbegin(), m_order.rend(), [&](uint32_t index) {
            const MscclSchedule::Step& step = m_schedule.steps[index];
            return m_schedule.blocks[step.block].gpu == gpu && step.Does().stores &&
                   cell >= Find(gpu, step.target) && cell < Find(gpu, step.target) + step.count;
        });
        return Concat("output chunk ",
                      chunk,
                      " of GPU ",
                      gpu,
                      " should hold ",
                      Name(due),
                      ", but it ",
                      Explain(*cell, due),
                      "; ",
                      writer == m_order.rend()
                          ? "no step writes it"
                          : "the last to write it is " + m_schedule.NameStep(*writer));
    }

    const MscclSchedule& m_schedule;
    const std::vector<uint32_t>& m_order;
    CollectiveKind m_kind;
    bool m_inPlace;
    uint32_t m_gpus;
    std::vector<uint64_t> m_sums; ///< over all GPUs, by chunk of the input
    std::vector<MscclMemory> m_memories;
    std::vector<std::vector<uint64_t>> m_cells;
    std::unordered_map<uint32_t, std::vector<uint64_t>> m_messages; ///< under way, by their step
};

} // namespace

MscclVerdict
CheckResult(const MscclSchedule& schedule,
            const std::vector<uint32_t>& order,
            CollectiveKind kind,
            bool inPlace)
{
    if (HasShares(kind) && schedule.chunks % schedule.gpus.size() != 0)
    {
        return {0, "its chunks do not divide among the GPUs"};
    }
    Evaluation evaluation(schedule, order, kind, inPlace);
    const uint32_t root = evaluation.FindRoot();
    const std::string wrong = evaluation.FindFault(root);
    return {root, wrong.empty() ? evaluation.FindMisuse(root) : wrong};
}

} // namespace ns3::themis
