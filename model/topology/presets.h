// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PRESETS_H
#define THEMIS_PRESETS_H

#include "ns3/themis-topology.h"

#include <optional>

namespace ns3::themis
{

/**
 * \param text a name in any letter case, perhaps with arguments
 * \return the preset or built-in machine of that name, if there is one
 * \throws InputError for arguments that it does not take
 */
std::optional<Topology> FindPreset(const std::string& text);

} // namespace ns3::themis

#endif // THEMIS_PRESETS_H
