// SPDX-License-Identifier: GPL-2.0-only

#include "draft.h"

#include "model/algorithm/algorithm-text.h"
#include "model/algorithm/msccl/msccl-pattern.h"
#include "model/schedule/nccl/nccl-plan.h"
#include "model/topology/paper-networks.h"
#include "selection.h"
#include "tactics.h"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <cmath>

namespace ns3::themis
{

namespace
{

const std::string BASELINE = "baseline";
const std::string THEMIS = "themis";

/// By how much a plan that mixes orders may run later than predicted, against the baseline's.
constexpr double DOUBT = 0.01;
/// The same where levels share links, on which their steps meet in no planned order.
constexpr double DOUBT_OF_SHARING = 0.25;

/// What another algorithm must gain to replace a level's usual one.
constexpr double DOUBT_OF_SHORTCUT = 0.03;
/// In a double tree two members send to one port. Chunks beyond this then fill a switch's buffer
/// and draw pauses, which the predictor does not see; so each doubling counts as so much slower.
constexpr double BULKY_BYTES = 4 << 20;
constexpr double DOUBT_OF_BULK = 0.05;

/// \return the factor by which a selection's time counts as longer
double
DoubtBulk(const Selection& selection, uint64_t bytes)
{
    const std::vector<std::string>& names = selection.algorithms;
    const double excess = static_cast<double>(bytes) / selection.chunks / BULKY_BYTES;
    return excess > 1 && std::count(names.begin(), names.end(), "double-tree") > 0
               ? 1 + DOUBT_OF_BULK * std::log2(excess)
               : 1;
}

Choices
ListChoices(const Plan& plan, const Topology& topology, const PlanSettings& settings)
{
    const bool usual =
        settings.chunks == 0 && PickAlgorithms(settings.algorithm, plan.kind).empty();
    Choices choices{{},
                    plan.kind == CollectiveKind::BARRIER ? 1 : settings.chunks,
                    settings.window};
    choices.chunks = std::min<uint64_t>(choices.chunks, plan.bytes);
    for (const std::string& name :
         NameAlgorithms(topology, *plan.hierarchy, plan.kind, settings.algorithm))
    {
        const Level& level = plan.hierarchy->GetLevels()[choices.algorithms.size()];
        const Dimension& dimension = topology.GetDimension(level.dimension);
        std::vector<std::string> names{name};
        if (name == AUTO)
        {
            names = ListCandidates(plan.kind, level.size, HasEnds(dimension));
        }
        else if (usual)
        {
            for (const std::string& other :
                 ListShortcuts(plan.kind, level.aligned, dimension.wiring))
            {
                if (!FindAlgorithm(other).squared || level.size <= LARGEST_SQUARED_GROUP)
                {
                    names.push_back(other);
                }
            }
        }
        choices.algorithms.push_back(std::move(names));
    }
    // A file that does all of the collective has cut it as it sees fit.
    if (choices.chunks == 0 && choices.algorithms.size() == 1 &&
        IsMscclPath(choices.algorithms[0][0]))
    {
        choices.chunks = 1;
    }
    return choices;
}

/// Whose orders a plan has, and its policy.
struct Way
{
    std::string scheduler;
    IntraPolicy intra;
    double predictedPs = 0;
};

/// Tries selections and schedulers on a plan, which it leaves with the last.
class Drafter
{
  public:
    Drafter(Plan& plan, const Topology& topology, const PlanSettings& settings)
        : m_plan(plan),
          m_settings(settings),
          m_published(settings.chunks > 0 && settings.window > 0),
          m_asInPaper(m_published && IsFromPaper(topology)),
          m_model(LatencyModel::Of(topology, plan)),
          m_nominal(topology, plan, {settings.rates})
    {
    }

