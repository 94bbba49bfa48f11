// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PLAN_SYMMETRY_H
#define THEMIS_PLAN_SYMMETRY_H

#include "model/topology/symmetry.h"
#include "plan.h"

namespace ns3::themis
{

/// Why turning a digit of the NPUs' numbers changes a run. The later ones say more.
enum class Asymmetry
{
    NONE,
    ROLES,     ///< ranks differ in their operations, groups or peers
    ALGORITHM, ///< or in their parts of a collective
    ENDS,      ///< a line has two, which are unlike its middle
    DATELINE,  ///< messages are forwarded round a ring, whose dateline is at one place
    ADAPTIVE,  ///< ranks agree on rates along a tree
    UNEVEN,    ///< their shares of the bytes differ
    FAULTS,
    CHECKS, ///< each collective comes with a check of calls
};

/**
 * Proves that a collective is the same after a digit is turned: either all members have the same
 * value there, and it becomes the collective of another communicator, or each member's messages
 * become those of another member. A message between two values must then keep to one dimension.
 */
Asymmetry FindAsymmetry(const Plan& plan, const Topology& topology, const Symmetry::Digit& digit);

} // namespace ns3::themis

#endif // THEMIS_PLAN_SYMMETRY_H
