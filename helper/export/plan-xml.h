// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_XML_H
#define THEMIS_PLAN_XML_H

#include "model/algorithm/msccl/msccl-schedule.h"

#include <filesystem>

namespace ns3::themis
{

/**
 * Writes a schedule with all attributes that either runtime needs, and in the little of XML that
 * their parsers know: no declaration, no tabs and no entities.
 * \param schedule its name must need no escaping \throws OutputError
 */
void WriteMsccl(const MscclSchedule& schedule, const std::filesystem::path& path);

} // namespace ns3::themis

#endif // THEMIS_PLAN_XML_H
