// SPDX-License-Identifier: GPL-2.0-only

#include "windows.h"

#include "model/core/text.h"

#include <cmath>

namespace ns3::themis
{

TimeAxis
MeasureTime(const Comparison& runs)
{
    double first = std::numeric_limits<double>::infinity();
    double firstBusy = first;
    double last = 0;
    for (const ShownRun& run : runs)
    {
        for (CsvReader reader(run.folder / "dimensions.csv"); reader.ReadRow();)
        {
            const double start = reader.GetNumber("start_ns");
            first = std::min(first, start);
            firstBusy =
                reader.GetNumber("busy_fraction") > 0 ? std::min(firstBusy, start) : firstBusy;
            last = std::max(last, reader.GetNumber("end_ns"));
        }
    }
    TimeAxis axis;
    if (first < last)
    {
        axis.Cover(firstBusy < last && firstBusy - first > 4 * (last - firstBusy) ? firstBusy
                                                                                  : first);
        axis.Cover(last);
        axis.ShiftOrigin();
    }
    return axis;
}

Windows::Windows(const TimeAxis& axis, size_t count)
    : m_axis(axis),
      m_windows(count)
{
}

void
Windows::Add(const CsvReader& sample, double value)
{
    Add(sample.GetNumber("start_ns"), sample.GetNumber("end_ns"), value);
}

void
Windows::Add(double start, double end, double value)
{
    if (end <= m_axis.Locate(0))
    {
        return;
    }
    const size_t count = m_windows.size();
    const auto edge = [&](size_t i) {
        return m_axis.Locate(static_cast<double>(i) / static_cast<double>(count));
    };
    for (size_t i = m_axis.FindBin(start, count); i <= m_axis.FindBin(end, count); ++i)
    {
        if (const double shared = std::min(end, edge(i + 1)) - std::max(start, edge(i)); shared > 0)
        {
            m_windows[i].integral += shared * value;
            m_windows[i].sampled += shared;
            m_windows[i].peak = std::max(m_windows[i].peak, value);
        }
    }
    m_start = std::min(m_start, std::max(start, m_axis.Locate(0)));
    m_end = std::max(m_end, end);
}

double
Windows::GetMean(size_t window) const
{
    const Window& sums = m_windows[window];
    return sums.sampled > 0 ? sums.integral / sums.sampled : NAN;
}

Rows
Windows::ListMeans() const
{
    return MakeLine(false);
}

Rows
Windows::ListPeaks() const
{
    return MakeLine(true);
}

Rows
Windows::MakeLine(bool peaks) const
{
    Rows rows;
    for (size_t i = 0; i < m_windows.size(); ++i)
    {
        if (m_windows[i].sampled > 0)
        {
            const double middle = m_axis.Locate((static_cast<double>(i) + 0.5) /
                                                static_cast<double>(m_windows.size()));
            rows.push_back({m_axis.Scale(std::clamp(middle, m_start, m_end)),
                            peaks ? m_windows[i].peak : GetMean(i)});
        }
    }
    if (!rows.empty())
    {
        rows.insert(rows.begin(), {m_axis.Scale(m_start), rows.front()[1]});
        rows.push_back({m_axis.Scale(m_end), rows.back()[1]});
    }
    return rows;
}

void
AddDimensions(Overlay& overlay,
              const Comparison& runs,
              const Windows& empty,
              const char* column,
              double scale,
              Rows (Windows::*list)() const)
{
    std::map<int, std::map<size_t, Windows>> dimensions;
    for (size_t i = 0; i < runs.size(); ++i)
    {
        for (CsvReader reader(runs[i].folder / "dimensions.csv"); reader.ReadRow();)
        {
            Windows& windows =
                dimensions[reader.GetIndex("dimension")].try_emplace(i, empty).first->second;
            windows.Add(reader, scale * reader.GetNumber(column));
        }
    }
    for (const auto& [dimension, ofRuns] : dimensions)
    {
        for (const auto& [run, windows] : ofRuns)
        {
            overlay.lines[{run, overlay.AddPart(Concat("Dim ", dimension))}] = (windows.*list)();
        }
    }
}

double
FindHighest(const Overlay& overlay)
{
    double highest = 0;
    for (const auto& [which, rows] : overlay.lines)
    {
        for (const std::vector<double>& row : rows)
        {
            highest = std::max(highest, row[1]);
        }
    }
    return highest;
}

} // namespace ns3::themis
