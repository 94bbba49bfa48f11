// SPDX-License-Identifier: GPL-2.0-only

#include "model/fabric/frame-packet.h"
#include "record-merger.h"

#include <tuple>

namespace ns3::themis
{

namespace
{

/// A frame on an NPU's port.
struct Sighting
{
    int64_t timePs;
    uint32_t npu;
    uint32_t port;
    uint8_t dimension;
    bool leaving;
    Frame frame;

    auto GetOrder() const
    {
        return std::tie(timePs, npu, leaving, port);
    }
};

/// Follows the frames on some NPUs' ports, within the dimensions and times that are traced.
class FrameRecorder : public Recorder
{
  public:
    FrameRecorder(const TracedRun& run, const std::vector<uint32_t>& npus)
        : m_settings(run.settings),
          m_merger(run.meetings, [this](const Sighting& sighting, const std::string& bytes) {
              Write(sighting, bytes);
          })
    {
        for (uint32_t npu : npus)
        {
            const auto nic = run.npus.Get(npu)->GetObject<FabricSwitch>();
            for (uint32_t i = 0; i < nic->GetNPorts() && nic->GetFabric().IsLocal(npu); ++i)
            {
                const Ptr<FabricNetDevice> device = nic->GetDevice(i);
                if (m_settings.HasDimension(device->GetPort().dimension))
                {
                    device->GetTraces().frames.ConnectWithoutContext(
                        MakeBoundCallback(&Filter, this, PeekPointer(device)));
                }
            }
        }
    }

    void Close(int64_t endPs) override
    {
        m_merger.Merge(endPs);
    }

  private:
    static void Filter(FrameRecorder* self,
                       FabricNetDevice* device,
                       const Frame& frame,
                       bool leaving)
    {
        if (const int64_t now = GetNowPs(); self->m_settings.Overlaps(now, now))
        {
            const Port& port = device->GetPort();
            const Sighting sighting{now,
                                    port.owner->GetGraphNode(),
                                    device->GetIfIndex(),
                                    port.dimension,
                                    leaving,
                                    frame};
            self->m_merger.Add(sighting, self->Keep(sighting, *device));
        }
    }

    /// \return what Write needs of the frame's bytes, which only the NPU's own rank can make
    virtual std::string Keep(const Sighting& /* sighting */, FabricNetDevice& /* device */)
    {
        return "";
    }

    virtual void Write(const Sighting& sighting, const std::string& bytes) = 0;

    const TraceSettings& m_settings;
    RecordMerger<Sighting> m_merger;
};

class PacketTable : public FrameRecorder
{
  public:
    PacketTable(const TracedRun& run, const std::vector<uint32_t>& npus)
        : FrameRecorder(run, npus)
    {
        if (GetOwnRank() == 0)
        {
            m_table = &run.files.OpenCsv("packets.csv",
                                         "time_ns,npu,port,dimension,event,type,source,destination,"
                                         "sequence,payload_bytes,wire_bytes");
        }
    }

  private:
    void Write(const Sighting& sighting, const std::string& /* bytes */) override
    {
        const Frame& frame = sighting.frame;
        const auto write = [&](const auto&... fields) {
            m_table->WriteRow(Picoseconds{sighting.timePs},
                              sighting.npu,
                              sighting.port,
                              sighting.dimension + 1,
                              sighting.leaving ? "tx" : "rx",
                              fields...,
                              frame.GetWireSize());
        };
        if (frame.type == FrameType::PAUSE)
        {
            write(frame.repeats > 0     ? "renew"
                  : frame.sequence != 0 ? "pause"
                                        : "resume",
                  "",
                  "",
                  "",
                  0);
            return;
        }
        if (frame.type == FrameType::IP)
        {
            write("ip", frame.source, frame.destination, "", frame.payload);
            return;
        }
        const bool data = frame.type == FrameType::DATA;
        write(data                               ? "data"
              : frame.type == FrameType::ACK     ? "ack"
              : frame.type == FrameType::NAK     ? "nak"
              : frame.type == FrameType::TRIMMED ? "trimmed"
              : frame.type == FrameType::GRANT   ? "grant"
                                                 : "probe",
              frame.source,
              frame.destination,
              // An ACK shows the last packet that it covers.
              frame.sequence - (frame.IsUet() && frame.type == FrameType::ACK),
              data ? frame.payload : 0);
    }

