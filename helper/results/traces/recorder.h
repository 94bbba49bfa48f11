// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RECORDER_H
#define THEMIS_RECORDER_H

#include "helper/files/csv.h"
#include "helper/files/json.h"
#include "helper/settings/trace-settings.h"
#include "model/cluster/job.h"
#include "model/core/text.h"
#include "model/fabric/fabric-switch.h"
#include "model/mpi/meetings.h"

#include "ns3/application-container.h"
#include "ns3/themis-error.h"
#include "ns3/themis-message-transport.h"
#include "ns3/themis-topology-helper.h"

#include <list>

namespace ns3::themis
{

/// The files of one run. None appears until Commit. Under MPI only rank 0 opens any.
class RunFiles
{
  public:
    /// \param folder empty for a run of which only the result is wanted
    RunFiles(std::filesystem::path folder, uint64_t rowLimit);

    bool HasFolder() const;

    OutputFile& Open(const std::string& name);
    /// \param limited whether the limit on rows holds for it
    CsvWriter& OpenCsv(const std::string& name, std::string_view headings, bool limited = true);

    /// Gives an open file another name, under which it will appear.
    void Rename(const std::string& name, const std::string& finalName);

    /// Tells the user of something that is missing from a file.
    void NoteLeftOut(const std::string& name, uint64_t count);

    /// \return the checksum of each file, by name
    Json Commit();
    const std::vector<std::string>& GetNotes() const;

  private:
    std::filesystem::path m_folder;
    uint64_t m_rowLimit;
    std::map<std::string, OutputFile> m_files;
    std::map<std::string, CsvWriter> m_tables;
    std::map<std::string, std::string> m_finalNames;
    std::vector<std::string> m_notes;
};

/// A simulation that is built, and about to run.
struct TracedRun
{
    const TraceSettings& settings;
    const Topology& topology;
    const TopologyHelper& network;
    const NodeContainer& npus;
    const ApplicationContainer& applications; ///< of this MPI rank's NPUs
    const std::vector<Job>& jobs;
    Time predicted;
    RunFiles& files;
    Meetings& meetings;
};

/**
 * Writes one kind of trace. It only observes, and its memory does not grow with the run. Every MPI
 * rank has the same recorders, which observe its own nodes; those of rank 0 write for all.
 */
class Recorder
{
  public:
    virtual ~Recorder() = default;

    /// The last of this rank's NPUs has its result. ACKs may still follow.
    virtual void Finish()
    {
    }

    /// Writes the rest, after the simulation and Meetings::Close. \throws InputError
    /// \param endPs when the simulation ended or failed; some ranks may have run on for a moment
    virtual void Close(int64_t /* endPs */)
    {
    }
};

using Recorders = std::vector<std::unique_ptr<Recorder>>;

// Each of these adds what the settings ask for.

/// packets.csv and npu-N.pcap.
void AddPacketRecorders(const TracedRun& run, Recorders& recorders);
/// flows.csv, chunks.csv, activity.csv and trace.json.
void AddSpanRecorder(const TracedRun& run, Recorders& recorders);
/// links.csv, queues.csv and dimensions.csv.
void AddLinkSampler(const TracedRun& run, Recorders& recorders);

/// For flow files: fct.txt, or fct-partial.txt unless all of them end.
void AddFctRecorder(const TracedRun& run, Recorders& recorders);

/// \return those of this MPI rank's NPUs
std::vector<Ptr<MessageTransport>> ListTransports(const TracedRun& run);

/// \return "npu3" or "switch0"; switches are counted through all dimensions
std::string NameNode(Ptr<Node> node);

Picoseconds ToPicoseconds(const Time& time);
int64_t GetNowPs();

} // namespace ns3::themis

#endif // THEMIS_RECORDER_H
