// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TREES_H
#define THEMIS_TREES_H

#include "pattern.h"

namespace ns3::themis
{

// Lists in which data spreads from member 0. With `scatter` a member gets only the shares of those
// that it serves; without, the whole buffer.

/// Each member passes on to the next.
SendList ListChain(uint32_t size, bool scatter);

/// In each of ceil(log_k P) steps, every member that has the data serves k - 1 more, the farthest
/// first.
SendList ListKnomial(uint32_t size, uint32_t radix, bool scatter);

/// A binomial scatter, then a ring all-gather that leaves out what a member has (van de Geijn).
SendList ListScatterAllGather(uint32_t size);

/**
 * Each half of the buffer goes down a binary tree, and no member has children in both.
 * \param rooted member 0 feeds two trees of the others; otherwise their roots start with the halves
 */
SendList ListDoubleTree(uint32_t size, bool rooted);

/// A reduce-scatter between neighbours that never goes round: the sums for each share flow towards
/// its owner from both ends, the farthest share first. \throws InputError beyond 1024 members
SendList ListLine(uint32_t size);

// These have the group's switch add up and copy. It is member `size`.

SendList ListSwitchReduceScatter(uint32_t size);

/// \param rooted member 0 gives the buffer to the switch; otherwise that starts with it
SendList ListSwitchBroadcast(uint32_t size, bool rooted);

} // namespace ns3::themis

#endif // THEMIS_TREES_H
