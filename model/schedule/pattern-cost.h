// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PATTERN_COST_H
#define THEMIS_PATTERN_COST_H

#include "model/algorithm/pattern.h"
#include "model/topology/framing.h"
#include "model/topology/hierarchy.h"
#include "plan.h"

namespace ns3::themis
{

/// The part of an oversubscribed link that is left by controllers, which back off from its queue.
constexpr double PACED_YIELD = 0.8;

/// The picoseconds that one step takes on an idle network.
struct StepTimes
{
    double overhead;        ///< before it is ready to be sent
    double sending;         ///< the busiest link is occupied, headers included
    double quantum;         ///< of which a more urgent message must wait out at most this
    double flight;          ///< from then until the last packet has arrived
    double reducing;        ///< to add up what arrived
    bool pipelined;         ///< its place in the window is free once it is sent
    bool downwards = false; ///< it fills only the links from a switch that reduces
    double opposite = 0;    ///< the part of the other direction that it takes meanwhile
};

/// What is asked of a pattern.
struct PatternUse
{
    bool reversed;
    bool reduces;
    double bytes; ///< that the group works on
    uint32_t window;
    uint32_t chunks;
};

/// The group whose transfers stand for all of a level's.
struct GroupView
{
    const Topology& topology;
    const Hierarchy& hierarchy;
    const Level& level;
    uint32_t root;                  ///< a rank of it
    const std::vector<Level>* grid; ///< the levels that its members snake through, or null
    bool trunks;                    ///< whether links between switches count too
    bool even;                      ///< as NpuCosts::evenPaths
    bool paced;                     ///< as NpuCosts has it
    uint32_t draw = 0;              ///< if not, which of the ways in which ECMP may fall
};

/// Estimates what a pattern costs in one level, from the links that one group's transfers cross.
class PatternCost
{
  public:
    static std::unique_ptr<PatternCost> Measure(const GroupView& group,
                                                const Pattern& pattern,
                                                const NpuCosts& costs);

    virtual ~PatternCost() = default;

    /// A listed pattern counts as one step, since its members work side by side on different
    /// chunks.
    virtual uint32_t CountSteps() const = 0;

    /// \param step counted in the direction of use
    virtual StepTimes GetTimes(uint32_t step, const PatternUse& use) const = 0;

    double fixedDelayPs = 0; ///< the part of the time that does not depend on the size
    double psPerByte = 0;    ///< for which the payload occupies the busiest links
};

} // namespace ns3::themis

#endif // THEMIS_PATTERN_COST_H
