// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LATENCY_MODEL_H
#define THEMIS_LATENCY_MODEL_H

#include "pattern-cost.h"
#include "schedulers.h"

#include <map>
#include <set>

namespace ns3::themis
{

/**
 * Estimates the cost of a collective's stages, in picoseconds. It serves planning and never sets a
 * result.
 *
 * For a dimension's usual algorithm it gives the textbook cost, (P - 1) / P of the bytes over the
 * bandwidth. It also holds for other algorithms, and for groups that use only part of a dimension.
 * A stage's `bytes` are what its group works on: what an NPU holds before a reduce-scatter, if all
 * shares are alike.
 */
class LatencyModel
{
  public:
    /// Both must outlive the model, which follows changes to the plan's algorithms and chunks.
    /// \param trunks whether it sees the links behind the NPUs' own, which Themis as published does
    /// not
    LatencyModel(const Topology& topology,
                 const Plan& plan,
                 Outlook outlook = {},
                 bool trunks = false);

    /// \return the model that sees all that is known of a plan's network
    static LatencyModel Of(const Topology& topology, const Plan& plan);

    const Plan& GetPlan() const;
    uint32_t GetNLevels() const;
    uint32_t GetGroupSize(uint32_t level) const;

    /// \return what a scheduler is told
    LevelCosts GetLevelCosts() const;
    /// \return the part of a stage's time that does not depend on its size: steps x latency
    double GetFixedDelay(uint32_t level) const;
    /// \return the time for which a stage's payload occupies the level
    double GetTransferTime(uint32_t level, double bytes) const;
    /// \return how long a message may wait for a less urgent one
    double GetQuantumTime(uint32_t level) const;
    /// \return for how long a byte that is scattered in this order occupies each level
    std::vector<double> GetLoads(const std::vector<uint8_t>& order, const Relief& relief) const;
    /// \param sending by level \return the time that this takes on the busiest link that several
    /// levels share
    double GetSharedTime(const std::vector<double>& sending) const;

    /// \return whether there is such a link
    bool SharesLinks() const
    {
        return !ListSharedLinks().empty();
    }

    /// \return whether all members send the level's steps in one planned order
    bool KeepsOrder(uint32_t level) const;
    /// \return for how long a step should have been ready before that order counts on it
    double GetSlack(uint32_t level) const;

    uint32_t GetNSteps(const Stage& stage) const;
    /// \return the times of the slowest group
    StepTimes GetStepTimes(const Stage& stage,
                           uint32_t step,
                           double bytes,
                           const Relief& relief = {}) const;

  private:
    struct Measured
    {
        std::unique_ptr<PatternCost> cost;
        double rate = 1;     ///< what an edge list's links leave of the level's bandwidth
        double flightPs = 0; ///< of a step over those links
    };

    /// Factors on a stage in which one rank is spared.
    struct Strain
    {
        double bytes = 1; ///< of the groups without that rank
        double time = 1;  ///< of the slowest group, over theirs
    };

    /// \param pattern null for the one that the level mostly uses
    const Measured& Measure(uint32_t level, const Pattern* pattern = nullptr) const;
    /// \return 2 if the halves of an all-reduce load opposite directions of the level's links, else
    /// 1
    double GetOverlap(uint32_t level) const;
    double GetRate(uint32_t level, const Measured& measured) const;
    Strain GetStrain(uint32_t level, uint32_t scattered, const Relief& relief) const;
    /// \return each kind of link that several levels use, with the part of each level's time for
    /// which it does
    const std::set<std::vector<double>>& ListSharedLinks() const;

    const Topology& m_topology;
    const Plan& m_plan;
    Outlook m_outlook;
    bool m_trunks;
    mutable std::map<std::pair<uint32_t, const Pattern*>, Measured> m_measured;
    mutable std::map<std::vector<const Algorithm*>, std::set<std::vector<double>>> m_shared;
};

} // namespace ns3::themis

#endif // THEMIS_LATENCY_MODEL_H
