// SPDX-License-Identifier: GPL-2.0-only

#include "recorder.h"

#include "ns3/simulator.h"

namespace ns3::themis
{

RunFiles::RunFiles(std::filesystem::path folder, uint64_t rowLimit)
    : m_folder(std::move(folder)),
      m_rowLimit(rowLimit)
{
}

bool
RunFiles::HasFolder() const
{
    return !m_folder.empty();
}

OutputFile&
RunFiles::Open(const std::string& name)
{
    return m_files.try_emplace(name, m_folder / name).first->second;
}

CsvWriter&
RunFiles::OpenCsv(const std::string& name, std::string_view headings, bool limited)
{
    return m_tables.try_emplace(name, Open(name), headings, limited ? m_rowLimit : 0).first->second;
}

void
RunFiles::Rename(const std::string& name, const std::string& finalName)
{
    m_finalNames[name] = finalName;
}

void
RunFiles::NoteLeftOut(const std::string& name, uint64_t count)
{
    if (count > 0)
    {
        m_notes.push_back(Concat(name,
                                 " stops at the limit of ",
                                 m_rowLimit,
                                 " records and lacks the last ",
                                 count,
                                 "; --trace-rows=0 lifts the limit"));
    }
}

Json
RunFiles::Commit()
{
    for (const auto& [name, table] : m_tables)
    {
        NoteLeftOut(name, table.CountLeftOut());
    }
    Json checksums = Json::object();
    for (auto& [name, file] : m_files)
    {
        SetAside(m_folder / name);
        file.Commit();
        const std::string& finalName = m_finalNames.emplace(name, name).first->second;
        if (finalName != name)
        {
            SetAside(m_folder / finalName);
            std::error_code error;
            std::filesystem::rename(m_folder / name, m_folder / finalName, error);
            if (error)
            {
                throw OutputError(
                    Concat("cannot write ", Quote(m_folder / finalName), ": ", error.message()));
            }
        }
        checksums[finalName] = DigestFile(m_folder / finalName);
    }
    return checksums;
}

const std::vector<std::string>&
RunFiles::GetNotes() const
{
    return m_notes;
}

std::vector<Ptr<MessageTransport>>
ListTransports(const TracedRun& run)
{
    std::vector<Ptr<MessageTransport>> transports;
    for (uint32_t i = 0; i < run.applications.GetN(); ++i)
    {
        transports.push_back(run.applications.Get(i)->GetNode()->GetObject<MessageTransport>());
    }
    return transports;
}

std::string
NameNode(Ptr<Node> node)
{
    return node->GetObject<FabricSwitch>()->GetName();
}

Picoseconds
ToPicoseconds(const Time& time)
{
    return {time.GetPicoSeconds()};
}

int64_t
GetNowPs()
{
    return Simulator::Now().GetPicoSeconds();
}

double
GetLoneTime(Fabric& fabric, uint32_t from, uint32_t to, uint64_t bytes, uint32_t payload)
{
    Routes& routes = fabric.GetRoutes();
    const std::vector<const GraphLink*> path = routes.Trace(from, to);
    const bool uet = fabric.framing != Framing::ROCE &&
                     !std::all_of(path.begin(), path.end(), std::mem_fn(&GraphLink::credits));
    const FrameSizes& sizes = GetSizes(uet ? fabric.framing : Framing::ROCE);
    const auto getWireBytes = [&](uint64_t part) {
        return static_cast<double>(part == 0 ? sizes.ack
                                   : uet     ? part + ((part - 1) / payload + 1) * sizes.overhead
                                             : GetWireBytes(part, payload));
    };
    const double all = getWireBytes(bytes);
    const double first = getWireBytes(std::min<uint64_t>(bytes, payload));
    auto stripes = static_cast<double>(routes.ListPorts(from, to).size());
    const auto getPsPerByte = [](const GraphLink* link) {
        return 8e12 / static_cast<double>(link->rateBps);
    };
    double rest = 0;
    double time = 0;
    uint32_t node = from;
    for (const GraphLink* link : path)
    {
        // An NPU that forwards UET's packets spreads them anew.
        if (uet && node < routes.GetNetwork().npus)
        {
            stripes = static_cast<double>(routes.ListPorts(node, to).size());
        }
        rest = std::max(rest, (all / stripes - first) * getPsPerByte(link));
        time += link->delayPs + first * getPsPerByte(link);
        node = link->nodes[link->nodes[0] == node];
    }
    // The stripes meet again if the destination has fewer links than the source.
    const bool meet = to < routes.GetNetwork().npus && (!uet || routes.GetNetwork().IsEdgeList());
    const double inlets =
        meet ? std::min(static_cast<double>(routes.ListPorts(to, from).size()), stripes) : stripes;
    return time + std::max(rest, (all / inlets - first) * getPsPerByte(path.back()));
}

} // namespace ns3::themis
