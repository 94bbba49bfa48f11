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

} // namespace ns3::themis
