// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-loads.h"

#include "helper/files/json.h"
#include "helper/files/output-file.h"
#include "helper/formats/csv-file.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include "ns3/themis-topology.h"

#include <cmath>

namespace ns3::themis
{

namespace
{

/// The compute of an iteration. Writing or reading a checkpoint takes as long.
constexpr double ITERATION_US = 200;
/// Of a traced job's duration, for each iteration that is simulated.
constexpr double SECONDS_PER_ITERATION = 40;
/// The part of the NPUs' time that the jobs' compute alone asks for.
constexpr double OFFERED_LOAD = 0.6;
constexpr uint32_t CORES_PER_NPU = 6;
constexpr uint32_t MOST_NPUS_OF_A_JOB = 16;
constexpr size_t JOBS_OF_A_TRIAL = 20;

struct TracedModel
{
    const char* name;
    double millionParameters; ///< of 4 bytes
    double cores;             ///< that keep one NPU busy; an assumption
};

const std::vector<TracedModel> TRACED_MODELS = {{"vgg16", 138, 2},
                                                {"alexnet", 61, 12},
                                                {"resnet101", 45, 3},
                                                {"inception_v3", 24, 4},
                                                {"mobilenet_v2", 3.5, 9}};

std::string
SpellMicroseconds(double time)
{
    return Concat(std::llround(1000 * time), "ns");
}

Json
MakeEntry(const std::string& name, uint32_t npus, uint32_t iterations, const TracedModel& model)
{
    return {{"name", name},
            {"npus", npus},
            {"iterations", iterations},
            {"compute", SpellMicroseconds(ITERATION_US)},
            {"gradients", std::llround(4000 * model.millionParameters)},
            {"input-cpu", SpellMicroseconds(model.cores * ITERATION_US)},
            {"sync", "all-reduce"},
            {"checkpoint-cost", SpellMicroseconds(ITERATION_US)}};
}

/// Jobs of three sizes for each model, all of one length, which arrive at random.
std::string
ListMadeUpJobs(uint32_t npus, uint32_t count)
{
    constexpr uint32_t ITERATIONS = 25;
    constexpr std::array<uint32_t, 3> SIZES = {2, 4, 8};
    const double npusOfEach =
        static_cast<double>(TRACED_MODELS.size()) * (SIZES[0] + SIZES[1] + SIZES[2]);
    Json jobs;
    for (const TracedModel& model : TRACED_MODELS)
    {
        for (const uint32_t size : SIZES)
        {
            Json& job = jobs.emplace_back(
                MakeEntry(Concat(model.name, "-", size), size, ITERATIONS, model));
            job["count"] = count;
            job["every"] =
                SpellMicroseconds(npusOfEach * ITERATIONS * ITERATION_US / npus / OFFERED_LOAD);
        }
    }
    return Json{{"jobs", jobs}}.dump();
}

/// Two NPUs that are late by an iteration, and two whose last links have a quarter of their rate.
std::string
Impair(const Topology& topology, uint32_t sample)
{
    std::string faults;
    for (const uint32_t offset : {3, 30, 17, 45})
    {
        const uint32_t npu = (7 * sample + offset) % topology.GetNNpus();
        faults +=
            offset == 3 || offset == 30
                ? Concat("+straggler(rank=", npu, ",delay=", SpellMicroseconds(ITERATION_US), ")")
                : Concat("+slow(dim=", topology.GetNDimensions(), ",rank=", npu, ",factor=0.25)");
    }
    return faults.substr(1);
}

} // namespace

ClusterLoads::ClusterLoads(const Study& study, const std::string& data)
    : m_study(study)
{
    if (data.empty())
    {
        return;
    }
    m_data = std::filesystem::absolute(data);
    CsvFile file(m_data + "/chronus-philly.csv",
                 {"num_gpu", "submit_time", "duration", "model_name"});
    std::vector<std::string> models(TRACED_MODELS.size());
    std::transform(TRACED_MODELS.begin(),
                   TRACED_MODELS.end(),
                   models.begin(),
                   std::mem_fn(&TracedModel::name));
    file.ReadRows([&](const std::vector<std::string>& row) {
        const auto read = [&](const char* column) {
            return file.ReadNumber(row, file.Find(column), [](const std::string& text) {
                return ParseFraction(text, 0, 1e9);
            });
        };
        if (const auto npus = static_cast<uint32_t>(read("num_gpu"));
            npus > 0 && npus <= MOST_NPUS_OF_A_JOB)
        {
            m_philly.push_back(
                {read("submit_time"),
                 npus,
                 std::max<uint32_t>(std::lround(read("duration") / SECONDS_PER_ITERATION), 1),
                 Choose("model", row[file.Find("model_name")], models)});
        }
    });
    std::stable_sort(m_philly.begin(), m_philly.end(), [](const TracedJob& a, const TracedJob& b) {
        return a.submitted < b.submitted;
    });
}

std::string
ClusterLoads::ListPhillyJobs(const StudyLoad& load, uint32_t sample, uint32_t npus) const
{
    std::vector<TracedJob> taken;
    double workUs = 0;
    for (size_t i = sample;
         i < m_philly.size() && !(m_study.trial && taken.size() == JOBS_OF_A_TRIAL);
         i += SAMPLES)
    {
        if (const TracedJob& job = m_philly[i]; job.npus > 1 || !load.distributed)
        {
            taken.push_back(job);
            workUs += ITERATION_US * job.iterations * job.npus;
        }
    }
    if (taken.empty() || taken.back().submitted == taken[0].submitted)
    {
        throw InputError(Concat("chronus-philly.csv has too few jobs for ", SAMPLES, " samples"));
    }
    const double scale =
        workUs / npus / OFFERED_LOAD / (taken.back().submitted - taken[0].submitted);
    Json jobs;
    for (const TracedJob& traced : taken)
    {
        const size_t number = jobs.size();
        Json& job = jobs.emplace_back(MakeEntry(Concat("job", number + 1),
                                                traced.npus,
                                                traced.iterations,
                                                TRACED_MODELS[traced.model]));
        job["arrival"] = SpellMicroseconds(scale * (traced.submitted - taken[0].submitted));
        if (load.pai)
        {
            job["stragglers"] = Concat("replay(", m_data, "/pai-job-", number % 3 + 1, ".csv)");
        }
    }
    return Json{{"jobs", jobs}}.dump();
}

Study::Flags
ClusterLoads::Describe(const StudyCluster& cluster, const StudyLoad& load, uint32_t sample) const
{
    const Topology topology = Topology::Parse(cluster.topology);
    const uint32_t npus = topology.GetNNpus();
    const std::string jobs = load.philly ? ListPhillyJobs(load, sample, npus)
                                         : ListMadeUpJobs(npus, m_study.trial ? 1 : 4);
    Study::Flags flags = {{"topology", cluster.topology},
                          {"job-file", m_study.WriteInput("jobs-" + Digest(jobs) + ".yaml", jobs)},
                          {"host-npus", std::to_string(cluster.hostNpus)},
                          {"host-cores", std::to_string(CORES_PER_NPU * cluster.hostNpus)},
                          {"scheduler", "baseline"},
                          {"chunks", "1"},
                          {"window", "1"},
                          {"alone", "0"},
                          {"RngRun", std::to_string(sample + 1)}};
    if (load.impaired)
    {
        flags.emplace_back("fault", Impair(topology, sample));
    }
    return flags;
}

} // namespace ns3::themis
