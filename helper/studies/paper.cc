// SPDX-License-Identifier: GPL-2.0-only

#include "helper/results/figures/figure-makers.h"
#include "model/core/text.h"
#include "model/topology/links.h"
#include "model/workload/training/layers.h"
#include "published.h"
#include "studies.h"

#include <boost/algorithm/string.hpp>
#include <boost/format.hpp>
#include <cmath>
#include <iostream>

namespace ns3::themis
{

namespace
{

using Flags = Study::Flags;
using Words = Study::Words;

const Words POLICIES = {"Baseline", "Themis, FIFO", "Themis, SCF"};
const std::array<Flags, PAPER_POLICIES> POLICY_FLAGS = {
    {{{"scheduler", "baseline"}},
     {{"scheduler", "themis"}, {"intra", "fifo"}},
     {{"scheduler", "themis"}}}};

/// Ours, and the paper's, of the same points.
class Measure
{
  public:
    void Add(double ours, double theirs)
    {
        m_pairs.emplace_back(ours, theirs);
    }

    std::string Describe(const std::string& name, bool geometric) const
    {
        std::array<double, 2> means{};
        std::array<double, 2> most{};
        for (const auto& [ours, theirs] : m_pairs)
        {
            for (int i : {0, 1})
            {
                const double value = i == 0 ? ours : theirs;
                means[i] +=
                    (geometric ? std::log(value) : value) / static_cast<double>(m_pairs.size());
                most[i] = std::max(most[i], value);
            }
        }
        const auto mean = [&](int i) { return geometric ? std::exp(means[i]) : means[i]; };
        return str(boost::format("%-42s %7.2f %7.2f %9.2f %7.2f\n") % name % mean(0) % mean(1) %
                   most[0] % most[1]);
    }

  private:
    std::vector<std::pair<double, double>> m_pairs;
};

/// \param rows x, ours and the paper's
void
AddCurve(Figure& figure, Words& parts, const std::string& title, size_t policy, const Rows& rows)
{
    const std::string block =
        AddBlock(figure, title + ", " + POLICIES[policy], "x\tours\tthe paper's", rows);
    parts.push_back(Concat(block,
                           " using 1:2 with lines lt ",
                           policy + 1,
                           " title ",
                           QuoteForGnuplot(POLICIES[policy])));
    parts.push_back(Concat(block, " using 1:3 with points lt ", policy + 1, " notitle"));
}

class Paper
{
  public:
    Paper(Study& study, bool allSizes)
        : m_study(study),
          m_allSizes(allSizes),
          m_names(Topology::GetPresetNames())
    {
        m_names.resize(PAPER_NETWORKS);
        for (const std::string& name : m_names)
        {
            const Topology topology = Topology::Parse(name);
            Words small;
            for (uint32_t d = 0; d < topology.GetNDimensions(); ++d)
            {
                Dimension dimension = topology.GetDimension(d);
                dimension.size = 2;
                small.push_back(Spell(dimension));
            }
            m_networks.push_back(study.trial ? boost::join(small, "_") : name);
        }
    }

    void Rerun()
    {
        m_study.text = Concat(std::string(46, ' '), "mean   paper   largest   paper\n");
        DrawSizes();
        DrawDimensions();
        DrawChunks();
        DrawWorkloads();
        CheckPackets();
    }

  private:
    /// \return the runs, with the networks outermost
    std::vector<RunResult> Simulate(const Words& networks, size_t policy, Flags flags) const
    {
        flags.insert(flags.begin(), {{"chunks", "64"}, {"window", "8"}});
        flags.emplace_back("topology", boost::join(networks, ","));
        flags.insert(flags.end(), POLICY_FLAGS[policy].begin(), POLICY_FLAGS[policy].end());
        return m_study.Simulate(flags);
    }

