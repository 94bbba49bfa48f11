// SPDX-License-Identifier: GPL-2.0-only

#include "trial.h"

#include "helper/results/result-fields.h"
#include "helper/run/folding.h"
#include "helper/run/simulate.h"
#include "helper/settings/arguments.h"
#include "judge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace ns3::themis::soak
{

namespace
{

/// Of a time.
constexpr double TIGHT = 0.05;
constexpr double LOOSE = 0.25;
constexpr double FOLDED = 0.002;
constexpr uint32_t VARIATIONS = 12;
constexpr double NEVER = std::numeric_limits<double>::infinity();

/// Ends a trial.
struct Objection
{
    std::string complaint;
    std::string details;
};

struct Result
{
    RunResult run;
    double time;
    bool chance;
    bool fixedPayload; ///< timing does not decide what is sent
};

Result
RunOnce(Case drawn, const char* fidelity, const std::function<void(const Case&)>& announce)
{
    drawn.Set("fidelity", fidelity);
    announce(drawn);
    const Scenario scenario = ReadArguments(drawn.ListArguments());
    const RunSettings settings = ExpandOne(scenario);
    RunFiles files(drawn.folder, 0);
    const RunResult run = Simulate(settings, {}, files, [](double) {});
    if (const std::string complaint = Judge(settings, run); !complaint.empty())
    {
        throw Objection{complaint,
                        !run.ok ? run.error
                                : Concat(*run.completionNs,
                                         " ns, bound ",
                                         run.boundNs,
                                         " ns, ",
                                         run.drops,
                                         " drops")};
    }
    const bool servers = std::any_of(run.jobs.begin(), run.jobs.end(), [](const JobResult& job) {
        return job.sync != "all-reduce";
    });
    return {run,
            run.completionNs.value_or(NEVER),
            HasChance(settings, run),
            // A job that starts at another time may be placed elsewhere.
            !servers && run.jobs.size() < 2 && settings.plan.scheduler != "adaptive" &&
                !settings.IsOnIp()};
}

/**
 * A loss, or a nanosecond, can turn a run. So where two times differ, both are tried with other
 * draws and starts, until the ranges of the two fidelities meet.
 */
void
CompareTimes(Case drawn,
             const std::array<double, 2>& times,
             double tolerance,
             const std::function<void(const Case&)>& announce)
{
    const Case original = drawn;
    std::array<double, 2> least = times;
    std::array<double, 2> most = times;
    for (uint32_t i = 1;
         least[0] > most[1] * (1 + tolerance) || least[1] > most[0] * (1 + tolerance);
         ++i)
    {
        if (i > VARIATIONS)
        {
            drawn = original;
            drawn.Set("fidelity", "packet,train");
            announce(drawn);
            throw Objection{std::isinf(times[0] + times[1]) ? "only one fidelity finishes"
                                                            : "trains and packets differ in time",
                            Concat("packets ",
                                   times[0],
                                   " ns, trains ",
                                   times[1],
                                   " ns; with other draws ",
                                   least[0],
                                   " to ",
                                   most[0],
                                   " and ",
                                   least[1],
                                   " to ",
                                   most[1])};
        }
        drawn.Set("RngRun", 1000 + i);
        if (!original.Has("jitter"))
        {
            drawn.Set("jitter", Concat(drawn.spanNs * i / 100 + 1, "ns"));
        }
        for (const int train : {0, 1})
        {
            const double time = RunOnce(drawn, train ? "train" : "packet", announce).time;
            least[train] = std::min(least[train], time);
            most[train] = std::max(most[train], time);
        }
    }
}

/// \return a run's entry of summary.json, without what says how it was simulated
Json
ListResults(const RunResult& run)
{
    Json entry = ToJson(run);
    for (const char* key : {"fold",
                            "steady",
                            "shortcuts",
                            "simulated_hops",
                            "simulated_npus",
                            "reused_results",
                            "skipped_iterations"})
    {
        entry.erase(key);
    }
    return entry;
}

/// Holds a run with its shortcuts against the same without. \return how far their times differ, if
/// it has any
std::optional<double>
CompareShortcuts(Case drawn, Verdict& verdict, const std::function<void(const Case&)>& announce)
{
    const auto simulate = [&](const char* fold) {
        drawn.Set("fold", fold);
        announce(drawn);
        return Simulate(ExpandOne(ReadArguments(drawn.ListArguments())));
    };
    const RunResult quick = simulate("auto");
    verdict.finished = verdict.finished || quick.ok;
    if (quick.simulatedHops == quick.packetHops)
    {
        return std::nullopt;
    }
    const RunResult full = simulate("off");
    drawn.Set("fold", "auto,off");
    announce(drawn);
    const Json changes = Json::diff(ListResults(full), ListResults(quick));
    for (const auto& [what, holds] : {std::pair("a fold", quick.simulatedNpus < quick.npus),
                                      {"reused collectives", quick.reusedResults > 0U},
                                      {"skipped iterations", quick.skippedIterations > 0U},
                                      {"a shortcut that changed some result", !changes.empty()}})
    {
        if (holds)
        {
            verdict.met.emplace_back(what);
        }
    }
    const double difference =
        quick.completionNs.value_or(NEVER) / full.completionNs.value_or(1) - 1;
    if (std::abs(difference) > FOLDED ||
        quick.payloadBytesPerDimension != full.payloadBytesPerDimension ||
        quick.packetHops != full.packetHops)
    {
        throw Objection{"a shortcut changes the time or the traffic",
                        Concat(100 * difference, " %, ", quick.shortcuts, ": ", changes.dump())};
    }
    return difference;
}

Case
Unverified(Case drawn)
{
    drawn.flags.erase("verify");
    return drawn;
}

void
CompareFidelities(const Case& drawn,
                  Verdict& verdict,
                  const std::function<void(const Case&)>& announce)
{
    const Result packets = RunOnce(drawn, "packet", announce);
    verdict.finished = packets.time < NEVER;
    for (const auto& [counter, count] : {std::pair("drops", packets.run.drops),
                                         {"pauses", packets.run.pfcPauses},
                                         {"ECN marks", packets.run.ecnMarks},
                                         {"trims", packets.run.trims.value_or(0)},
                                         {"link retries", packets.run.linkRetries.value_or(0)},
                                         {"retransmissions", packets.run.retransmissions}})
    {
        if (count > 0)
        {
            verdict.met.emplace_back(counter);
        }
    }
    if (drawn.Has("transport") && drawn.flags.at("transport") == "tcp")
    {
        return;
    }
    const Result trains = RunOnce(drawn, "train", announce);
    verdict.chance = packets.chance || trains.chance;
    if (packets.time + trains.time < NEVER)
    {
        verdict.difference = trains.time / std::max(packets.time, 1e-3) - 1;
        if (packets.fixedPayload &&
            packets.run.payloadBytesPerDimension != trains.run.payloadBytesPerDimension)
        {
            throw Objection{"trains and packets differ in payload", ""};
        }
    }
    CompareTimes(drawn, {packets.time, trains.time}, verdict.chance ? LOOSE : TIGHT, announce);
    if (const RunSettings settings = ExpandOne(ReadArguments(Unverified(drawn).ListArguments()));
        !FindObstacleToFolding(settings, false) || !FindObstacleToReuse(settings, false))
    {
        CompareShortcuts(Unverified(drawn), verdict, announce);
    }
}

Verdict
Hear(const std::function<void(Verdict&)>& trial)
{
    Verdict verdict;
    try
    {
        trial(verdict);
    }
    catch (const Objection& objection)
    {
        verdict.complaint = objection.complaint;
        verdict.details = objection.details;
    }
    catch (const std::exception& error)
    {
        verdict.complaint = dynamic_cast<const InputError*>(&error) ? "it is refused" : "it throws";
        verdict.details = error.what();
    }
    return verdict;
}

} // namespace

Verdict
Try(const Case& drawn, const std::function<void(const Case&)>& announce)
{
    return Hear([&](Verdict& verdict) { CompareFidelities(drawn, verdict, announce); });
}

Verdict
TryRegular(const Case& drawn, const std::function<void(const Case&)>& announce)
{
    return Hear([&](Verdict& verdict) {
        verdict.difference = CompareShortcuts(drawn, verdict, announce);
        if (!verdict.finished)
        {
            throw Objection{"it failed though every NPU can reach every other", ""};
        }
    });
}

} // namespace ns3::themis::soak
