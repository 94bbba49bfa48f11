// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TRACE_SETTINGS_H
#define THEMIS_TRACE_SETTINGS_H

#include "ns3/themis-topology.h"

#include <limits>
#include <set>

namespace ns3::themis
{

/// The node that has a port, and the one to which it leads, as traces name them.
using PortName = std::pair<std::string, std::string>;

/// Some numbers, given as "all" or like "0,5,8-15".
class NumberSet
{
  public:
    NumberSet() = default;
    /// \param text if empty, the set is \throws InputError
    static NumberSet Parse(const std::string& text);

    bool IsEmpty() const;
    bool Contains(uint32_t number) const;
    /// \return the numbers in order, but at most so many
    std::vector<uint32_t> List(size_t most) const;
    /// \return the ranges in order, each after a space
    std::string ToText() const;
    /// \throws InputError unless every number that was named is from least to most
    void Check(const char* flag, uint32_t least, uint32_t most) const;

  private:
    bool m_all = false;
    std::vector<std::pair<uint32_t, uint32_t>> m_ranges;
};

/// What to record of a run. None of it bears on the run's result.
struct TraceSettings
{
    static constexpr int64_t FOREVER = std::numeric_limits<int64_t>::max();

    /// \throws InputError if the network lacks an NPU, a port or a dimension that was named
    void Check(const Topology& topology) const;

    bool IsOn(const std::string& kind) const;
    bool IsAnythingOn() const;
    /// \return text that differs if the files would
    std::string GetFingerprint() const;

    /// \param packets for packets.csv, whose default is narrower
    bool HasNpu(uint32_t npu, const Topology& topology, bool packets = false) const;
    /// \return whether all the ports of an NPU have rows, from the start
    bool HasPortsOf(uint32_t npu) const;
    /// \param dimension from 0
    bool HasDimension(uint32_t dimension) const;
    /// \return whether a span of picoseconds touches the window
    bool Overlaps(int64_t begin, int64_t end) const;

    // Each gives a sentence for a caption, after a space; or nothing, if nothing is left out.
    /// \param besides what the trace has of other NPUs unless some are named, or nothing
    std::string DescribeNpus(uint32_t count, const std::string& besides) const;
    std::string DescribeDimensions() const;
    std::string DescribeWindow() const;

    std::set<std::string> kinds;
    NumberSet npus;
    NumberSet dimensions; ///< from 1
    NumberSet pcap;
    // These have rows in links.csv and queues.csv, whichever NPUs are traced.
    std::vector<PortName> ports;
    std::vector<uint32_t> senders;
    int64_t fromPs = 0;
    int64_t toPs = FOREVER;
    int64_t intervalPs = 0; ///< 0 to fit one to the run
    uint64_t rowLimit = 0;
    uint32_t pcapBytes = 0;
};

} // namespace ns3::themis

#endif // THEMIS_TRACE_SETTINGS_H