    void DrawSizes()
    {
        const size_t stride = m_study.trial ? 18 : m_allSizes ? 1 : 3;
        Words sizes;
        for (size_t i = 0; i <= 18; i += stride)
        {
            sizes.push_back(Concat(100 + 50 * i, "MiB"));
        }
        std::array<std::vector<RunResult>, PAPER_POLICIES> runs;
        for (size_t policy = 0; policy < PAPER_POLICIES; ++policy)
        {
            runs[policy] = Simulate(m_networks, policy, {{"size", boost::join(sizes, ",")}});
        }
        Figure times{"figure-8",
                     "All-reduce time: ours (lines) and the paper's (points), with its GB/s read "
                     "as 10^9 B/s."};
        Figure used{"figure-11", "Utilisation: ours (lines) and the paper's (points)."};
        PanelStack timeStack{"Size (MiB)",
                             "Time (ms)",
                             "set xrange [50:1050]\nset yrange [0:*]\nset ytics 5\n"};
        PanelStack usedStack{"Size (MiB)",
                             "Utilisation (%)",
                             "set xrange [50:1050]\nset yrange [25:105]\nset ytics 25\n"};
        std::array<Measure, PAPER_POLICIES> utilization;
        std::array<Measure, PAPER_POLICIES> speedups;
        for (size_t n = 0; n < PAPER_NETWORKS; ++n)
        {
            Words timeParts;
            Words usedParts;
            for (size_t policy = 0; policy < PAPER_POLICIES; ++policy)
            {
                Rows timeRows;
                Rows usedRows;
                for (size_t s = 0; s < sizes.size(); ++s)
                {
                    const RunResult& run = runs[policy][n * sizes.size() + s];
                    const double ours = 100 * run.utilization.value();
                    const double theirs = PAPER_UTILIZATION[n][policy][s * stride];
                    const double mebibytes = static_cast<double>(run.sizeBytes) / (1 << 20);
                    timeRows.push_back({mebibytes,
                                        run.completionNs.value() / 1e6,
                                        run.idealNs.value() / 1e4 / theirs});
                    usedRows.push_back({mebibytes, ours, theirs});
                    utilization[policy].Add(ours, theirs);
                    speedups[policy].Add(runs[0][n * sizes.size() + s].completionNs.value() /
                                             run.completionNs.value(),
                                         theirs / PAPER_UTILIZATION[n][0][s * stride]);
                }
                AddCurve(times, timeParts, m_names[n], policy, timeRows);
                AddCurve(used, usedParts, m_names[n], policy, usedRows);
            }
            timeStack.panels.emplace_back(m_names[n], Plot(timeParts));
            usedStack.panels.emplace_back(m_names[n], Plot(usedParts));
        }
        for (size_t policy = 0; policy < PAPER_POLICIES; ++policy)
        {
            m_study.text +=
                utilization[policy].Describe("Utilisation %, " + POLICIES[policy], false);
        }
        for (size_t policy = 1; policy < PAPER_POLICIES; ++policy)
        {
            m_study.text += speedups[policy].Describe("Speed-up, " + POLICIES[policy], true);
        }
        Keep(times, timeStack);
        Keep(used, usedStack);
    }

    void DrawDimensions()
    {
        std::array<RunResult, PAPER_POLICIES> runs;
        Comparison shown;
        for (size_t policy = 0; policy < PAPER_POLICIES; ++policy)
        {
            runs[policy] =
                Simulate({m_networks[1]},
                         policy,
                         {{"size", "1000MiB"}, {"trace", "links"}, {"trace-interval", "100us"}})[0];
            shown.push_back({POLICIES[policy],
                             std::filesystem::path(m_study.folder) / runs[policy].folder,
                             &runs[policy]});
        }
        m_study.figures.push_back(DrawTimeline(shown, true));
        m_study.figures.back().name = "figure-9";
    }