    /// \return a time that stands for both the baseline's and that of Themis
    double Rate(const Selection& selection)
    {
        const Way baseline = Try(selection, GetWay(BASELINE));
        if (!HasOrders(m_plan) || m_model.GetNLevels() < 2)
        {
            return baseline.predictedPs;
        }
        return std::sqrt(baseline.predictedPs * Challenge(selection, baseline, THEMIS).predictedPs);
    }

    void Finish(const Selection& selection)
    {
        m_final = true;
        Way way = GetWay(m_settings.scheduler);
        if (GetSchedulers().Find(way.scheduler).yields && HasOrders(m_plan) && !m_asInPaper)
        {
            const IntraPolicy own = way.intra;
            way = Challenge(selection, Try(selection, GetWay(BASELINE)), way.scheduler);
            // A single chunk waits for no other, so its policy is all the same.
            way.intra = selection.chunks == 1 ? own : way.intra;
        }
        Try(selection, way);
    }

  private:
    Way GetWay(const std::string& scheduler) const
    {
        return {scheduler,
                m_settings.intra.empty() ? GetSchedulers().Find(scheduler).intra
                                         : m_settings.ResolveIntra()};
    }

    /// \return the first that is clearly faster than the baseline, of a scheduler's own way and its
    /// orders with FIFO; or else the baseline. With the paper's settings it need only be no slower.
    Way Challenge(const Selection& selection, const Way& baseline, const std::string& scheduler)
    {
        const double margin = 1 + (m_model.SharesLinks() ? DOUBT_OF_SHARING
                                   : m_published         ? -DOUBT
                                                         : DOUBT);
        for (Way way = GetWay(scheduler);; way.intra = IntraPolicy::FIFO)
        {
            way = Try(selection, way);
            if (way.predictedPs * margin < baseline.predictedPs)
            {
                return way;
            }
            if (way.intra == IntraPolicy::FIFO || selection.chunks == 1 ||
                !m_settings.intra.empty())
            {
                return baseline;
            }
        }
    }

    LevelCosts GetLevelCosts(const Way& way) const
    {
        const Scheduling& scheduling = GetSchedulers().Find(way.scheduler);
        LevelCosts levels = (scheduling.nominal ? m_nominal : m_model).GetLevelCosts();
        // Loads that start from the latencies lead to another mix of orders at each size. Under
        // FIFO that mix decides how long dimensions wait for each other.
        for (CollectiveScheduler::Level& level : levels)
        {
            level.fixedPs = scheduling.yields && way.intra == IntraPolicy::FIFO ? 0 : level.fixedPs;
        }
        return levels;
    }

    /// \return the way, with its predicted time
    Way Try(const Selection& selection, Way way)
    {
        m_plan.algorithms.clear();
        for (const std::string& name : selection.algorithms)
        {
            m_plan.algorithms.push_back(&FindAlgorithm(name));
        }
        const bool inRanges = m_plan.kind == CollectiveKind::SCATTER ||
                              m_plan.kind == CollectiveKind::GATHER ||
                              m_plan.kind == CollectiveKind::ALL_TO_ALL;
        m_plan.snakes = m_model.GetNLevels() < m_plan.grid->GetLevels().size() &&
                        m_plan.algorithms[0]->neighbourly && !inRanges;
        m_plan.window = selection.window;
        m_plan.intra = way.intra;
        // In whole shares all members send alike, which lets a run fold.
        const bool shared =
            HasOrders(m_plan) || (m_plan.kind == CollectiveKind::ALL_TO_ALL && !m_plan.sizes);
        const uint32_t granule = shared && !m_published ? m_plan.hierarchy->GetSize() : 1;
        const Chunks chunks =
            SplitIntoChunks(m_plan.bytes, selection.chunks, m_model.GetNLevels(), granule);
        m_plan.chunks.clear();
        AppendChunks(m_plan,
                     HasOrders(m_plan) ? OrderChunks(way.scheduler, GetLevelCosts(way), chunks)
                                       : chunks);
        m_plan.schedule = m_final ? ChooseSchedule(m_model) : Predict(m_model);
        way.predictedPs = m_plan.schedule.predictedPs;
        return way;
    }