    CsvWriter* m_table = nullptr;
};

/// A file for each NPU, with all its ports. ns-3's own writer could not make that appear whole.
class Captures : public FrameRecorder
{
  public:
    Captures(const TracedRun& run, const std::vector<uint32_t>& npus)
        : FrameRecorder(run, npus),
          m_files(run.files),
          m_keptBytes(run.settings.pcapBytes == 0 ? LONGEST_FRAME : run.settings.pcapBytes)
    {
        const RowLimit limit(run.settings.rowLimit);
        for (uint32_t npu : npus)
        {
            Capture& capture = m_captures.emplace(npu, Capture{limit, limit}).first->second;
            if (GetOwnRank() == 0)
            {
                capture.file = &run.files.Open(GetName(npu));
                capture.file->Write(
                    ToBytes({NANOSECOND_MAGIC, VERSION, 0, 0, m_keptBytes, ETHERNET_LINK}));
            }
        }
    }

    void Close(int64_t endPs) override
    {
        FrameRecorder::Close(endPs);
        for (const auto& [npu, capture] : m_captures)
        {
            m_files.NoteLeftOut(GetName(npu), capture.written.CountLeftOut());
        }
    }

  private:
    static constexpr uint32_t NANOSECOND_MAGIC = 0xa1b23c4d;
    static constexpr uint32_t VERSION = 4 << 16 | 2;
    static constexpr uint32_t ETHERNET_LINK = 1;
    static constexpr uint32_t LONGEST_FRAME = 1 << 17;

    struct Capture
    {
        RowLimit seen;
        RowLimit written;
        int64_t lastPs = 0; ///< of a frame within the limit
        OutputFile* file = nullptr;
    };

    static std::string GetName(uint32_t npu)
    {
        return Concat("npu-", npu, ".pcap");
    }

    static std::string ToBytes(std::initializer_list<uint32_t> words)
    {
        std::string bytes;
        for (uint32_t word : words)
        {
            for (int shift = 0; shift < 32; shift += 8)
            {
                bytes += static_cast<char>(word >> shift);
            }
        }
        return bytes;
    }

    std::string Keep(const Sighting& sighting, FabricNetDevice& device) override
    {
        // The frames of one instant have yet to be put in order, so any of them may be the last.
        Capture& capture = m_captures.at(sighting.npu);
        if (!capture.seen.Admit() && sighting.timePs > capture.lastPs)
        {
            return "";
        }
        capture.lastPs = sighting.timePs;
        const Mac48Address own = Mac48Address::ConvertFrom(device.GetAddress());
        const Mac48Address peer = Mac48Address::ConvertFrom(device.GetPeer()->GetAddress());
        const Ptr<Packet> packet = MakePacket(sighting.frame,
                                              sighting.leaving ? own : peer,
                                              sighting.leaving ? peer : own,
                                              device.GetPort().owner->GetFabric());
        const uint32_t size = std::min(packet->GetSize(), m_keptBytes);
        std::string kept(size, '\0');
        packet->CopyData(reinterpret_cast<uint8_t*>(kept.data()), size);
        const auto [seconds, nanoseconds] = std::lldiv(sighting.timePs / 1000, 1'000'000'000);
        return ToBytes({static_cast<uint32_t>(seconds),
                        static_cast<uint32_t>(nanoseconds),
                        size,
                        packet->GetSize()}) +
               kept;
    }

    void Write(const Sighting& sighting, const std::string& bytes) override
    {
        if (Capture& capture = m_captures.at(sighting.npu); capture.written.Admit())
        {
            capture.file->Write(bytes);
        }
    }

    RunFiles& m_files;
    uint32_t m_keptBytes;
    std::map<uint32_t, Capture> m_captures; ///< by NPU
};

} // namespace

void
AddPacketRecorders(const TracedRun& run, Recorders& recorders)
{
    std::vector<uint32_t> listed;
    std::vector<uint32_t> captured;
    for (uint32_t npu = 0; npu < run.npus.GetN(); ++npu)
    {
        if (run.settings.IsOn("packets") && run.settings.HasNpu(npu, run.topology, true))
        {
            listed.push_back(npu);
        }
        if (run.settings.pcap.Contains(npu))
        {
            captured.push_back(npu);
        }
    }
    if (!listed.empty())
    {
        recorders.push_back(std::make_unique<PacketTable>(run, listed));
    }
    if (!captured.empty())
    {
        recorders.push_back(std::make_unique<Captures>(run, captured));
    }
}

} // namespace ns3::themis
