// SPDX-License-Identifier: GPL-2.0-only

#include "plan-export.h"

#include "ns3/themis-error.h"

namespace ns3::themis
{

std::string
ExportPlan(const std::vector<RunSettings>& /* runs */, const std::filesystem::path& path)
{
    throw InputError("--export cannot write " + path.string());
}

} // namespace ns3::themis
