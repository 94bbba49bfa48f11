// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LABELS_H
#define THEMIS_LABELS_H

#include "helper/settings/value-list.h"

namespace ns3::themis
{

/// \return for each value its name, or else a short text that says how it differs from the others.
/// Different values never get the same label.
std::vector<std::string> LabelValues(const std::vector<NamedValue>& values);

/// \return what some values of one form have in common, with * for each argument that differs
std::string ShowShared(const std::vector<std::string>& texts);

} // namespace ns3::themis

#endif // THEMIS_LABELS_H
