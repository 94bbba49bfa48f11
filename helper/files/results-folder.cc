// SPDX-License-Identifier: GPL-2.0-only

#include "results-folder.h"

#include "model/core/text.h"
#include "output-file.h"

namespace ns3::themis
{

namespace
{

const char* const LEDGER = ".themis-files";

template <typename Entries>
std::string
FormatLedger(const Entries& entries)
{
    std::string text;
    for (const auto& [name, checksum] : entries)
    {
        text += Concat(name, " ", checksum, "\n");
    }
    return text;
}

} // namespace

ResultsFolder::ResultsFolder(std::filesystem::path path)
    : m_path(std::move(path)),
      m_lock(m_path)
{
    std::istringstream lines(ReadFile(m_path / LEDGER));
    for (std::string name, checksum; lines >> name >> checksum;)
    {
        if (IsPlainName(name))
        {
            m_ledger.emplace(name, checksum);
            m_hadSummary = m_hadSummary || name == "summary.json" || name == "summary.csv";
        }
    }
}

const std::filesystem::path&
ResultsFolder::GetPath() const
{
    return m_path;
}

bool
ResultsFolder::IsOurs(const std::string& name) const
{
    return m_ledger.count({name, Digest(ReadFile(m_path / name))}) > 0;
}

void
ResultsFolder::Write(const std::string& name, const std::string& bytes)
{
    const std::filesystem::path path = m_path / name;
    OutputFile file(path);
    file.Write(bytes);
    // The ledger goes first, so that it knows the file however the process ends.
    if (m_ledger.emplace(name, m_written[name] = Digest(bytes)).second)
    {
        WriteFile(m_path / LEDGER, FormatLedger(m_ledger));
    }
    if (!IsOurs(name))
    {
        SetAside(path);
    }
    file.Commit();
}

std::filesystem::path
ResultsFolder::KeepCopy() const
{
    std::filesystem::path copy = NameEarlierFolder(m_path);
    const std::filesystem::path draft = MakeDraftPath(copy);
    MakeFolder(draft);
    for (const auto& [name, checksum] : m_ledger)
    {
        if (DigestFile(m_path / name) == checksum)
        {
            CopyFile(m_path / name, draft / name);
        }
    }
    WriteFile(draft / LEDGER, FormatLedger(m_ledger));
    // Without the link it still opens, only with no traces.
    if (std::error_code ignored; std::filesystem::exists(m_path / "runs", ignored))
    {
        std::filesystem::create_directory_symlink("../runs", draft / "runs", ignored);
    }
    std::filesystem::rename(draft, copy);
    return copy;
}

void
ResultsFolder::RemoveStale()
{
    for (const auto& [name, checksum] : m_ledger)
    {
        const bool calibration = name == "machine.yaml" || name.rfind("nccl.", 0) == 0;
        if (m_hadSummary && !calibration && m_written.count(name) == 0 && IsOurs(name))
        {
            std::filesystem::remove(m_path / name);
        }
    }
    m_ledger = {m_written.begin(), m_written.end()};
    WriteFile(m_path / LEDGER, FormatLedger(m_ledger));
}

} // namespace ns3::themis
