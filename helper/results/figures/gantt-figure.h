// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_GANTT_FIGURE_H
#define THEMIS_GANTT_FIGURE_H

#include "figure-makers.h"

namespace ns3::themis
{

/// \return whether an MSCCL file is the whole collective that DrawGantt would show. Its trace then
///         has one stage for a chunk, in one dimension, whichever it crosses.
bool RunsWholeFile(const ShownRun& run);

} // namespace ns3::themis

#endif // THEMIS_GANTT_FIGURE_H
