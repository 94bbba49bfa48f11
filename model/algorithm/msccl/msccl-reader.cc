// SPDX-License-Identifier: GPL-2.0-only

#include "msccl-reader.h"

#include "model/core/text.h"
#include "xml-tags.h"

#include "ns3/themis-error.h"

#include <algorithm>
#include <charconv>

namespace ns3::themis
{

namespace
{

// All are well beyond what the runtimes take.
constexpr int64_t MAX_FILE_GPUS = 4096;
constexpr int64_t MAX_FILE_CHANNELS = 1024;
constexpr int64_t MAX_GPU_BLOCKS = 4096;
constexpr int64_t MAX_FILE_BLOCKS = 1 << 20;
constexpr int64_t MAX_FILE_STEPS = 1 << 22;
constexpr int64_t MAX_BUFFER_CHUNKS = 1 << 20;
constexpr int64_t MAX_HELD_CHUNKS = 1 << 26;
constexpr int64_t MAX_MOVED_CHUNKS = 1 << 28;

std::string_view
GetAttribute(const XmlTag& tag, const char* name)
{
    const std::optional<std::string_view> value = tag.Find(name);
    if (!value)
    {
        throw InputError(Concat("<", tag.name, "> lacks the attribute ", name));
    }
    const size_t first = std::min(value->find_first_not_of(' '), value->size());
    return value->substr(first, value->find_last_not_of(' ') + 1 - first);
}

/// \param fallback if given, the attribute may be absent
int64_t
GetNumber(const XmlTag& tag,
          const char* name,
          int64_t least,
          int64_t most,
          std::optional<int64_t> fallback = std::nullopt)
{
    if (fallback && !tag.Find(name))
    {
        return *fallback;
    }
    const std::string_view text = GetAttribute(tag, name);
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
    {
        throw InputError(Concat(name,
                                " must be a whole number from ",
                                least,
                                " to ",
                                most,
                                ", not ",
                                Quote(std::string(text))));
    }
    return value;
}

size_t
ChooseAttribute(const XmlTag& tag, const char* name, const std::vector<std::string>& names)
{
    const std::string_view text = GetAttribute(tag, name);
    const size_t exact = std::find(names.begin(), names.end(), text) - names.begin();
    return exact < names.size() ? exact : Choose(name, std::string(text), names);
}

void
CheckTotal(int64_t count, int64_t most, const char* what)
{
    if (count > most)
    {
        throw InputError(Concat("the schedule is beyond the limit of ", most, " ", what));
    }
}

class MscclReader
{
  public:
    explicit MscclReader(MscclSchedule& schedule)
        : m_schedule(schedule)
    {
        for (const MscclSchedule::Operation& operation : MscclSchedule::OPERATIONS)
        {
            m_types.emplace_back(operation.name);
        }
    }

    /// As the runtimes do, it passes over elements and attributes that it does not know.
    void Take(const XmlTag& tag)
    {
        static const std::array<std::string_view, 4> nesting = {"algo", "gpu", "tb", "step"};
        m_known = std::min(m_known, tag.depth);
        const size_t depth = std::find(nesting.begin(), nesting.end(), tag.name) - nesting.begin();
        if (tag.depth == 0 && depth != 0)
        {
            throw InputError("an MSCCL file starts with <algo>, and not with " +
                             Quote(std::string(tag.name)));
        }
        if (tag.depth > m_known)
        {
            return;
        }
        if (depth == nesting.size())
        {
            if (tag.name == "copy" && tag.depth == 2)
            {
                ReadCopy(tag);
            }
            return;
        }
        if (depth != tag.depth)
        {
            throw InputError(
                Concat("<",
                       tag.name,
                       "> belongs ",
                       depth == 0 ? "at the top" : Concat("in <", nesting[depth - 1], ">")));
        }
        m_known = depth + 1;
        static constexpr std::array readers = {&MscclReader::ReadAlgo,
                                               &MscclReader::ReadGpu,
                                               &MscclReader::ReadBlock,
                                               &MscclReader::ReadStep};
        (this->*readers[depth])(tag);
    }

