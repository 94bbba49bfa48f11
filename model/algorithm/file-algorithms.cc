// SPDX-License-Identifier: GPL-2.0-only

#include "file-algorithms.h"

#include "msccl/msccl-pattern.h"

#include <filesystem>
#include <list>

namespace ns3::themis
{

namespace
{

/// An MSCCL file as it was when it was read.
struct FileAlgorithm
{
    std::string path;
    std::pair<uintmax_t, std::filesystem::file_time_type> stamp;
    Algorithm algorithm;
};

} // namespace

const Algorithm&
FindFileAlgorithm(const std::string& path, bool refresh)
{
    static std::list<FileAlgorithm> files; // The newest first. Plans point to older ones too.
    const auto known = std::find_if(files.begin(), files.end(), [&](const FileAlgorithm& file) {
        return file.path == path;
    });
    if (known != files.end() && !refresh)
    {
        return known->algorithm;
    }
    std::error_code ignored;
    const std::pair stamp(std::filesystem::file_size(path, ignored),
                          std::filesystem::last_write_time(path, ignored));
    if (known != files.end() && known->stamp == stamp)
    {
        return known->algorithm;
    }
    Algorithm algorithm;
    algorithm.file = std::make_shared<MscclPattern>(path);
    if (const std::optional<CollectiveKind> kind = algorithm.file->GetKind();
        kind == CollectiveKind::REDUCE_SCATTER || kind == CollectiveKind::ALL_GATHER)
    {
        algorithm.reduceScatter = algorithm.file;
    }
    return files.emplace_front(FileAlgorithm{path, stamp, std::move(algorithm)}).algorithm;
}

void
CheckFileFits(const MscclPattern& file, const Hierarchy& hierarchy, const Level& level)
{
    const std::string name = Quote(file.GetSchedule().path);
    if (file.GetSize() != level.size)
    {
        throw InputError(Concat(
            name,
            " is for ",
            file.GetSize(),
            " GPUs, but the collective has ",
            hierarchy.GetSize(),
            " NPUs",
            level.size == hierarchy.GetSize()
                ? ""
                : Concat(", in groups of ", level.size, " in dimension ", level.dimension + 1)));
    }
    if (!file.GetKind() && level.size < hierarchy.GetSize())
    {
        throw InputError(name + " computes no known collective, and so cannot be a stage of one");
    }
}

} // namespace ns3::themis
