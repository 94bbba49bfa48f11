// SPDX-License-Identifier: GPL-2.0-only

// The figures that come from the traces of packets and messages.

#include "figure-makers.h"
#include "helper/files/csv.h"
#include "model/core/text.h"

#include <array>
#include <cmath>
#include <map>
#include <set>

namespace ns3::themis
{

namespace
{

using Flow = std::pair<uint32_t, uint32_t>;

constexpr size_t SEQUENCE_WINDOWS = 600;

/// Counts values in bins that are 0.5 % wide, so its size does not grow with their number.
class Histogram
{
  public:
    /// \param exact if not, the value is only known to be more than this
    void Add(double value, bool exact)
    {
        ++m_bins[std::lround(std::log(std::max(value, 1e-9)) / BIN_WIDTH)][exact];
        ++m_count;
    }

    /**
     * \return values, and the part of all that is at most each, by the estimate of Kaplan and
     *         Meier. It stays below 1 if the largest is not exact.
     */
    Rows GetCdf() const
    {
        Rows rows;
        double left = m_count;
        double above = 1;
        for (const auto& [bin, counts] : m_bins)
        {
            above *= 1 - counts[1] / left;
            left -= counts[0] + counts[1];
            rows.push_back({std::exp(static_cast<double>(bin) * BIN_WIDTH), 1 - above});
        }
        return rows;
    }

    /// \return the largest value, which is a lower bound, if the estimate does not get so far
    double GetQuantile(double part) const
    {
        const Rows cdf = GetCdf();
        return (*std::find_if(cdf.begin(), cdf.end() - 1, [&](const auto& row) {
            return row[1] >= part - 1e-9;
        }))[0];
    }

  private:
    static constexpr double BIN_WIDTH = 0.005;

    std::map<int64_t, std::array<double, 2>> m_bins; ///< the bounds, and the exact values
    double m_count = 0;
};

bool
HasArrived(const CsvReader& flow)
{
    return !flow.GetText("end_ns").empty();
}

/// \return a sentence for a caption, after a space, or nothing
std::string
DescribeUnfinished(uint64_t count, const char* effect)
{
    return count == 0 ? ""
                      : Concat(" Flows that had not arrived when their run ended: ",
                               count,
                               ". Each counts as taking at least its time so far (Kaplan-Meier), ",
                               effect,
                               ".");
}

/// Calls back with the flow of each data packet at its source, or at its destination.
template <typename Visit>
void
VisitPackets(const ShownRun& run, Visit visit)
{
    for (CsvReader reader(run.folder / "packets.csv"); reader.ReadRow();)
    {
        const bool leaving = reader.GetText("event") == "tx";
        if (reader.GetText("type") == "data" &&
            reader.GetText("npu") == reader.GetText(leaving ? "source" : "destination"))
        {
            visit(reader, Flow(reader.GetIndex("source"), reader.GetIndex("destination")), leaving);
        }
    }
}

/// \return for each dimension, the flow with the most packets among those of the lowest source
std::vector<Flow>
ChooseFlows(const ShownRun& run)
{
    std::map<double, std::map<Flow, uint64_t>> counts;
    VisitPackets(run, [&](const CsvReader& reader, Flow flow, bool leaving) {
        if (leaving)
        {
            ++counts[reader.GetIndex("dimension")][flow];
        }
    });
    std::vector<Flow> flows;
    flows.reserve(counts.size());
    for (const auto& [dimension, candidates] : counts)
    {
        const auto end = candidates.lower_bound({candidates.begin()->first.first + 1, 0});
        flows.push_back(std::max_element(candidates.begin(), end, [](const auto& a, const auto& b) {
                            return a.second < b.second;
                        })->first);
    }
    return flows;
}

} // namespace

Figure
DrawSequence(const Comparison& runs, std::vector<std::pair<uint32_t, uint32_t>> flows)
{
    Figure figure{"sequence",
                  "Packet sequence numbers between pairs of NPUs, as sent, or as received where "
                  "the sender is not traced."};
    flows = flows.empty() ? ChooseFlows(runs[0]) : flows;
    TimeAxis axis;
    std::set<Flow> seenLeaving;
    double highest = 1;
    for (const ShownRun& run : runs)
    {
        VisitPackets(run, [&](const CsvReader& reader, Flow flow, bool leaving) {
            if (std::find(flows.begin(), flows.end(), flow) != flows.end())
            {
                axis.Cover(reader.GetNumber("time_ns"));
                highest = std::max(highest, reader.GetNumber("sequence"));
                if (leaving)
                {
                    seenLeaving.insert(flow);
                }
            }
        });
    }
    if (axis.IsEmpty())
    {
        return figure;
    }
    axis.ShiftOrigin();
    const double unit = highest >= 1e4 ? 1e3 : 1;
    PanelStack stack = axis.MakeStack(unit > 1 ? "Sequence (1000 packets)" : "Sequence (packets)");
    stack.SetY(AxisScale::Linear('y', 0, highest / unit, 3));
    Overlay overlay{"time (" + axis.GetUnit() + ")\tsequence"};
    overlay.draw = [unit](const std::string& block, const std::string& name, Key& key) {
        return std::vector{key.Draw(Concat(block, " using 1:($2/", unit, ")"), name)};
    };
    for (size_t i = 0; i < runs.size(); ++i)
    {
        // The first and last packet of each window keep the line's shape, pauses included.
        std::map<Flow, std::map<size_t, Rows>> windows;
        VisitPackets(runs[i], [&](const CsvReader& reader, Flow flow, bool leaving) {
            if (leaving == (seenLeaving.count(flow) > 0) &&
                std::find(flows.begin(), flows.end(), flow) != flows.end())
            {
                const double time = reader.GetNumber("time_ns");
                Rows& ends = windows[flow][axis.FindBin(time, SEQUENCE_WINDOWS)];
                ends.resize(std::min<size_t>(ends.size(), 1));
                ends.push_back({axis.Scale(time), reader.GetNumber("sequence")});
            }
        });
        for (const Flow& flow : flows)
        {
            Rows& rows =
                overlay.lines[{i, overlay.AddPart(Concat(flow.first, " → ", flow.second))}];
            rows.clear();
            for (const auto& [window, ends] : windows[flow])
            {
                rows.insert(rows.end(), ends.begin(), ends.end());
            }
        }
    }
    overlay.Draw(figure, stack, runs);
    return figure;
}

Figure
DrawCompletionCdf(const Comparison& runs)
{
    Figure figure{"flow-cdf",
                  "The time from sending a message to its arrival, waiting at the NIC included."};
    Overlay overlay{"completion time (µs)\tfraction", {""}};
    double least = std::numeric_limits<double>::infinity();
    double most = 0;
    uint64_t unfinished = 0;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        Histogram times;
        for (CsvReader reader(runs[i].folder / "flows.csv"); reader.ReadRow();)
        {
            const bool arrived = HasArrived(reader);
            const double time = arrived ? reader.GetNumber("end_ns") - reader.GetNumber("start_ns")
                                        : reader.GetNumber("elapsed_ns");
            // One that began at the very end tells nothing.
            if (time > 0)
            {
                times.Add(time / 1e3, arrived);
            }
            unfinished += !arrived;
        }
        if (Rows rows = times.GetCdf(); !rows.empty())
        {
            rows.erase(rows.begin(),
                       std::find_if(rows.begin(), rows.end() - 1, [](const auto& row) {
                           return row[1] > 0;
                       }));
            rows.insert(rows.begin(), {rows[0][0], 0});
            least = std::min(least, rows.front()[0]);
            most = std::max(most, rows.back()[0]);
            overlay.lines[{i, 0}] = MakeSteps(rows);
        }
    }
    figure.caption += DescribeUnfinished(unfinished, "so a curve may end below 1");
    if (!overlay.lines.empty())
    {
        overlay.Draw(figure,
                     {"Flow completion time (µs)",
                      "Fraction of flows",
                      "set yrange [0:1.02]\nset ytics 0.25\n" +
                          AxisScale::Fit('x', least, most, 5).commands},
                     runs);
    }
    return figure;
}

