// SPDX-License-Identifier: GPL-2.0-only

#include "helper/results/table.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "studies.h"

namespace ns3::themis
{

namespace
{

struct NamedFlags
{
    const char* name;
    Study::Flags flags;
};

const std::vector<NamedFlags> STUDIED_TRANSPORTS = {
    {"RoCE, ECMP", {{"cc", "dcqcn"}, {"paths", "hashed"}}},
    {"RoCE, spraying", {{"cc", "dcqcn"}, {"routing", "spray"}}},
    {"UET", {{"transport", "uet"}}}};
const Study::Words NETWORK_STATES = {"Healthy", "Slow spine", "Flapping link"};

std::vector<NamedFlags>
ListStudiedTraffic(bool trial)
{
    return {{"All-reduce", {{"collective", "all-reduce"}, {"size", trial ? "256KiB" : "32MiB"}}},
            {"All-to-all", {{"collective", "all-to-all"}, {"size", trial ? "256KiB" : "8MiB"}}},
            {"MoE step",
             {{"workload",
               Concat("transformer(layers=1,topk=4,experts=128,route=per-server,",
                      trial ? "hidden=128,ffn=128,seq=64)"
                            : "hidden=1024,ffn=1024,seq=512,ep=128)")}}}};
}

/// \return the runs of each state of the network, NCCL's before Themis's
std::vector<RunResult>
RunOnAllStates(const Study& study, const NamedFlags& traffic, const NamedFlags& transport)
{
    // The leaves are numbered after the servers' own switches. The link's period is no multiple of
    // RDMA's timeout, with which every retry would meet the same phase.
    const uint32_t servers = study.trial ? 4 : 128;
    Study::Flags flags = {{"topology",
                           Concat("DGX-H100(servers=",
                                  servers,
                                  study.trial ? ",leaf=2,spines=2)" : ",leaf=8,spines=8)")},
                          {"scheduler", "nccl,themis"},
                          {"fault",
                           Concat("none,slow(dim=2,spine=0,factor=0.25),flap(dim=2,spine=0,switch=",
                                  servers,
                                  ",at=20us,period=170us,count=100)")}};
    flags.insert(flags.end(), traffic.flags.begin(), traffic.flags.end());
    flags.insert(flags.end(), transport.flags.begin(), transport.flags.end());
    return study.Simulate(flags);
}

/// \param rows for each state: its place, and then NCCL's and Themis's time under each transport
void
DrawTransports(Figure& times,
               PanelStack& timeStack,
               Figure& gains,
               PanelStack& gainStack,
               const char* title,
               const Rows& rows)
{
    std::string headings = "state";
    for (const NamedFlags& transport : STUDIED_TRANSPORTS)
    {
        headings += Concat("\t", transport.name, ": nccl us\t", transport.name, ": themis us");
    }
    const std::string timeBlock = AddBlock(times, title, headings, rows);
    const std::string gainBlock = AddBlock(gains, title, headings, rows);
    Study::Words timeParts;
    Study::Words gainParts;
    for (int t = 0; t < static_cast<int>(STUDIED_TRANSPORTS.size()); ++t)
    {
        const std::string place = Concat(" using ($1 + ", 0.26 * (t - 1), "):");
        const std::string bars = Concat(" with boxes lt ",
                                        t + 1,
                                        " dt 1 lw 0.3 title ",
                                        QuoteForGnuplot(STUDIED_TRANSPORTS[t].name));
        timeParts.push_back(Concat(timeBlock, place, "($", 2 * t + 2, " / 1e3)", bars));
        timeParts.push_back(Concat(timeBlock,
                                   place,
                                   "($",
                                   2 * t + 3,
                                   " / 1e3) with points pt 7 ps 0.5 lc \"black\" ",
                                   t == 2 ? "title \"With Themis\"" : "notitle"));
        gainParts.push_back(
            Concat(gainBlock, place, "($", 2 * t + 2, " / $", 2 * t + 3, ")", bars));
    }
    timeStack.panels.emplace_back(title, Plot(timeParts));
    gainStack.panels.emplace_back(title, Plot(gainParts));
}

} // namespace

void
CompareTransports(Study& study)
{
    Table table{"Microseconds with NCCL's schedule and with Themis, and the speed-up",
                {{"traffic", "transport", "network", "nccl", "themis", "speed-up"}},
                3};
    const std::string setUp =
        "set xrange [-0.6:2.6]\nset yrange [0:*]\nset xtics scale 0\nset boxwidth 0.24\n"
        "set style fill solid border lc \"black\"\nset offsets 0, 0, graph 0.05, 0\n";
    Figure times{"transport-times",
                 "The time with NCCL's schedule, as bars, and with Themis, as points."};
    Figure gains{"transport-gains", "The speed-up of Themis over NCCL's schedule."};
    PanelStack timeStack{"", "Time (ms); bars are NCCL's", setUp, 0.9};
    PanelStack gainStack{"",
                         "Speed-up of Themis over NCCL",
                         setUp + "set arrow from graph 0, first 1 to graph 1, first 1 nohead front "
                                 "lc \"black\" lw 0.6\n",
                         0.9};
    timeStack.keyRows = gainStack.keyRows = 2;
    for (const NamedFlags& traffic : ListStudiedTraffic(study.trial))
    {
        Rows rows = {{0}, {1}, {2}};
        for (const NamedFlags& transport : STUDIED_TRANSPORTS)
        {
            const std::vector<RunResult> runs = RunOnAllStates(study, traffic, transport);
            for (size_t state = 0; state < rows.size(); ++state)
            {
                const double nccl = runs[2 * state].completionNs.value() / 1e3;
                const double themis = runs[2 * state + 1].completionNs.value() / 1e3;
                rows[state].insert(rows[state].end(), {nccl, themis});
                table.rows.push_back({traffic.name,
                                      transport.name,
                                      NETWORK_STATES[state],
                                      FormatFixed(nccl, 0),
                                      FormatFixed(themis, 0),
                                      FormatFixed(nccl / themis, 2)});
            }
        }
        DrawTransports(times, timeStack, gains, gainStack, traffic.name, rows);
    }
    std::vector<std::pair<std::string, double>> tics;
    for (const std::string& state : NETWORK_STATES)
    {
        tics.emplace_back(state, static_cast<double>(tics.size()));
    }
    for (PanelStack* stack : {&timeStack, &gainStack})
    {
        stack->panels.back().second.insert(0, Concat("set xtics ", ListTics(tics), "\n"));
    }
    study.text = table.ToText();
    study.Keep(times, timeStack);
    study.Keep(gains, gainStack);
}

} // namespace ns3::themis
