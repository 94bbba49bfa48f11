// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OUTPUT_FILE_H
#define THEMIS_OUTPUT_FILE_H

#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace ns3::themis
{

/// Thrown when results cannot be stored. what() names the file and the cause.
class OutputError : public std::runtime_error
{
  public:
    using std::runtime_error::runtime_error;
};

/// A file that appears whole, on Commit, or not at all. Every member may throw OutputError.
class OutputFile
{
  public:
    explicit OutputFile(std::filesystem::path path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    void Write(std::string_view bytes);
    void Commit();

  private:
    [[noreturn]] void Fail() const;

    std::filesystem::path m_path;
    std::filesystem::path m_draft;
    std::FILE* m_file = nullptr;
};

/// From now on, if SIGINT or SIGTERM ends this process, what was not committed is removed first.
void RemoveDraftsOnSignals();

/// Creates a folder and those above it, unless it is there.
void MakeFolder(const std::filesystem::path& folder);

/// \return FOLDER/earlier-N, with the first N that is free
std::filesystem::path NameEarlierFolder(const std::filesystem::path& folder);

void WriteFile(const std::filesystem::path& path, std::string_view bytes);

void CopyFile(const std::filesystem::path& from, const std::filesystem::path& to);

/// \return a file's bytes, or none if it is not a readable, regular file
std::string ReadFile(const std::filesystem::path& path);

/// Renames a file that the program did not write, if there is one, and tells the user.
void SetAside(const std::filesystem::path& path);

/// \return a hidden name beside a path, which no other process has, for work on it
std::filesystem::path MakeDraftPath(const std::filesystem::path& path);
bool IsDraft(const std::filesystem::path& path);

/// \return whether a name that was read from a file can only mean a file of the same folder
bool IsPlainName(const std::string& name);

/// \return a 64-bit checksum, as 16 hexadecimal digits
std::string Digest(std::string_view bytes);
/// \return the same of a file's bytes, or nothing if it cannot be read
std::string DigestFile(const std::filesystem::path& path);

} // namespace ns3::themis

#endif // THEMIS_OUTPUT_FILE_H