Figure
DrawSlowdown(const Comparison& runs)
{
    Figure figure{"slowdown", "A message's time over its time alone on the network, by size."};
    Overlay overlay{"size (bytes, to the nearest power of two)\tslowdown",
                    {"Median", "99th percentile"}};
    overlay.mostOverlaid = FIGURE_STYLES;
    overlay.draw = [](const std::string& block, const std::string& name, Key& key) {
        return std::vector{Concat(block, " with linespoints lt ", key.Add(name), " notitle")};
    };
    std::set<int> sizes; // Their powers of two, to the nearest.
    double most = 2;
    uint64_t unfinished = 0;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        std::map<int, Histogram> slowdowns;
        for (CsvReader reader(runs[i].folder / "flows.csv"); reader.ReadRow();)
        {
            const bool arrived = HasArrived(reader);
            unfinished += !arrived;
            slowdowns[static_cast<int>(
                          std::lround(std::log2(std::max(reader.GetNumber("size_bytes"), 1.0))))]
                .Add(arrived ? reader.GetNumber("slowdown")
                             : std::max(reader.GetNumber("elapsed_ns") /
                                            std::max(reader.GetNumber("ideal_ns"), 1e-3),
                                        1.0),
                     arrived);
        }
        for (const auto& [power, histogram] : slowdowns)
        {
            sizes.insert(power);
            overlay.lines[{i, 0}].push_back({std::exp2(power), histogram.GetQuantile(0.5)});
            overlay.lines[{i, 1}].push_back({std::exp2(power), histogram.GetQuantile(0.99)});
            most = std::max(most, histogram.GetQuantile(0.99));
        }
    }
    if (sizes.empty())
    {
        return figure;
    }
    figure.caption += DescribeUnfinished(unfinished, "so a point may be a lower bound");
    PanelStack stack{"Flow size (bytes)",
                     "Slowdown (×)",
                     Concat("set logscale x 2\nset xrange [",
                            std::exp2(*sizes.begin() - 0.5),
                            ":",
                            std::exp2(*sizes.rbegin() + 0.5),
                            "]\nunset xtics\n")};
    stack.SetY(AxisScale::Logarithmic('y', 1, most, 5));
    overlay.AddPanels(figure, stack, runs);
    std::vector<std::pair<std::string, double>> tics;
    for (int power = *sizes.begin(); power <= *sizes.rbegin();
         power += (*sizes.rbegin() - *sizes.begin()) / 5 + 1)
    {
        tics.emplace_back(AbbreviateBytes(std::exp2(power)), std::exp2(power));
    }
    stack.panels.back().second.insert(0,
                                      "set xtics out nomirror scale 0.5 " + ListTics(tics) + "\n");
    stack.Draw(figure);
    return figure;
}

} // namespace ns3::themis
