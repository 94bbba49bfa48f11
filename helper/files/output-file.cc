// SPDX-License-Identifier: GPL-2.0-only

#include "output-file.h"

#include "model/core/text.h"

#include <array>
#include <atomic>
#include <boost/crc.hpp>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <unistd.h>
#include <utility>

namespace ns3::themis
{

namespace
{

const std::string DRAFT_PREFIX = ".themis-draft-";

/// That of xz.
using Checksum = boost::crc_optimal<64, 0x42f0e1eba9ea3693, ~0ULL, ~0ULL, true, true>;

std::string
ToHex(const Checksum& crc)
{
    return Concat(std::hex, std::setfill('0'), std::setw(16), crc.checksum());
}

/// The paths of open drafts, as a signal handler can read them. A run has fewer files than this.
std::array<std::atomic<const char*>, 1024> g_drafts;

/// \param from null for a free place \param to null to free it
void
ReplaceDraft(const char* from, const char* to)
{
    for (std::atomic<const char*>& draft : g_drafts)
    {
        if (draft == from)
        {
            draft = to;
            return;
        }
    }
}

void
RemoveDraftsAndEnd(int number)
{
    for (const char* path : g_drafts)
    {
        if (path)
        {
            unlink(path);
        }
    }
    std::signal(number, SIG_DFL);
    std::raise(number);
}

} // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : m_path(std::move(path)),
      m_draft(MakeDraftPath(m_path)),
      m_file(std::fopen(m_draft.c_str(), "wbxe"))
{
    if (!m_file)
    {
        Fail();
    }
    ReplaceDraft(nullptr, m_draft.c_str());
}

OutputFile::~OutputFile()
{
    if (m_file)
    {
        std::fclose(m_file);
    }
    if (!m_draft.empty())
    {
        std::remove(m_draft.c_str());
        ReplaceDraft(m_draft.c_str(), nullptr);
    }
}

void
OutputFile::Write(std::string_view bytes)
{
    if (std::fwrite(bytes.data(), 1, bytes.size(), m_file) != bytes.size())
    {
        Fail();
    }
}

void
OutputFile::Commit()
{
    if (std::fflush(m_file) != 0 || fsync(fileno(m_file)) != 0 ||
        std::fclose(std::exchange(m_file, nullptr)) != 0 ||
        std::rename(m_draft.c_str(), m_path.c_str()) != 0)
    {
        Fail();
    }
    ReplaceDraft(m_draft.c_str(), nullptr);
    m_draft.clear();
}

void
OutputFile::Fail() const
{
    const std::string cause = std::strerror(errno);
    throw OutputError(Concat("cannot write ", Quote(m_path.string()), ": ", cause));
}

void
RemoveDraftsOnSignals()
{
    for (int number : {SIGINT, SIGTERM})
    {
        if (struct sigaction action = {};
            sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
        {
            std::signal(number, RemoveDraftsAndEnd);
        }
    }
}

void
MakeFolder(const std::filesystem::path& folder)
{
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error)
    {
        throw OutputError(Concat("cannot create ", Quote(folder), ": ", error.message()));
    }
}

std::filesystem::path
NameEarlierFolder(const std::filesystem::path& folder)
{
    for (int n = 1;; ++n)
    {
        std::filesystem::path path = folder / Concat("earlier-", n);
        if (!std::filesystem::exists(std::filesystem::symlink_status(path)))
        {
            return path;
        }
    }
}

void
WriteFile(const std::filesystem::path& path, std::string_view bytes)
{
    OutputFile file(path);
    file.Write(bytes);
    file.Commit();
}

void
CopyFile(const std::filesystem::path& from, const std::filesystem::path& to)
{
    std::ifstream source(from, std::ios::binary);
    OutputFile copy(to);
    for (std::string block(1 << 16, '\0'); source;)
    {
        source.read(block.data(), static_cast<std::streamsize>(block.size()));
        copy.Write({block.data(), static_cast<size_t>(source.gcount())});
    }
    if (!source.eof())
    {
        throw OutputError("cannot read " + Quote(from));
    }
    copy.Commit();
}

std::string
ReadFile(const std::filesystem::path& path)
{
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored)
               ? Concat(std::ifstream(path, std::ios::binary).rdbuf())
               : "";
}

void
SetAside(const std::filesystem::path& path)
{
    std::filesystem::path kept = path;
    for (int n = 1; std::filesystem::exists(kept); ++n)
    {
        kept.replace_filename(Concat(path.stem().string(), ".kept-", n, path.extension().string()));
    }
    if (kept != path)
    {
        std::filesystem::rename(path, kept);
        std::cerr << "themis-sim: " << Quote(path)
                  << " is not as this program left it, and is kept as " << kept.filename().string()
                  << "\n";
    }
}

std::filesystem::path
MakeDraftPath(const std::filesystem::path& path)
{
    // Random, since processes on several machines may share the folder.
    return path.parent_path() /
           Concat(DRAFT_PREFIX, std::random_device()(), "-", path.filename().string(), ".part");
}

bool
IsDraft(const std::filesystem::path& path)
{
    return path.filename().string().rfind(DRAFT_PREFIX, 0) == 0;
}

bool
IsPlainName(const std::string& name)
{
    return !name.empty() && name[0] != '.' && name.find('/') == std::string::npos;
}

std::string
Digest(std::string_view bytes)
{
    Checksum crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return ToHex(crc);
}

std::string
DigestFile(const std::filesystem::path& path)
{
    Checksum crc;
    std::ifstream source(path, std::ios::binary);
    for (std::string block(1 << 16, '\0'); source;)
    {
        source.read(block.data(), static_cast<std::streamsize>(block.size()));
        crc.process_bytes(block.data(), source.gcount());
    }
    return source.eof() ? ToHex(crc) : "";
}

} // namespace ns3::themis
