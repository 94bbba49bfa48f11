// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FIGURE_MAKERS_H
#define THEMIS_FIGURE_MAKERS_H

#include "drawing.h"
#include "helper/results/statistics.h"
#include "helper/settings/trace-settings.h"

namespace ns3::themis
{

/// A finished run, as a figure shows it.
struct ShownRun
{
    /// \return the mean of a number over the repetitions, or else the run's own; 0 if none has it
    Estimate Average(const RunNumber& get) const;

    std::string name;
    std::filesystem::path folder; ///< of its traces
    const RunResult* run;
    /// The finished runs that differ from it only by chance, with itself; or none.
    std::vector<const RunResult*> repetitions{};
    const TraceSettings* traces = nullptr;
};

/// The runs that share a figure; at least one.
using Comparison = std::vector<ShownRun>;

/// \return a sentence for a caption, after a space, if some run is repeated; or else nothing
std::string DescribeMeans(const Comparison& runs);

/// \return how many runs failed, as a sentence without its stop; or nothing if none did
std::string DescribeFailures(const Results& results);

// A figure without data means that the traces held nothing to show.

// These two need runs that were explained.
Figure DrawExplanation(const Comparison& runs);
Figure DrawCauses(const Comparison& runs);

Figure DrawUtilization(const Comparison& runs);
Figure DrawBreakdown(const Comparison& runs);
Figure DrawProfile(const Comparison& runs);
Figure DrawActivity(const Comparison& runs);
/// \param apart each run has a panel, as in the Themis paper
Figure DrawTimeline(const Comparison& runs, bool apart);
Figure DrawQueues(const Comparison& runs);
/// \param ports if none, the one with the deepest queue \throws InputError if no run traced one
Figure DrawPortQueues(const Comparison& runs, const std::vector<PortName>& ports);
Figure DrawTotalRate(const Comparison& runs);
/// \param npus if none, the traced ones that send most \throws InputError if no run traced one
Figure DrawSenders(const Comparison& runs, std::vector<uint32_t> npus);
Figure DrawHeatMap(const Comparison& runs);
Figure DrawGantt(const Comparison& runs);
/// \param flows if none, the busiest of each dimension
Figure DrawSequence(const Comparison& runs, std::vector<std::pair<uint32_t, uint32_t>> flows);
Figure DrawCompletionCdf(const Comparison& runs);
Figure DrawSlowdown(const Comparison& runs);
Figure DrawJobs(const Comparison& runs);
/// \param get gives nanoseconds or a ratio, for every job
Figure DrawJobCdf(const Comparison& runs,
                  const std::string& name,
                  const std::string& label,
                  const JobNumber& get,
                  bool isTime);

/// \return the latencies of runs that serve requests
std::vector<Figure> DrawServing(const Comparison& served, std::vector<std::string>& notes);

/// \return a metric against a swept flag, in as many figures as its curves need
std::vector<Figure> DrawCurves(const Results& results,
                               const std::string& key,
                               const std::string& flag,
                               std::vector<std::string>& notes);

/**
 * Draws a bar for each run, made of the mean times of some parts, with the margin of their sum.
 * \param getTime gives the nanoseconds of a part
 * \param fixedStyles each part has the style of its place, even if earlier ones take no time
 */
void DrawStackedTimes(Figure& figure,
                      const Comparison& runs,
                      const std::vector<std::string>& names,
                      const std::function<double(const RunResult&, const std::string&)>& getTime,
                      bool fixedStyles);

/// \return the runs of each series: those that differ only by chance and in the given flags. Series
///         that differ only in how they are scheduled are neighbours.
std::vector<std::vector<size_t>> ListSeries(const Results& results, std::vector<std::string> along);

/**
 * Deals series to figures, which are about equally full and keep neighbours together.
 * \param together how many series in a row are neighbours
 * \param what they are in a note, which there is if they need several figures
 * \return where each figure's series end; that of the last is short of `count` if there are many
 */
std::vector<size_t> DealSeries(size_t count,
                               size_t together,
                               const std::string& what,
                               std::vector<std::string>& notes);

/// Lines of several runs, each of which has one for every part: a dimension, a port or a flow.
struct Overlay
{
    /**
     * Gives each part a panel, in which the runs are compared. If that would be unreadable, or
     * there is only one run, each run has a panel with all its parts.
     */
    void Draw(Figure& figure, PanelStack stack, const Comparison& runs) const;
    /// \return the index of a part, which it adds if it is new
    size_t AddPart(const std::string& name);
    /// Does the same as Draw, short of PanelStack::Draw.
    void AddPanels(Figure& figure, PanelStack& stack, const Comparison& runs) const;

    std::string headings;
    std::vector<std::string> parts{};
    std::map<std::pair<size_t, size_t>, Rows> lines{}; ///< by run and part
    size_t mostOverlaid = 4;                           ///< runs, if there are several parts
    /// Makes the parts of a plot command, from a block and the name of its series in the key.
    std::function<std::vector<std::string>(const std::string&, const std::string&, Key&)> draw{};
};

/// \return points, with the corners that make a line through them go across first and then up or
/// down
Rows MakeSteps(const Rows& points);

/// The span of time that some figure's data covers, and a unit that suits it.
class TimeAxis
{
  public:
    void Cover(double nanoseconds)
    {
        m_first = std::min(m_first, nanoseconds);
        m_last = std::max(m_last, nanoseconds);
        m_first = m_first < 0.1 * m_last ? 0 : m_first; // An axis that nearly starts at 0 does.
    }

    bool IsEmpty() const
    {
        return m_last <= m_first;
    }

    /// Makes a short span that starts late count from a round time. Call it after Cover.
    void ShiftOrigin();

    /// \return a time in the axis's unit
    double Scale(double nanoseconds) const
    {
        const double last = m_last - m_origin;
        return (nanoseconds - m_origin) / (last < 5e6 ? 1e3 : last < 5e9 ? 1e6 : 1e9);
    }

    /// \return the time in nanoseconds at a fraction of the span
    double Locate(double fraction) const
    {
        return m_first + fraction * (m_last - m_first);
    }

    /// \return which of so many equal parts of the span holds a time
    size_t FindBin(double nanoseconds, size_t bins) const
    {
        return std::min(static_cast<size_t>(std::max(nanoseconds - m_first, 0.0) /
                                            (m_last - m_first) * static_cast<double>(bins)),
                        bins - 1);
    }

    std::string GetUnit() const;

    /// \return panels that have this as their x axis, and none of gnuplot's keys
    PanelStack MakeStack(const std::string& yLabel) const;

  private:
    double m_first = std::numeric_limits<double>::infinity();
    double m_last = 0;
    double m_origin = 0;
};

} // namespace ns3::themis

#endif // THEMIS_FIGURE_MAKERS_H
