// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TIER_SKETCH_H
#define THEMIS_TIER_SKETCH_H

#include "canvas.h"

namespace ns3::themis
{

/// What one node of a row is called, and what several are.
using RowName = std::pair<std::string, std::string>;

/**
 * Draws a panel with the NPUs in a row, and the switches in rows above them by their distance. Of a
 * long row it shows some of the first and the last, chosen so that their links remain.
 * \param pinned those of the links that must be shown
 * \param names of the rows of switches, upwards. If there are none, the rows are numbered, and the
 *        switches within servers go below the NPUs.
 */
void SketchTiers(Canvas& canvas,
                 const NetworkGraph& graph,
                 const GraphLinks& links,
                 const GraphLinks& pinned,
                 const std::vector<RowName>& names);

} // namespace ns3::themis

#endif // THEMIS_TIER_SKETCH_H