    Plan& m_plan;
    const PlanSettings& m_settings;
    bool m_published; ///< the chunks and the window are named, as the paper names them
    bool m_asInPaper; ///< and on one of its networks, where its results must stand even if they are
                      ///< losses
    bool m_final = false; ///< the selection is made, and a schedule is worth more work
    LatencyModel m_model;
    LatencyModel m_nominal;
};

} // namespace

void
Draft(Plan& plan, const Topology& topology, const PlanSettings& settings)
{
    Drafter drafter(plan, topology, settings);
    const Choices choices = ListChoices(plan, topology, settings);
    const bool usual = PickAlgorithms(settings.algorithm, plan.kind).empty();
    const Selection selection = Select(choices, plan.bytes, [&](const Selection& trial) {
        double time = drafter.Rate(trial) * DoubtBulk(trial, plan.bytes);
        for (size_t level = 0; usual && level < trial.algorithms.size(); ++level)
        {
            time *=
                trial.algorithms[level] == choices.algorithms[level][0] ? 1 : 1 + DOUBT_OF_SHORTCUT;
        }
        return time;
    });
    drafter.Finish(selection);
    plan.algorithmNames = (IsFlat(PickAlgorithms(settings.algorithm, plan.kind)) ? FLAT : "") +
                          boost::join(selection.algorithms, "_");
}

void
DraftForMachine(Plan& plan, const Topology& topology, PlanSettings settings)
{
    const GpuCosts& gpu = GetGpuCosts(topology);
    const NpuCosts given = settings.costs;
    NpuCosts& costs = settings.costs;
    // Its kernel has as many channels as NCCL's would at most, and each adds up at NCCL's rate.
    const uint32_t channels = CountNcclChannels(topology, *plan.grid, plan.bytes, false);
    plan.launchPs = gpu.channelLaunchPs * channels;
    const Plan blank = plan;
    const auto draft = [&] {
        Plan trial = blank;
        trial.costs = costs;
        Draft(trial, topology, settings);
        return trial;
    };
    // Each has cheaper steps than the one before, and more flags. So once one loses, the next does.
    for (const Protocol protocol : {Protocol::SIMPLE, Protocol::LL128, Protocol::LL})
    {
        costs.protocol = protocol;
        costs.overheadPs = given.overheadPs + gpu.stepPs[static_cast<size_t>(protocol)];
        costs.proxyPs = gpu.GetCrossing(protocol);
        if (given.reductionPsPerByte == 0)
        {
            costs.reductionPsPerByte = gpu.copyPsPerByte[static_cast<size_t>(protocol)] / channels;
        }
        Plan trial = draft();
        if (trial.algorithms.size() == 1 && trial.HasFile())
        {
            const MscclSchedule& file = trial.algorithms[0]->file->GetSchedule();
            plan = std::move(trial);
            plan.costs.protocol = file.protocol;
            plan.launchPs = gpu.channelLaunchPs * file.channels;
            return;
        }
        if (!trial.algorithms.empty() && trial.algorithms[0]->inNetwork &&
            trial.hierarchy->GetLevels()[0].dimension == 0)
        {
            // The server's switch adds, as under NVLS, and so at its cost.
            const uint32_t readers = CountNcclChannels(topology, *plan.grid, plan.bytes, true);
            costs.overheadPs = std::max(costs.overheadPs, given.overheadPs + gpu.multicastStepPs);
            costs.multicastPsPerByte = gpu.multicastPsPerByte / readers;
            plan = draft();
            return;
        }
        if (protocol != Protocol::SIMPLE && trial.schedule.predictedPs >= plan.schedule.predictedPs)
        {
            return;
        }
        plan = std::move(trial);
    }
}

} // namespace ns3::themis
