// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FLOW_TALLY_H
#define THEMIS_FLOW_TALLY_H

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace ns3::themis
{

/**
 * Histograms of how long messages took, for each class of sizes. All is in whole numbers, so that
 * tallies add up to the same in any order, and a bin is at most 1/256 of its values wide.
 */
class FlowTally
{
  public:
    enum class Kind : uint8_t
    {
        TIME,     ///< in picoseconds
        SLOWDOWN, ///< in parts of SLOWDOWN_UNIT
        SENT,     ///< a mere count, of the background alone
    };

    static constexpr double SLOWDOWN_UNIT = 1e6;

    struct Bin
    {
        __extension__ using Sum = unsigned __int128;

        Sum sum = 0;
        uint64_t count = 0;
        uint64_t most = 0; ///< the largest value in it
        Kind kind{};
        bool background = false;
        uint64_t upToBytes = 0; ///< 1 KiB, or a power of 4 times that
    };

    void Note(Kind kind, bool background, uint64_t bytes, uint64_t value);
    /// Adds so many times what has been noted between two readings.
    void Add(const FlowTally& before, const FlowTally& after, uint64_t times = 1);
    /// Adds one of another tally's bins.
    void Add(const Bin& bin);

    /// \return the bins that hold something, by their largest values
    std::vector<Bin> ListBins() const;
    /// \return the sum of all times
    Bin::Sum SumTimes() const;

  private:
    std::unordered_map<uint32_t, Bin> m_bins;
};

} // namespace ns3::themis

#endif // THEMIS_FLOW_TALLY_H