  private:
    void ReadAlgo(const XmlTag& tag)
    {
        m_schedule.name = tag.Find("name").value_or("");
        m_schedule.gpus.resize(GetNumber(tag, "ngpus", 2, MAX_FILE_GPUS));
        m_schedule.chunks = GetNumber(tag, "nchunksperloop", 1, MAX_BUFFER_CHUNKS);
        m_schedule.protocol = static_cast<Protocol>(ChooseAttribute(tag, "proto", PROTOCOL_NAMES));
        m_schedule.inPlace = GetNumber(tag, "inplace", 0, 1, 0) == 1;
        m_schedule.outOfPlace = GetNumber(tag, "outofplace", 0, 1, 0) == 1 || !m_schedule.inPlace;
        m_schedule.mostBytes = std::max<int64_t>(GetNumber(tag, "maxBytes", -1, INT64_MAX, 0), 0);
        std::vector<std::string> names = MSCCL_COLLECTIVE_NAMES;
        names.insert(names.end(), {"reducescatter", "custom"});
        const size_t coll =
            tag.Find("coll") ? ChooseAttribute(tag, "coll", names) : names.size() - 1;
        if (names[coll] == "custom")
        {
            return;
        }
        m_schedule.kind = coll < MSCCL_COLLECTIVE_NAMES.size() ? static_cast<CollectiveKind>(coll)
                                                               : CollectiveKind::REDUCE_SCATTER;
        if (HasShares(*m_schedule.kind) && m_schedule.chunks % m_schedule.gpus.size() != 0)
        {
            throw InputError(Concat("in ",
                                    names[coll],
                                    " each GPU has a share, so ngpus must divide nchunksperloop"));
        }
    }

    void ReadGpu(const XmlTag& tag)
    {
        m_gpu = GetNumber(tag, "id", 0, static_cast<int64_t>(m_schedule.gpus.size()) - 1);
        MscclSchedule::Gpu& gpu = m_schedule.gpus[m_gpu];
        if (gpu.line > 0)
        {
            throw InputError(Concat("GPU ", m_gpu, " is described already, in line ", gpu.line));
        }
        gpu.line = tag.line;
        gpu.firstBlock = m_schedule.blocks.size();
        // A buffer that a file says nothing of is there all the same.
        const auto getLength = [&](const char* name) -> uint32_t {
            const int64_t length = GetNumber(tag, name, 0, MAX_BUFFER_CHUNKS);
            return length > 0 ? length : m_schedule.chunks;
        };
        gpu.lengths = {getLength("i_chunks"),
                       getLength("o_chunks"),
                       static_cast<uint32_t>(GetNumber(tag, "s_chunks", 0, MAX_BUFFER_CHUNKS, 0))};
        m_held += std::max(gpu.lengths[0], m_schedule.chunks) +
                  std::max(gpu.lengths[1], m_schedule.chunks) + gpu.lengths[2];
        CheckTotal(m_held, MAX_HELD_CHUNKS, "chunks in all buffers");
    }

    void ReadCopy(const XmlTag& tag)
    {
        MscclSchedule::Gpu& gpu = m_schedule.gpus[m_gpu];
        gpu.copies.emplace_back(GetNumber(tag, "i_off", 0, gpu.lengths[0] - 1),
                                GetNumber(tag, "o_off", 0, gpu.lengths[1] - 1));
        CheckTotal(++m_moved, MAX_MOVED_CHUNKS, "chunks in all steps");
    }

    void ReadBlock(const XmlTag& tag)
    {
        CheckTotal(++m_schedule.gpus[m_gpu].blocks, MAX_GPU_BLOCKS, "blocks on a GPU");
        CheckTotal(static_cast<int64_t>(m_schedule.blocks.size()) + 1, MAX_FILE_BLOCKS, "blocks");
        const int64_t last = static_cast<int64_t>(m_schedule.gpus.size()) - 1;
        MscclSchedule::Block& block = m_schedule.blocks.emplace_back();
        block.gpu = m_gpu;
        block.id = GetNumber(tag, "id", 0, INT32_MAX);
        block.to = GetNumber(tag, "send", -1, last);
        block.from = GetNumber(tag, "recv", -1, last);
        // Some compilers give no channel to a block that only copies.
        const bool local = block.to == MscclSchedule::NONE && block.from == MscclSchedule::NONE;
        block.channel = std::max<int64_t>(GetNumber(tag, "chan", -local, MAX_FILE_CHANNELS - 1), 0);
        block.firstStep = m_schedule.steps.size();
        block.line = tag.line;
        m_lastNumber.reset();
        if (block.to == m_gpu || block.from == m_gpu)
        {
            throw InputError(Concat("GPU ", m_gpu, " cannot be its own peer"));
        }
        m_schedule.channels = std::max(m_schedule.channels, block.channel + 1);
    }

