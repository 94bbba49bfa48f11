// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_MSCCL_READER_H
#define THEMIS_MSCCL_READER_H

#include "msccl-schedule.h"

namespace ns3::themis
{

/// \return the schedule of an MSCCL XML file, linked \throws InputError with the file and the line
MscclSchedule ReadMsccl(const std::string& path);

} // namespace ns3::themis

#endif // THEMIS_MSCCL_READER_H
