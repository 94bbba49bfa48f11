// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SOAK_CASE_H
#define THEMIS_SOAK_CASE_H

#include "helper/studies/dice.h"

#include <filesystem>
#include <map>
#include <vector>

namespace ns3::themis::soak
{

/// One input of themis-sim.
struct Case
{
    template <typename Value>
    void Set(const std::string& flag, const Value& value)
    {
        flags[(flag.find("::") == std::string::npos ? "" : "ns3::themis::") + flag] = Concat(value);
    }

    bool Has(const std::string& flag) const
    {
        return flags.count(flag) > 0;
    }

    /// \return the path that the file will have
    std::string AddFile(const std::string& name, const std::string& content);
    void WriteFiles() const;

    std::vector<std::string> ListArguments() const;

    std::filesystem::path folder; ///< of its files
    std::map<std::string, std::string> flags{};
    std::map<std::string, std::string> files{};
    uint64_t spanNs = 0; ///< roughly how long it takes when nothing goes wrong
};

/// What the rest of a case must know of its network.
struct Network
{
    uint64_t npus = 1;
    uint64_t slowestGbps = ~0ULL;
    uint64_t latencyNs = 0; ///< through all dimensions
    uint64_t dimensions = 0;
    bool switchesOnly = true;       ///< each dimension is a Switch
    bool branches = false;          ///< some node has equal ways to choose from
    bool detours = false;           ///< it has Valiant or UGAL routes, which take data class 2
    bool endsInMesh = false;        ///< its last dimension so far is one
    std::vector<std::string> links; ///< ways to name some in a fault
};

Network DrawNetwork(PortableDice& dice, Case& drawn);

/// Draws a collective, a workload, flows or jobs, and how they are planned.
void DrawWork(PortableDice& dice, const Network& network, uint64_t mtu, Case& drawn);

/// \param folder for its files, which are not written yet
Case DrawCase(uint64_t seed, const std::filesystem::path& folder);
/// The same for a case that is likely to be folded or to repeat itself.
Case DrawRegularCase(uint64_t seed, const std::filesystem::path& folder);

} // namespace ns3::themis::soak

#endif // THEMIS_SOAK_CASE_H
