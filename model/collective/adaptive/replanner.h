// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_REPLANNER_H
#define THEMIS_REPLANNER_H

#include "rate-agreement.h"

namespace ns3::themis
{

/// Takes one NPU's part in an adaptive collective from epoch to epoch, and from plan to plan.
class Replanner : public std::enable_shared_from_this<Replanner>
{
  public:
    /// \param follow told of the plan to go on with, whenever more stages may be admitted; never
    /// from within a call here
    Replanner(CollectiveEngine& engine,
              const Executor::Order& order,
              std::function<void(const Plan&)> follow);

    /// The NPU is ready for its first stage.
    void Start();
    /// The NPU has its result.
    void Finish();

    /// \return how many stages a level may have admitted
    uint32_t GetLimit(uint32_t level) const;

    /// \return what to call as each of a step's messages is acknowledged, or null if it has none
    MessageTransport::SentCallback Measure(const Stage& stage,
                                           const StageRole& role,
                                           uint32_t index,
                                           const Step& step,
                                           uint64_t rank);

  private:
    void Begin();
    /// A step has come to its end.
    void NoteAcknowledged(uint32_t level);
    void ExchangeIfDue();
    void Proceed(const std::vector<Readings>& measured);
    /// \param chunk the first that follows it
    void Adopt(const std::shared_ptr<const Plan>& plan, uint32_t chunk);

    CollectiveEngine& m_engine;
    const Executor::Order& m_order;
    std::function<void(const Plan&)> m_follow;
    RateAgreement& m_agreement;
    uint64_t m_collective = 0;             ///< its number in the agreement
    std::optional<PlanSettings> m_initial; ///< once its outlook is agreed
    bool m_started = false;
    /// All that it has followed, since stages of the earlier ones may be in flight.
    std::vector<std::shared_ptr<const Plan>> m_plans;
    size_t m_epoch = 0;        ///< of the last plan
    bool m_exchanging = false; ///< in that epoch
    uint32_t m_exchanges = 0;
    std::vector<uint32_t> m_acknowledged; ///< steps, by level
};

} // namespace ns3::themis

#endif // THEMIS_REPLANNER_H