    void DrawChunks()
    {
        const std::array<size_t, 2> networks = {2, 5};
        Figure figure{"figure-10",
                      "Utilisation at 100 MiB: ours (lines) and the paper's (points)."};
        PanelStack stack{
            "Chunks",
            "Utilisation (%)",
            "set logscale x 2\nset xrange [3:650]\nset yrange [25:105]\nset ytics 25\n",
            1.1};
        std::array<Words, 2> parts;
        for (size_t policy = 0; policy < PAPER_POLICIES; ++policy)
        {
            const std::vector<RunResult> runs =
                Simulate({m_networks[networks[0]], m_networks[networks[1]]},
                         policy,
                         {{"chunks", "4,8,16,32,64,128,256,512"}});
            for (size_t n = 0; n < networks.size(); ++n)
            {
                Rows rows;
                for (size_t c = 0; c < 8; ++c)
                {
                    rows.push_back({GetSetting(runs[8 * n + c], "chunks").get<double>(),
                                    100 * runs[8 * n + c].utilization.value(),
                                    PAPER_CHUNKS[n][policy][c]});
                }
                AddCurve(figure, parts[n], m_names[networks[n]], policy, rows);
            }
        }
        for (size_t n = 0; n < networks.size(); ++n)
        {
            stack.panels.emplace_back(m_names[networks[n]], Plot(parts[n]));
        }
        Keep(figure, stack);
    }

    /// Each iteration waits for all of the one before, so one stands for the paper's three.
    void DrawWorkloads()
    {
        Figure figure{"figure-12",
                      "Iteration time with Themis and SCF, over the baseline's: ours (bars) and "
                      "the paper's (points)."};
        PanelStack stack{"Network, in the order of the presets",
                         "Time over the baseline's",
                         "set xrange [0.4:6.6]\nset yrange [0:1]\nset ytics 0.5\nset xtics scale 0 "
                         "1\nset boxwidth 0.6\nset style fill solid border lc \"black\"\n"};
        for (size_t w = 0; w < (m_study.trial ? 3 : 4); ++w)
        {
            const std::string& name = GetPaperModelNames()[w];
            const std::vector<RunResult> baseline = Simulate(m_networks, 0, {{"workload", name}});
            const std::vector<RunResult> themis = Simulate(m_networks, 2, {{"workload", name}});
            Measure speedup;
            Rows rows;
            for (size_t n = 0; n < PAPER_NETWORKS; ++n)
            {
                const double whole = baseline[n].completionNs.value();
                const PaperBar& theirs = PAPER_WORKLOADS[w][n];
                rows.push_back({static_cast<double>(n + 1),
                                themis[n].completionNs.value() / whole,
                                themis[n].workload.value().computeNs / whole,
                                theirs.themis,
                                theirs.compute});
                speedup.Add(1 / rows.back()[1], 1 / theirs.themis);
            }
            const std::string block =
                AddBlock(figure,
                         name,
                         "network\tours\tof that, compute\tthe paper's\tof that, compute",
                         rows);
            stack.panels.emplace_back(
                w == 0 ? name + " (compute fitted to the paper)" : name,
                Plot({block +
                          " using 1:2 with boxes lt 2 dt 1 lw 0.3 title \"Exposed communication\"",
                      block + " using 1:3 with boxes lt 3 dt 1 lw 0.3 title \"Compute\"",
                      block + R"( using 1:4 with points pt 7 lc "black" title "Paper")",
                      block + R"( using 1:5 with points pt 7 lc "black" notitle)"}));
            m_study.text +=
                speedup.Describe("Speed-up, " + name + (w == 0 ? " (fitted)" : ""), true);
        }
        Keep(figure, stack);
    }

    void CheckPackets()
    {
        double worst = 0;
        for (size_t policy = 0; policy < PAPER_POLICIES; ++policy)
        {
            const std::vector<RunResult> runs =
                Simulate({m_networks[policy], m_networks[policy + 3]},
                         policy,
                         {{"fidelity", "packet,train"}});
            for (size_t i = 0; i < runs.size(); i += 2)
            {
                worst = std::max(
                    worst,
                    std::abs(runs[i + 1].completionNs.value() / runs[i].completionNs.value() - 1));
            }
        }
        m_study.text +=
            str(boost::format("\nAt 100 MiB, one run on each network with single packets "
                              "differs from trains by at most %.3f %%.\n") %
                (100 * worst));
    }

    void Keep(Figure& figure, PanelStack& stack)
    {
        stack.keyRows = 2;
        m_study.Keep(figure, stack);
    }

    Study& m_study;
    bool m_allSizes;
    Words m_names;
    Words m_networks;
};

} // namespace

void
RerunPaper(Study& study, bool allSizes)
{
    Paper(study, allSizes).Rerun();
}

} // namespace ns3::themis
