// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ALGORITHM_H
#define THEMIS_ALGORITHM_H

#include "model/core/registry.h"
#include "model/topology/hierarchy.h"
#include "pattern.h"

namespace ns3::themis
{

class MscclPattern;

/// The patterns that go by one name. Those that it lacks are null.
struct Algorithm
{
    std::shared_ptr<const Pattern> reduceScatter{};
    std::shared_ptr<const Pattern> broadcast{};
    std::shared_ptr<const Pattern> scatter{};
    std::shared_ptr<const Pattern> allToAll{};
    /// The second half of an all-reduce, from wherever its reverse leaves the sums.
    std::shared_ptr<const Pattern> spread{};
    bool neighbourly = false; ///< members talk only to the next and the one before
    bool inNetwork = false;
    const Pattern* squared = nullptr; ///< the one whose transfers grow with the square of the group
    std::shared_ptr<const MscclPattern> file{}; ///< it does its collective in one stage

    /// \return the pattern that a collective mostly uses, or null if the algorithm does not do it
    const Pattern* Find(CollectiveKind kind) const;
};

/// Measuring a pattern in which all members meet takes time by the square of the group.
constexpr uint32_t LARGEST_SQUARED_GROUP = 256;

const Registry<Algorithm>& GetAlgorithms();

/// \param name a registered one, or such as direct4 for direct to four peers at a time, or
///        the path of an MSCCL file, which is read only once
/// \throws InputError
const Algorithm& FindAlgorithm(const std::string& name);

/// Has FindAlgorithm read a file again, if that has changed. Plans keep what they were made with.
void RefreshAlgorithm(const std::string& path);

/// Stands for an algorithm that is chosen by its predicted time.
inline const std::string AUTO = "auto";
/// The algorithm for a dimension without wrap-around.
inline const std::string LINE = "line";
/// Before an algorithm's name, it has that treat all NPUs as one group.
inline const std::string FLAT = "flat-";

/// \param text such as "all-gather:ring+direct"
/// \return its part for one collective, or else the part that names none \throws InputError
std::string PickAlgorithms(const std::string& text, CollectiveKind kind);

/**
 * \param text as PickAlgorithms takes it, whose parts are one algorithm for all dimensions, or one
 *        for each joined by "_". If empty, each has the usual one for the collective and wiring.
 * \return the name of each dimension's algorithm, or AUTO; or a single one that starts with FLAT
 * \throws InputError
 */
std::vector<std::string> ResolveAlgorithms(const Topology& topology,
                                           CollectiveKind kind,
                                           const std::string& text);

/// \return whether ResolveAlgorithms takes them for a flat one
bool IsFlat(const std::string& names);

/// \return whether one group of so many NPUs runs the collective: its algorithm is flat, or is an
///         MSCCL file for that many
bool SpansAll(const std::string& text, CollectiveKind kind, uint32_t npus);

/// \return algorithms that can be much faster than a level's usual one, if there are few bytes
std::vector<std::string> ListShortcuts(CollectiveKind kind, bool aligned, Wiring wiring);

/**
 * \param hierarchy flattened, if the names ask for that
 * \return the algorithm of each level, which is that of its dimension, without FLAT. A level that
 *         spans several dimensions has no wiring to go by, and is taken for a ring.
 * \throws InputError
 */
std::vector<std::string> NameAlgorithms(const Topology& topology,
                                        const Hierarchy& hierarchy,
                                        CollectiveKind kind,
                                        const std::string& text);

} // namespace ns3::themis

#endif // THEMIS_ALGORITHM_H
