// SPDX-License-Identifier: GPL-2.0-only

#include "workloads.h"

#include "model/workload/serving/serving.h"
#include "model/workload/tasks/programs.h"
#include "model/workload/training/layer-wise.h"
#include "model/workload/training/layers.h"
#include "model/workload/training/token-exchange.h"
#include "model/workload/training/transformer.h"

namespace ns3::themis
{

namespace
{

using Request = const WorkloadRequest&;
using Iterate = std::function<void(JobContext&, uint32_t)>;

class StatelessWorkload : public Workload
{
  public:
    explicit StatelessWorkload(Iterate iterate)
        : m_iterate(std::move(iterate))
    {
    }

    std::unique_ptr<WorkloadRun> Start(JobContext& job) const override
    {
        return std::make_unique<Run>(job, m_iterate);
    }

  private:
    struct Run : WorkloadRun
    {
        Run(JobContext& context, const Iterate& function)
            : job(context),
              iterate(function)
        {
        }

        void StartIteration(uint32_t rank) override
        {
            iterate(job, rank);
        }

        JobContext& job;
        const Iterate& iterate;
    };

    Iterate m_iterate;
};

/// \param build takes the call and the request, and gives a GraphWorkload
template <typename Build>
std::shared_ptr<WorkloadMaker>
FromGraphs(Build build)
{
    return std::make_shared<WorkloadMaker>(
        [build](const Call& call, Request request) { return Share(build(call, request)); });
}

std::shared_ptr<WorkloadMaker>
FromTasks(const std::function<TaskProgram(const Call&)>& make,
          Parallelism parallelism = Parallelism::OTHER)
{
    return FromGraphs([make, parallelism](const Call& call, Request request) {
        return LowerProgram(make(call), request.ranks, request.options.control, parallelism);
    });
}

Registry<WorkloadMaker>
ListWorkloads()
{
    Registry<WorkloadMaker> all("workload");
    for (const std::string& name : GetPaperModelNames())
    {
        all.Add(name, FromGraphs([name](const Call& call, Request request) {
                    call.Expect(0, {});
                    return BuildLayers(MakePaperModel(name), request.topology, request.ranks);
                }));
    }
    all.Add("scaffe", FromGraphs([](const Call& call, Request request) {
                return BuildScaffe(call, request.ranks);
            }));
    all.Add("out-of-core", FromGraphs([](const Call& call, Request request) {
                return BuildOutOfCore(call, request.ranks);
            }));
    all.Add("transformer", FromGraphs([](const Call& call, Request request) {
                return BuildTransformer({}, call, request);
            }));
    for (const std::string& name : GetModelNames())
    {
        all.Add(name, FromGraphs([name](const Call& call, Request request) {
                    return BuildTransformer(FindModel(name), call, request);
                }));
    }
    for (const bool back : {false, true})
    {
        all.Add(back ? "combine" : "dispatch",
                FromGraphs([back](const Call& call, Request request) {
                    return BuildTokenExchange(call, request, back);
                }));
    }
    all.Add("serve", std::make_shared<WorkloadMaker>([](const Call& call, Request request) {
                return MakeServing(call, request, {}, {});
            }));
    all.Add("stencil", FromTasks(MakeStencil));
    all.Add("data-parallel", FromTasks(MakeDataParallel, Parallelism::DATA));
    return all;
}

Registry<WorkloadMaker>&
GetWorkloadRegistry()
{
    static Registry<WorkloadMaker> registry = ListWorkloads();
    return registry;
}

/// \param given whether the user's part is there, and not null
void
Register(const std::string& name, bool given, const std::shared_ptr<WorkloadMaker>& maker)
{
    GetWorkloadRegistry().CheckNew(name, given, !IsNewName(name, {"none"}));
    GetWorkloadRegistry().Add(name, maker);
}

} // namespace

KernelTimes
MakeKernelTimes(const WorkloadRequest& request)
{
    const WorkloadOptions& options = request.options;
    NpuSheet npu = FindNpuSheet(request.topology);
    npu.peaks = RequireRoofline(options.roofline, request.topology);
    npu.memoryBytes = options.memoryBytes > 0 ? options.memoryBytes : npu.memoryBytes;
    npu.generation = options.generation.value_or(npu.generation);
    return {npu, options.kernels ? *options.kernels : std::vector<MeasuredKernel>()};
}

const Registry<WorkloadMaker>&
GetWorkloads()
{
    return GetWorkloadRegistry();
}

void
RegisterWorkload(const std::string& name, const std::shared_ptr<const Workload>& workload)
{
    Register(name,
             workload != nullptr,
             std::make_shared<WorkloadMaker>([workload](const Call& call, Request) {
                 call.Expect(0, {});
                 return workload;
             }));
}

void
RegisterWorkload(const std::string& name, const Iterate& iterate)
{
    RegisterWorkload(name, iterate ? std::make_shared<StatelessWorkload>(iterate) : nullptr);
}

void
RegisterTaskProgram(const std::string& name, const TaskProgram& program)
{
    Register(name, program != nullptr, FromTasks([program](const Call& call) {
                 call.Expect(0, {});
                 return program;
             }));
}

} // namespace ns3::themis
