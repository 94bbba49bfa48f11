// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FILE_ALGORITHMS_H
#define THEMIS_FILE_ALGORITHMS_H

#include "algorithm.h"

namespace ns3::themis
{

/// \param refresh whether to read the file again if it has changed
/// \return the algorithm of an MSCCL file, which lasts as long as the process \throws InputError
const Algorithm& FindFileAlgorithm(const std::string& path, bool refresh);

/// \throws InputError unless a file is for the groups of one level
void CheckFileFits(const MscclPattern& file, const Hierarchy& hierarchy, const Level& level);

} // namespace ns3::themis

#endif // THEMIS_FILE_ALGORITHMS_H
