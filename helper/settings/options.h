// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_OPTIONS_H
#define THEMIS_OPTIONS_H

#include "themis-scenario.h"
#include "trace-settings.h"

#include <optional>

namespace ns3::themis
{

/// Which figures the user wants, beyond those that come by themselves.
struct FigureSettings
{
    /// \throws InputError if a flow names an NPU beyond so many
    void Check(uint32_t npus) const;

    std::vector<std::pair<std::string, std::string>> curves; ///< a metric, and a swept flag
    std::vector<std::pair<uint32_t, uint32_t>> flows;        ///< a source, and a destination
    std::vector<PortName> ports;
    std::vector<uint32_t> senders;
    double columnWidth = 0; ///< inches
};

/// The choices that are the same for all runs of a sweep.
struct Options
{
    /// For the helpers that simulate. \throws InputError if a picture or an export is asked for
    void RefuseProgramFlags() const;

    bool verify = false;
    bool explain = false;
    bool plots = true;
    FigureSettings figures;
    TraceSettings traces;
    uint32_t processes = 0;                             ///< 0 for one on each processor
    std::optional<std::pair<uint64_t, uint64_t>> shard; ///< its number from 1, and their count
    std::vector<std::string> merged;                    ///< folders
    std::string out;
    bool draws = false;   ///< the topology, in place of simulating
    std::string exported; ///< where the plan or the workload is written, if anywhere
    std::string picture;  ///< its file; empty for the results folder
};

/// The one description of such a choice: a flag, a key of a scenario file, and a row of the
/// manual's reference. Its commas make no sweep.
struct Option
{
    const char* name;
    const char* defaultText;
    const char* help;
    /// Null for a flag that names where the others come from. It throws InputError.
    void (*apply)(Options& options, const std::string& text, const Scenario& scenario);
    bool repeated = true;  ///< it belongs in the command that repeats the results
    bool isSwitch = false; ///< it may stand without a value, and then is on
};

const std::vector<Option>& GetOptions();

/// \throws InputError
Options ReadOptions(const Scenario& scenario);

} // namespace ns3::themis

#endif // THEMIS_OPTIONS_H
