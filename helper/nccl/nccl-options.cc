// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-options.h"

#include "model/core/path-list.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/schedule/planner.h"
#include "model/topology/links.h"

#include "ns3/themis-error.h"

#include <boost/algorithm/string.hpp>
#include <iostream>
#include <map>

namespace ns3::themis
{

namespace
{

const std::map<std::string, std::string> LONG_NAMES = {{"--minbytes", "-b"},
                                                       {"--maxbytes", "-e"},
                                                       {"--stepfactor", "-f"},
                                                       {"--stepbytes", "-i"},
                                                       {"--ngpus", "-g"},
                                                       {"--nthreads", "-t"},
                                                       {"--datatype", "-d"},
                                                       {"--op", "-o"},
                                                       {"--iters", "-n"},
                                                       {"--warmup_iters", "-w"},
                                                       {"--agg_iters", "-m"},
                                                       {"--check", "-c"}};

const char* const HELP = R"(themis-nccl prints what nccl-tests would for a simulated machine.

  -b SIZE, -e SIZE     The first and last size, such as 8 and 128M; by default 32M
  -f FACTOR, -i SIZE   From one size to the next; by default 1M more
  -t COUNT, -g COUNT   Threads, and GPUs of each: so many NPUs on one 2400 Gb/s switch, by default
                       8. A --topology may have a multiple of that, as if of several processes
  -d TYPE              Sizes round down to its elements, as in nccl-tests; by default float
  -r RANK              The root
  -n COUNT             Iterations, by default 20. Under nccl those of a rooted collective overlap
  -w -c -o             Taken and ignored: warming up, checks and the reduction change nothing
  --collective=NAME    One of themis-sim's, or sendrecv
  --calibrate=LOG,...  Fits a machine to logs of nccl-tests, and writes machine.yaml
  --compare=LOG,...    Simulates the sizes of logs, and prints and plots the error
  --out=FOLDER         For those files; by default results-nccl

Other flags are those of themis-sim, each with one value, such as --topology and --nccl.
A log's header gives the machine, and how many servers and GPUs of it, unless --topology does.
The defaults here are --fidelity=train, and --scheduler=nccl on a machine such as DGX-H100.
On other networks they are --algorithm=auto --scheduler=baseline.
)";

/// \return bytes; as in nccl-tests, a lone K, M or G is a power of 1024
uint64_t
ParseSize(const std::string& text)
{
    const bool binary = !text.empty() && boost::is_any_of("kKmMgG")(text.back());
    const uint64_t bytes = ParseBytes(binary ? text + "iB" : text);
    CheckSize(bytes);
    return bytes;
}

std::vector<NcclLog>
ReadLogs(const std::string& paths, std::optional<NcclTest> test)
{
    std::vector<NcclLog> logs;
    for (const std::string& path : SplitAroundPaths(paths, ','))
    {
        logs.push_back(NcclLog::Read(path, test));
    }
    return logs;
}

} // namespace

NcclOptions::NcclOptions(const std::vector<std::string>& arguments)
{
    std::map<std::string, std::string> own = {{"-b", "32M"},
                                              {"-e", ""},
                                              {"-f", "1"},
                                              {"-i", "1M"},
                                              {"-g", "1"},
                                              {"-r", ""},
                                              {"-n", "20"},
                                              {"-w", ""},
                                              {"-c", ""},
                                              {"-d", "float"},
                                              {"-o", ""},
                                              {"-t", "1"},
                                              {"-m", "1"},
                                              {"--calibrate", ""},
                                              {"--compare", ""},
                                              {"--collective", ""},
                                              {"--out", out}};
    for (auto argument = arguments.begin(); argument != arguments.end(); ++argument)
    {
        if (*argument == "-h" || *argument == "--help" || *argument == "--PrintHelp")
        {
            std::cout << HELP;
            std::exit(0);
        }
        const size_t length = boost::starts_with(*argument, "--") ? argument->find('=') : 2;
        const std::string typed = argument->substr(0, length);
        const auto found = own.find(LONG_NAMES.count(typed) > 0 ? LONG_NAMES.at(typed) : typed);
        if (found == own.end())
        {
            if (boost::iequals(typed, "--explain") || boost::iequals(typed, "--export"))
            {
                throw InputError(typed + " is a flag of themis-sim alone");
            }
            flags.push_back(*argument);
            continue;
        }
        found->second = argument->size() > length
                            ? argument->substr(length + ((*argument)[length] == '='))
                        : argument + 1 != arguments.end() ? *++argument
                                                          : "";
        if (found->second.empty())
        {
            throw InputError(found->first + " needs a value");
        }
    }
    const auto get = [&](const char* name, auto parse) {
        try
        {
            return parse(own[name]);
        }
        catch (const InputError& error)
        {
            throw InputError(Concat(name, ": ", error.what()));
        }
    };

    const uint64_t first = get("-b", ParseSize);
    const uint64_t last =
        own["-e"].empty() ? std::max<uint64_t>(first, 32 << 20) : get("-e", ParseSize);
    const uint64_t factor =
        get("-f", [](const std::string& text) { return ParseCount(text, 1, 1 << 20); });
    const uint64_t step = get("-i", ParseSize);
    for (uint64_t size = first; size <= last && sizes.size() <= MAX_SIZES;
         size = factor > 1 ? size * factor : size + step)
    {
        sizes.push_back(size);
    }
    if (sizes.empty() || sizes.size() > MAX_SIZES)
    {
        throw InputError(Concat("-b, -e and -f must give from 1 to ", MAX_SIZES, " sizes"));
    }
    const auto parseCount = [](const std::string& text) { return ParseCount(text, 1, MAX_NPUS); };
    gpusPerThread = get("-g", parseCount);
    const uint64_t product = get("-t", parseCount) * gpusPerThread;
    if (product > MAX_NPUS)
    {
        throw InputError(Concat("-t times -g is beyond the limit of ", MAX_NPUS, " NPUs"));
    }
    gpus = product == 1 ? 0 : product; // As under mpirun, which then sets the count.
    if (get("-m", parseCount) > 1)
    {
        throw InputError("-m: aggregated iterations are not simulated");
    }
    iterations = get("-n", [](const std::string& text) { return ParseCount(text, 1, INT32_MAX); });
    type = get("-d", NcclType::Parse);
    out = own["--out"];
    if (!own["-r"].empty())
    {
        flags.push_back("--root=" + own["-r"]);
    }
    if (!own["--collective"].empty())
    {
        test = get("--collective", NcclTest::Parse);
    }
    if ((test && test->kind == CollectiveKind::BARRIER) || HasFlag("size"))
    {
        throw InputError("sizes come from -b, -e and -f, or from logs; a barrier has none");
    }
    for (const auto& [name, logs] :
         {std::pair("--calibrate", &calibrating), {"--compare", &comparing}})
    {
        *logs = own[name].empty() ? std::vector<NcclLog>() : ReadLogs(own[name], test);
    }
}

bool
NcclOptions::HasFlag(const std::string& name) const
{
    return std::any_of(flags.begin(), flags.end(), [&](const std::string& flag) {
        return boost::istarts_with(flag, "--" + name + "=");
    });
}

} // namespace ns3::themis
