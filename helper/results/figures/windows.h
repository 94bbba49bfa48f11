// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WINDOWS_H
#define THEMIS_WINDOWS_H

#include "figure-makers.h"
#include "helper/files/csv.h"

namespace ns3::themis
{

/// \return the time of the samples, less a wait for the first traffic that would dwarf the rest
TimeAxis MeasureTime(const Comparison& runs);

/// Brings samples of any length into equal windows of an axis's time.
class Windows
{
  public:
    Windows(const TimeAxis& axis, size_t count);

    /// Adds a value that held throughout the span in a reader's row.
    void Add(const CsvReader& sample, double value);
    /// The same, for a span in nanoseconds.
    void Add(double start, double end, double value);

    /// \return over the part of a window that has samples; NaN if none has
    double GetMean(size_t window) const;

    // Each gives a line through the middles of the windows, drawn out to the ends of the samples.
    Rows ListMeans() const;
    Rows ListPeaks() const;

  private:
    struct Window
    {
        double integral = 0;
        double sampled = 0;
        double peak = 0;
    };

    Rows MakeLine(bool peaks) const;

    TimeAxis m_axis;
    std::vector<Window> m_windows;
    double m_start = std::numeric_limits<double>::infinity();
    double m_end = 0;
};

/**
 * Adds a part for each dimension, and a line of each run that has it.
 * \param column of dimensions.csv, whose values are multiplied by `scale`
 */
void AddDimensions(Overlay& overlay,
                   const Comparison& runs,
                   const Windows& empty,
                   const char* column,
                   double scale,
                   Rows (Windows::*list)() const);

/// \return the highest value of any line
double FindHighest(const Overlay& overlay);

} // namespace ns3::themis

#endif // THEMIS_WINDOWS_H
