// SPDX-License-Identifier: GPL-2.0-only

#include "plan-xml.h"

#include "helper/files/output-file.h"

#include <sstream>

namespace ns3::themis
{

namespace
{

/// Writes one attribute after another.
class TagWriter
{
  public:
    TagWriter(std::ostream& out, const char* opening)
        : m_out(out << opening)
    {
    }

    template <typename Value>
    TagWriter& operator()(const char* name, const Value& value)
    {
        m_out << ' ' << name << "=\"" << value << '"';
        return *this;
    }

    /// MscclSchedule::NONE becomes -1.
    TagWriter& operator()(const char* name, uint32_t value)
    {
        return (*this)(name, static_cast<int32_t>(value));
    }

  private:
    std::ostream& m_out;
};

void
WriteBlock(std::ostream& out, const MscclSchedule& schedule, const MscclSchedule::Block& block)
{
    TagWriter(out, "    <tb")("id", block.id)("send", block.to)("recv", block.from)("chan",
                                                                                    block.channel);
    out << ">\n";
    for (uint32_t i = block.firstStep; i < block.firstStep + block.steps; ++i)
    {
        const MscclSchedule::Step& step = schedule.steps[i];
        TagWriter tag(out, "      <step");
        tag("s", step.number)("type", step.Does().name);
        tag("srcbuf", MSCCL_BUFFER_NAMES[step.source.buffer])("srcoff", step.source.offset);
        tag("dstbuf", MSCCL_BUFFER_NAMES[step.target.buffer])("dstoff", step.target.offset);
        tag("cnt", step.count)("depid", step.afterId)("deps", step.afterStep)("hasdep",
                                                                              step.publishes);
        out << "/>\n";
    }
    out << "    </tb>\n";
}

} // namespace

void
WriteMsccl(const MscclSchedule& schedule, const std::filesystem::path& path)
{
    OutputFile file(path);
    std::ostringstream out;
    TagWriter algo(out, "<algo");
    algo("name", schedule.name)("proto", PROTOCOL_NAMES[static_cast<size_t>(schedule.protocol)]);
    algo("nchannels", schedule.channels)("nchunksperloop", schedule.chunks)("ngpus",
                                                                            schedule.gpus.size());
    algo("coll", MSCCL_COLLECTIVE_NAMES[static_cast<size_t>(*schedule.kind)]);
    algo("inplace", schedule.inPlace)("outofplace", schedule.outOfPlace);
    algo("minBytes", 0)("maxBytes", schedule.mostBytes);
    out << ">\n";
    for (size_t id = 0; id < schedule.gpus.size(); ++id)
    {
        const MscclSchedule::Gpu& gpu = schedule.gpus[id];
        TagWriter tag(out, "  <gpu");
        tag("id", id)("i_chunks", gpu.lengths[0])("o_chunks", gpu.lengths[1])("s_chunks",
                                                                              gpu.lengths[2]);
        out << ">\n";
        for (uint32_t block = gpu.firstBlock; block < gpu.firstBlock + gpu.blocks; ++block)
        {
            WriteBlock(out, schedule, schedule.blocks[block]);
        }
        out << "  </gpu>\n";
        file.Write(out.str());
        out.str("");
    }
    file.Write("</algo>\n");
    file.Commit();
}

} // namespace ns3::themis
