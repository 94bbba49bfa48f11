// SPDX-License-Identifier: GPL-2.0-only

#include "wait-report.h"

#include "collective-engine.h"
#include "model/core/byte-packing.h"
#include "model/fabric/fabric-switch.h"
#include "model/mpi/ranks.h"

#include <algorithm>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_REPORTED_WAITS = 12;

/// Asks both ends of each wait, on whichever ranks they are, what keeps it from ending.
class WaitInquiry
{
  public:
    WaitInquiry(const std::map<uint32_t, const CollectiveEngine*>& engines, bool allRanks)
        : m_engines(engines),
          m_transport(engines.begin()->second->GetTransport()),
          m_allRanks(allRanks)
    {
    }

    std::vector<CollectiveWait> ListWaits(uint32_t npu) const
    {
        std::string own;
        const CollectiveEngine* engine = Find(npu);
        for (const CollectiveWait& wait :
             engine ? engine->ListWaits() : std::vector<CollectiveWait>())
        {
            Pack(own, wait.peer);
            Pack(own, wait.collective.first);
            Pack(own, wait.collective.second);
            Pack(own, wait.description);
            Pack(own, wait.place);
        }
        std::vector<CollectiveWait> waits;
        const std::string all = Share(own);
        for (Unpacker bytes(all); !bytes.IsAtEnd();)
        {
            waits.push_back({bytes.Take<uint32_t>(),
                             CollectiveId{bytes.Take<uint64_t>(), bytes.Take<uint64_t>()},
                             bytes.TakeText(),
                             bytes.TakeText()});
        }
        return waits;
    }

    /// \return a cause for each of an NPU's waits, or nothing; after `most` causes some may lack
    std::vector<std::string> FindCauses(uint32_t npu,
                                        const std::vector<CollectiveWait>& waits,
                                        size_t most) const
    {
        std::string own;
        for (size_t i = 0, found = 0; i < waits.size() && found < most; ++i)
        {
            if (waits[i].peer == npu)
            {
                continue; // No link is in its way.
            }
            const std::string theirs = AskPeer(npu, waits[i]);
            const std::string cause = theirs.empty() ? AskWaiter(npu, waits[i]) : theirs;
            if (!cause.empty())
            {
                Pack(own, i);
                Pack(own, !theirs.empty());
                Pack(own, cause);
                ++found;
            }
        }
        std::vector<std::string> causes(waits.size());
        const std::string all = Share(own);
        for (Unpacker bytes(all); !bytes.IsAtEnd();)
        {
            std::string& cause = causes[bytes.Take<size_t>()];
            const bool ofPeer = bytes.Take<bool>();
            const std::string text = bytes.TakeText();
            cause = ofPeer || cause.empty() ? text : cause;
        }
        return causes;
    }

  private:
    const CollectiveEngine* Find(uint32_t npu) const
    {
        const auto found = m_engines.find(npu);
        return found == m_engines.end() ? nullptr : found->second;
    }

    std::string Share(const std::string& own) const
    {
        std::string all;
        for (const std::string& part : m_allRanks ? GatherFromRanks(own) : std::vector{own})
        {
            all += part;
        }
        return all;
    }

    std::string AskPeer(uint32_t npu, const CollectiveWait& wait) const
    {
        const auto node = m_transport.GetObject<FabricSwitch>();
        if (wait.peer >= m_transport.GetNNpus() || (node && !node->GetFabric().IsLocal(wait.peer)))
        {
            return "";
        }
        const CollectiveEngine* peer = Find(wait.peer);
        // A wait for a single message has no plan.
        if (!wait.description.empty())
        {
            if (!peer || !peer->HasIssued(wait.collective))
            {
                return "it has not issued that collective";
            }
            if (const std::string theirs = peer->DescribePending(wait.collective);
                !theirs.empty() && theirs != wait.description)
            {
                return "it runs " + theirs;
            }
        }
        return peer ? peer->GetTransport().DescribeTrouble(npu) : "";
    }

    std::string AskWaiter(uint32_t npu, const CollectiveWait& wait) const
    {
        const CollectiveEngine* waiter = Find(npu);
        return waiter && wait.peer < m_transport.GetNNpus()
                   ? waiter->GetTransport().DescribeTrouble(wait.peer)
                   : "";
    }

    const std::map<uint32_t, const CollectiveEngine*>& m_engines;
    const MessageTransport& m_transport; ///< of any local NPU
    bool m_allRanks;
};

} // namespace

std::string
ReportWaits(const std::map<uint32_t, const CollectiveEngine*>& engines, bool allRanks)
{
    const WaitInquiry inquiry(engines, allRanks);
    const uint32_t npus = engines.begin()->second->GetTransport().GetNNpus();
    std::vector<std::string> explained;
    std::vector<std::string> others;
    size_t count = 0;
    for (uint32_t npu = 0; npu < npus; ++npu)
    {
        const std::vector<CollectiveWait> waits = inquiry.ListWaits(npu);
        const std::vector<std::string> causes =
            inquiry.FindCauses(npu, waits, MAX_REPORTED_WAITS - explained.size());
        for (size_t i = 0; i < waits.size(); ++i)
        {
            auto& lines = causes[i].empty() ? others : explained;
            if (lines.size() < MAX_REPORTED_WAITS)
            {
                lines.push_back(
                    Concat("\n  NPU ",
                           npu,
                           " waits for ",
                           waits[i].peer < npus ? Concat("NPU ", waits[i].peer) : "its switch",
                           " in ",
                           waits[i].place,
                           causes[i].empty() ? "" : ": ",
                           causes[i]));
            }
        }
        count += waits.size();
    }
    explained.insert(explained.end(), others.begin(), others.end());
    explained.resize(std::min(explained.size(), MAX_REPORTED_WAITS));
    std::string report;
    for (const std::string& line : explained)
    {
        report += line;
    }
    return count > explained.size() ? Concat(report, "\n  and ", count - explained.size(), " more")
                                    : report;
}

} // namespace ns3::themis
