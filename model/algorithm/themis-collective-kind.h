// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_COLLECTIVE_KIND_H
#define THEMIS_COLLECTIVE_KIND_H

#include <string>

namespace ns3::themis
{

/// What a collective does. Its size is that of the whole buffer, as nccl-tests counts it.
enum class CollectiveKind
{
    ALL_REDUCE,     ///< every NPU ends with the sum of all buffers
    REDUCE_SCATTER, ///< every NPU ends with its own part of that sum
    ALL_GATHER,     ///< every NPU starts with its own part, and ends with the whole buffer
    ALL_TO_ALL, ///< every NPU has a buffer with a part for each, and ends with all that were for it
    BROADCAST,  ///< every NPU ends with the root's buffer
    REDUCE,     ///< the root ends with the sum of all buffers
    GATHER,     ///< every NPU starts with its own part, and the root ends with the whole buffer
    SCATTER,    ///< the root starts with the whole buffer, and every NPU ends with its own part
    BARRIER,    ///< no NPU ends before all have begun; it has no size
};

/// \return whether the collective has a root
bool IsRooted(CollectiveKind kind);

/// \return "all-reduce", "reduce-scatter" and so on
const std::string& ToString(CollectiveKind kind);

/// The inverse of ToString, in any letter case. \throws InputError
CollectiveKind ParseCollectiveKind(const std::string& name);

} // namespace ns3::themis

#endif // THEMIS_COLLECTIVE_KIND_H