    MscclSchedule::Place ReadPlace(const XmlTag& tag,
                                   const char* buffer,
                                   const char* offset,
                                   uint32_t count) const
    {
        const size_t index = ChooseAttribute(tag, buffer, MSCCL_BUFFER_NAMES);
        const uint32_t start = GetNumber(tag, offset, 0, MAX_BUFFER_CHUNKS);
        if (const uint32_t length = m_schedule.gpus[m_gpu].lengths[index]; start + count > length)
        {
            throw InputError(Concat(offset,
                                    " and cnt reach chunk ",
                                    start + count - 1,
                                    " of buffer ",
                                    MSCCL_BUFFER_NAMES[index],
                                    ", which has ",
                                    length,
                                    " chunks"));
        }
        return {static_cast<MscclSchedule::Buffer>(index), start};
    }

    void ReadStep(const XmlTag& tag)
    {
        CheckTotal(static_cast<int64_t>(m_schedule.steps.size()) + 1, MAX_FILE_STEPS, "steps");
        MscclSchedule::Block& block = m_schedule.blocks.back();
        MscclSchedule::Step step;
        step.line = tag.line;
        step.block = m_schedule.blocks.size() - 1;
        step.number = GetNumber(tag, "s", 0, INT32_MAX);
        if (m_lastNumber && step.number <= *m_lastNumber)
        {
            throw InputError(
                Concat("step ",
                       step.number,
                       " follows step ",
                       *m_lastNumber,
                       ", but a block's steps run in the file's order, and s must rise"));
        }
        m_lastNumber = step.number;
        step.type = static_cast<MscclSchedule::Type>(ChooseAttribute(tag, "type", m_types));
        const bool nop = step.type == MscclSchedule::NOP;
        step.count = nop ? 0 : GetNumber(tag, "cnt", 0, MAX_BUFFER_CHUNKS);
        if (!nop && step.count == 0)
        {
            // It does nothing, but is a step to a runtime. Its source tells it from a true nop.
            step.type = MscclSchedule::NOP;
            step.source.offset = 0;
        }
        CheckTotal(m_moved += step.count, MAX_MOVED_CHUNKS, "chunks in all steps");
        const MscclSchedule::Operation& does = step.Does();
        if ((does.sends && block.to == MscclSchedule::NONE) ||
            (does.receives && block.from == MscclSchedule::NONE))
        {
            throw InputError(Concat("a step of type ",
                                    does.name,
                                    " needs a peer, but its block has ",
                                    does.sends && block.to == MscclSchedule::NONE ? "send" : "recv",
                                    "=\"-1\""));
        }
        if (does.readsSource)
        {
            step.source = ReadPlace(tag, "srcbuf", "srcoff", step.count);
        }
        if (does.stores)
        {
            step.target = ReadPlace(tag, "dstbuf", "dstoff", step.count);
        }
        step.afterId = GetNumber(tag, "depid", -1, INT32_MAX);
        if (step.afterId != MscclSchedule::NONE)
        {
            step.afterStep = GetNumber(tag, "deps", 0, INT32_MAX);
        }
        step.publishes = GetNumber(tag, "hasdep", 0, 1) == 1 && !nop;
        // A runtime keeps nothing of a nop but its dependence, and counts none that has none.
        if (!nop || step.afterId != MscclSchedule::NONE)
        {
            ++block.steps;
            m_schedule.steps.push_back(step);
        }
    }

    MscclSchedule& m_schedule;
    std::vector<std::string> m_types;
    uint32_t m_known = 0; ///< of the open elements, so many from the root on are the format's own
    uint32_t m_gpu = 0;
    std::optional<uint32_t> m_lastNumber; ///< of a step in the open block
    int64_t m_held = 0;
    int64_t m_moved = 0;
};

} // namespace

MscclSchedule
ReadMsccl(const std::string& path)
{
    MscclSchedule schedule;
    schedule.path = path;
    MscclReader reader(schedule);
    ReadXmlTags(path, [&](const XmlTag& tag) { reader.Take(tag); });
    for (size_t gpu = 0; gpu < schedule.gpus.size(); ++gpu)
    {
        if (schedule.gpus[gpu].line == 0)
        {
            throw InputError(Concat(schedule.Locate(1),
                                    "ngpus is ",
                                    schedule.gpus.size(),
                                    ", but no <gpu> has the id ",
                                    gpu));
        }
    }
    schedule.Link();
    return schedule;
}

} // namespace ns3::themis
