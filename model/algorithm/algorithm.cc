// SPDX-License-Identifier: GPL-2.0-only

#include "algorithm.h"

#include "algorithm-text.h"
#include "exchanges.h"
#include "file-algorithms.h"
#include "model/core/units.h"
#include "model/topology/links.h"
#include "model/topology/network-graph.h"
#include "msccl/msccl-pattern.h"
#include "trees.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string.hpp>

namespace ns3::themis
{

namespace
{

Registry<Algorithm>
MakeAlgorithms()
{
    Registry<Algorithm> all("algorithm");
    const auto add = [&](const std::string& name, Algorithm algorithm) {
        all.Add(name, std::make_shared<Algorithm>(std::move(algorithm)));
    };
    const auto list = [](auto lister, auto... more) {
        return std::make_shared<ListedPattern>("", [=](uint32_t size) {
            return lister(size, more...);
        });
    };
    const auto listInNetwork = [](auto lister, auto... more) {
        return std::make_shared<ListedPattern>(
            "",
            [=](uint32_t size) { return lister(size, more...); },
            true);
    };
    const auto chain = list(ListChain, false);
    const auto direct = std::make_shared<DirectPattern>(MAX_NPUS);
    const auto knomial = [&](uint32_t radix) {
        return Algorithm{nullptr, list(ListKnomial, radix, false), list(ListKnomial, radix, true)};
    };
    const Algorithm star = knomial(MAX_NPUS);
    const Algorithm binomial = knomial(2);

    const auto inTurn = std::make_shared<DirectPattern>(1);
    add("ring", {std::make_shared<RingPattern>(false), chain, nullptr, inTurn, nullptr, true});
    add("direct",
        {direct, star.broadcast, star.scatter, direct, nullptr, false, false, direct.get()});
    add("halving-doubling",
        {std::make_shared<HalvingPattern>(), binomial.broadcast, binomial.scatter});
    add("one-way-ring",
        {std::make_shared<RingPattern>(true), nullptr, nullptr, nullptr, nullptr, true});
    add("double-tree",
        {nullptr, list(ListDoubleTree, true), nullptr, nullptr, list(ListDoubleTree, false)});
    add("chain", {nullptr, chain, list(ListChain, true), nullptr, nullptr, true});
    add("binomial", binomial);
    add("knomial", knomial(4));
    add("knomial8", knomial(8));
    const auto twoPhase = list(ListScatterAllGather);
    add("scatter-allgather",
        {nullptr, twoPhase, nullptr, nullptr, nullptr, false, false, twoPhase.get()});
    add(LINE, {list(ListLine)});
    add("in-network",
        {listInNetwork(ListSwitchReduceScatter),
         listInNetwork(ListSwitchBroadcast, true),
         nullptr,
         nullptr,
         listInNetwork(ListSwitchBroadcast, false),
         false,
         true});
    return all;
}

Registry<Algorithm>&
GetRegistry()
{
    static Registry<Algorithm> registry = MakeAlgorithms();
    return registry;
}

/// \return the registry for a name. Those such as direct4 are made when asked for, and kept apart.
const Registry<Algorithm>&
GetHome(const std::string& name)
{
    static Registry<Algorithm> narrowed("algorithm");
    const std::string stem = "direct";
    if (!boost::istarts_with(name, stem) ||
        name.find_first_not_of("0123456789", stem.size()) != std::string::npos ||
        !IsNewName(name, GetRegistry().GetNames()))
    {
        return GetRegistry();
    }
    if (IsNewName(name, narrowed.GetNames()))
    {
        const auto algorithm = std::make_shared<Algorithm>(GetRegistry().Find(stem));
        algorithm->reduceScatter = algorithm->allToAll =
            std::make_shared<DirectPattern>(ParseCount(name.substr(stem.size()), 1, MAX_NPUS));
        algorithm->squared = algorithm->allToAll.get();
        narrowed.Add(boost::to_lower_copy(name), algorithm);
    }
    return narrowed;
}

std::string
GetUsual(CollectiveKind kind, const Dimension& dimension)
{
    switch (kind)
    {
    case CollectiveKind::BROADCAST:
    case CollectiveKind::REDUCE:
        return "chain";
    case CollectiveKind::ALL_TO_ALL:
    case CollectiveKind::GATHER:
    case CollectiveKind::SCATTER:
        return "direct";
    default:
        break;
    }
    switch (dimension.wiring)
    {
    case Wiring::MESH:
        return HasEnds(dimension) && dimension.size <= LARGEST_SQUARED_GROUP ? LINE : "ring";
    case Wiring::RING:
    case Wiring::DRAGONFLY: // A ring leaves each router and each group only once each way.
        return "ring";
    case Wiring::FULLY_CONNECTED:
        return "direct";
    default:
        return "halving-doubling";
    }
}

/// \return the name as it was registered \throws InputError unless that does the collective
std::string
Spell(const std::string& name, CollectiveKind kind)
{
    if (const auto& file = FindAlgorithm(name).file)
    {
        if (!file->Does(kind))
        {
            const std::string& own = ToString(*file->GetKind());
            throw InputError(Concat(Quote(name),
                                    " is a schedule for ",
                                    own,
                                    ", and does no ",
                                    ToString(kind),
                                    "; to use it for that collective alone, put \"",
                                    own,
                                    ":\" before it"));
        }
        return name;
    }
    if (!FindAlgorithm(name).Find(kind))
    {
        std::vector<std::string> able;
        for (const std::string& other : GetAlgorithms().GetNames())
        {
            if (GetAlgorithms().Find(other).Find(kind))
            {
                able.push_back(other);
            }
        }
        throw InputError(Concat(GetHome(name).Spell(name),
                                " does no ",
                                ToString(kind),
                                "; choose from ",
                                ListNames(able),
                                ", or ",
                                AUTO));
    }
    return GetHome(name).Spell(name);
}

[[noreturn]] void
RefuseInNetwork(const std::string& what)
{
    throw InputError("in-network needs a group of NPUs on one Switch, and " + what);
}

} // namespace

const Pattern*
Algorithm::Find(CollectiveKind kind) const
{
    if (file)
    {
        return file->Does(kind) ? file.get() : nullptr;
    }
    switch (kind)
    {
    case CollectiveKind::REDUCE_SCATTER:
    case CollectiveKind::ALL_GATHER:
        return reduceScatter.get();
    case CollectiveKind::BROADCAST:
    case CollectiveKind::REDUCE:
        return broadcast.get();
    case CollectiveKind::SCATTER:
    case CollectiveKind::GATHER:
        return scatter.get();
    case CollectiveKind::ALL_TO_ALL:
        return allToAll.get();
    default:
        return (reduceScatter ? reduceScatter : spread ? spread : broadcast).get();
    }
}

const Registry<Algorithm>&
GetAlgorithms()
{
    return GetRegistry();
}

const Algorithm&
FindAlgorithm(const std::string& name)
{
    return IsMscclPath(name) ? FindFileAlgorithm(name, false) : GetHome(name).Find(name);
}

void
RefreshAlgorithm(const std::string& path)
{
    FindFileAlgorithm(path, true);
}

void
RegisterAlgorithm(const std::string& name,
                  const std::shared_ptr<const CollectiveAlgorithm>& algorithm)
{
    GetRegistry().CheckNew(name, algorithm != nullptr, boost::iequals(name, AUTO) || IsFlat(name));
    const auto adapt = [&](CollectiveKind kind) -> std::shared_ptr<const Pattern> {
        if (algorithm->List(kind, 2).empty())
        {
            return nullptr;
        }
        const auto lister = [algorithm, kind](uint32_t size) {
            return algorithm->List(kind, size);
        };
        return kind == CollectiveKind::ALL_TO_ALL ? std::make_shared<ListedAllToAll>(name, lister)
                                                  : std::make_shared<ListedPattern>(name, lister);
    };
    const auto entry = std::make_shared<Algorithm>(Algorithm{adapt(CollectiveKind::REDUCE_SCATTER),
                                                             adapt(CollectiveKind::BROADCAST),
                                                             adapt(CollectiveKind::SCATTER),
                                                             adapt(CollectiveKind::ALL_TO_ALL)});
    if (!entry->reduceScatter && !entry->broadcast && !entry->scatter && !entry->allToAll)
    {
        throw InputError(Concat("the algorithm ", name, " lists nothing for a group of 2"));
    }
    GetRegistry().Add(name, entry);
}

std::string
PickAlgorithms(const std::string& text, CollectiveKind kind)
{
    std::map<std::optional<CollectiveKind>, std::string> parts;
    for (const AlgorithmChoice& choice : SplitAlgorithms(text))
    {
        if (!parts.emplace(choice.kind, choice.text).second)
        {
            throw InputError(Quote(text) +
                             " has two parts for one collective; dimensions are joined by _");
        }
    }
    return parts[parts.count(kind) > 0 ? std::optional(kind) : std::nullopt];
}

bool
IsFlat(const std::string& names)
{
    return boost::istarts_with(names, FLAT) && SplitAlgorithms(names)[0].flat;
}

bool
SpansAll(const std::string& text, CollectiveKind kind, uint32_t npus)
{
    const AlgorithmChoice choice = SplitAlgorithms(PickAlgorithms(text, kind))[0];
    return choice.flat || (choice.names.size() == 1 && IsMscclPath(choice.names[0]) &&
                           FindAlgorithm(choice.names[0]).file->GetSize() == npus);
}

std::vector<std::string>
ResolveAlgorithms(const Topology& topology, CollectiveKind kind, const std::string& text)
{
    const std::string names = PickAlgorithms(text, kind);
    const AlgorithmChoice choice = SplitAlgorithms(names)[0];
    const std::vector<std::string>& given = choice.names;
    const uint32_t dimensions = topology.GetNDimensions();
    if (given.size() > 1 && choice.flat)
    {
        throw InputError(Quote(names) +
                         " joins a flat algorithm, which spans all dimensions, to others");
    }
    if (choice.flat)
    {
        const std::string name = Spell(given[0], kind);
        if (FindAlgorithm(name).inNetwork)
        {
            RefuseInNetwork("so cannot be flat");
        }
        return {FLAT + name};
    }
    if (given.size() != 1 && given.size() != dimensions)
    {
        throw InputError(Concat(Quote(names),
                                " names ",
                                given.size(),
                                " algorithms, but ",
                                topology.GetName(),
                                " takes one for all dimensions or one for each of its ",
                                dimensions));
    }
    std::vector<std::string> resolved;
    for (uint32_t d = 0; d < dimensions; ++d)
    {
        const Dimension& dimension = topology.GetDimension(d);
        const std::string name =
            names.empty() ? GetUsual(kind, dimension) : given[d % given.size()];
        resolved.push_back(boost::iequals(name, AUTO) ? AUTO : Spell(name, kind));
        if (resolved.back() != AUTO && FindAlgorithm(name).inNetwork && dimension.size > 1 &&
            (dimension.wiring != Wiring::SWITCH || IsEdgeList(topology)))
        {
            RefuseInNetwork(Concat("dimension ", d + 1, " is not one"));
        }
    }
    return resolved;
}

std::vector<std::string>
ListShortcuts(CollectiveKind kind, bool aligned, Wiring wiring)
{
    if (kind == CollectiveKind::BROADCAST || kind == CollectiveKind::REDUCE)
    {
        return {"binomial", "double-tree", "direct"};
    }
    if ((!aligned || wiring == Wiring::DRAGONFLY) &&
        (kind <= CollectiveKind::ALL_GATHER || kind == CollectiveKind::BARRIER))
    {
        return {"halving-doubling"};
    }
    return {};
}

std::vector<std::string>
NameAlgorithms(const Topology& topology,
               const Hierarchy& hierarchy,
               CollectiveKind kind,
               const std::string& text)
{
    const std::string names = PickAlgorithms(text, kind);
    const std::vector<std::string> resolved = ResolveAlgorithms(topology, kind, names);
    std::vector<std::string> algorithms;
    for (const Level& level : hierarchy.GetLevels())
    {
        algorithms.push_back(IsFlat(names)                     ? resolved[0].substr(FLAT.size())
                             : level.aligned || !names.empty() ? resolved[level.dimension]
                                                               : GetUsual(kind, {Wiring::RING}));
        if (IsMscclPath(algorithms.back()))
        {
            CheckFileFits(*FindAlgorithm(algorithms.back()).file, hierarchy, level);
        }
        if (!level.aligned && algorithms.back() != AUTO &&
            FindAlgorithm(algorithms.back()).inNetwork)
        {
            RefuseInNetwork("this communicator has groups that span several");
        }
    }
    return algorithms;
}

} // namespace ns3::themis
