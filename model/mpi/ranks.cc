// SPDX-License-Identifier: GPL-2.0-only

#include "ranks.h"

#include "model/core/byte-packing.h"
#include "model/core/text.h"

#include "ns3/boolean.h"
#include "ns3/global-value.h"
#include "ns3/node-container.h"
#include "ns3/simple-channel.h"
#include "ns3/simple-net-device.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/themis-error.h"

#ifdef NS3_MPI
#include "ns3/mpi-interface.h"
#include "ns3/mpi-receiver.h"

#include <mpi.h>
#include <utility>
#endif

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// ns-3 receives into buffers of 2000 bytes, some of which its own framing takes.
constexpr size_t PIECE_BYTES = 1800;

struct PieceHeader
{
    uint64_t number;
    uint32_t rank;
    uint32_t last;
};

bool
IsLaunchedWithOthers()
{
    const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
    return size && std::string(size) != "1";
}

} // namespace

#ifdef NS3_MPI

namespace
{

/// \return the ranks' own channel for talk outside simulated time, or null
MPI_Comm
GetCommunicator()
{
    if (MpiInterface::IsEnabled())
    {
        return MpiInterface::GetCommunicator();
    }
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended && IsLaunchedWithOthers() ? MPI_COMM_WORLD : MPI_COMM_NULL;
}

uint32_t
Ask(int (*question)(MPI_Comm, int*), int fallback)
{
    if (const MPI_Comm communicator = GetCommunicator(); communicator != MPI_COMM_NULL)
    {
        question(communicator, &fallback);
    }
    return fallback;
}

void
Listen(Ptr<NetDevice> device, Callback<void, Ptr<Packet>> callback)
{
    const auto receiver = CreateObject<MpiReceiver>();
    receiver->SetReceiveCallback(callback);
    device->AggregateObject(receiver);
}

void
Transmit(Ptr<Packet> packet, const Time& arrival, uint32_t node)
{
    MpiInterface::SendPacket(packet, arrival, node, 0);
}

/// \param sizes of each rank's part
std::vector<std::string>
GatherParts(const std::string& own, const std::vector<int>& sizes, bool toAll, MPI_Comm among)
{
    std::vector<int> offsets(sizes.size() + 1);
    std::partial_sum(sizes.begin(), sizes.end(), offsets.begin() + 1);
    const int size = static_cast<int>(own.size());
    std::string all(toAll || GetOwnRank() == 0 ? offsets.back() : 0, '\0');
    if (toAll)
    {
        MPI_Allgatherv(own.data(),
                       size,
                       MPI_CHAR,
                       all.data(),
                       sizes.data(),
                       offsets.data(),
                       MPI_CHAR,
                       among);
    }
    else
    {
        MPI_Gatherv(own.data(),
                    size,
                    MPI_CHAR,
                    all.data(),
                    sizes.data(),
                    offsets.data(),
                    MPI_CHAR,
                    0,
                    among);
    }
    std::vector<std::string> parts(sizes.size());
    for (size_t rank = 0; rank < sizes.size() && !all.empty(); ++rank)
    {
        parts[rank] = all.substr(offsets[rank], sizes[rank]);
    }
    return parts;
}

} // namespace

uint32_t
CountRanks()
{
    return Ask(MPI_Comm_size, 1);
}

uint32_t
GetOwnRank()
{
    return Ask(MPI_Comm_rank, 0);
}

std::vector<std::string>
GatherFromRanks(const std::string& own)
{
    if (CountRanks() == 1)
    {
        return {own};
    }
    const int size = static_cast<int>(own.size());
    std::vector<int> sizes(CountRanks());
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, GetCommunicator());
    return GatherParts(own, sizes, true, GetCommunicator());
}

struct RankAssembly::State
{
    /// Begins a gathering. \param bytes that this rank brings, or -1 if it leaves
    void Announce(int bytes)
    {
        size = bytes;
        MPI_Iallgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, communicator, &request);
    }

    MPI_Comm communicator = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    int size = 0;
    std::vector<int> sizes = std::vector<int>(CountRanks());
    bool over = false; ///< some rank is known to have left
};

RankAssembly::RankAssembly()
{
    if (CountRanks() > 1)
    {
        m_state = std::make_unique<State>();
        // A rank that has left goes on to the simulator's own gatherings.
        MPI_Comm_dup(GetCommunicator(), &m_state->communicator);
    }
}

std::vector<std::string>
RankAssembly::Gather(const std::string& own, bool toAll)
{
    if (!m_state)
    {
        return GatherFromRanks(own);
    }
    if (!m_state->over)
    {
        m_state->Announce(static_cast<int>(own.size()));
        MPI_Wait(&m_state->request, MPI_STATUS_IGNORE);
        m_state->over = *std::min_element(m_state->sizes.begin(), m_state->sizes.end()) < 0;
    }
    return m_state->over ? std::vector<std::string>()
                         : GatherParts(own, m_state->sizes, toAll, m_state->communicator);
}

void
RankAssembly::Leave()
{
    if (m_state && !std::exchange(m_state->over, true))
    {
        m_state->Announce(-1);
    }
}

void
RankAssembly::Close()
{
    if (m_state)
    {
        Leave();
        MPI_Wait(&m_state->request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&m_state->communicator);
        m_state.reset();
    }
}

MpiSession::MpiSession()
{
    if (IsLaunchedWithOthers())
    {
        MPI_Init(nullptr, nullptr);
    }
}

void
MpiSession::Close()
{
    if (CountRanks() > 1)
    {
        if (MpiInterface::IsEnabled())
        {
            MpiInterface::Disable();
        }
        MPI_Finalize();
    }
}

void
MpiSession::Distribute()
{
    // Simulator::Destroy frees the buffers that Enable made.
    if (MpiInterface::IsEnabled())
    {
        MpiInterface::Disable();
    }
    GlobalValue::Bind("SimulatorImplementationType", StringValue("ns3::DistributedSimulatorImpl"));
    MpiInterface::Enable(MPI_COMM_WORLD);
}

#else

namespace
{

void
Listen(Ptr<NetDevice> /* device */, const Callback<void, Ptr<Packet>>& /* callback */)
{
}

void
Transmit(Ptr<Packet> /* packet */, const Time& /* arrival */, uint32_t /* node */)
{
}

} // namespace

uint32_t
CountRanks()
{
    return 1;
}

uint32_t
GetOwnRank()
{
    return 0;
}

std::vector<std::string>
GatherFromRanks(const std::string& own)
{
    return {own};
}

struct RankAssembly::State
{
};

RankAssembly::RankAssembly() = default;

std::vector<std::string>
RankAssembly::Gather(const std::string& own, bool /* toAll */)
{
    return {own};
}

void
RankAssembly::Leave()
{
}

void
RankAssembly::Close()
{
}

MpiSession::MpiSession()
{
    if (IsLaunchedWithOthers())
    {
        throw InputError("mpirun started several processes, but this ns-3 was built without MPI; "
                         "utils/run-mpi builds one with it");
    }
}

void
MpiSession::Close()
{
}

void
MpiSession::Distribute()
{
}

#endif

RankAssembly::~RankAssembly() = default;

void
CheckRanksAgree(const std::string& own, const std::string& complaint)
{
    const std::vector<std::string> all = GatherFromRanks(own);
    for (size_t rank = 1; rank < all.size(); ++rank)
    {
        if (all[rank] != all[0])
        {
            throw InputError(Concat("MPI rank ", rank, " ", complaint, " than rank 0"));
        }
    }
}

RankLinks::RankLinks(const Time& delay, Receiver receiver)
    : m_delay(delay),
      m_receiver(std::move(receiver)),
      m_sent(CountRanks()),
      m_inboxes(CountRanks())
{
    NodeContainer gateways;
    for (uint32_t rank = 0; rank < m_sent.size(); ++rank)
    {
        gateways.Create(1, rank);
    }
    m_firstNode = gateways.Get(0)->GetId();
    for (uint32_t rank = 1; rank < m_sent.size(); ++rank)
    {
        const auto channel = CreateObject<SimpleChannel>();
        channel->SetAttribute("Delay", TimeValue(delay));
        for (uint32_t end : {rank - 1, rank})
        {
            const auto device = CreateObject<SimpleNetDevice>();
            device->SetAttribute("PointToPointMode", BooleanValue(true));
            gateways.Get(end)->AddDevice(device);
            device->SetChannel(channel);
            Listen(device, MakeCallback(&RankLinks::Receive, this));
        }
    }
}

void
RankLinks::Send(uint32_t rank, const std::string& bytes)
{
    for (size_t begin = 0; begin < bytes.size(); begin += PIECE_BYTES)
    {
        std::string piece;
        Pack(piece, PieceHeader{m_sent[rank]++, GetOwnRank(), begin + PIECE_BYTES >= bytes.size()});
        piece.append(bytes, begin, PIECE_BYTES);
        Transmit(Create<Packet>(reinterpret_cast<const uint8_t*>(piece.data()), piece.size()),
                 Simulator::Now() + m_delay,
                 m_firstNode + rank);
    }
}

void
RankLinks::Broadcast(const std::string& bytes)
{
    for (uint32_t rank = 0; rank < m_sent.size(); ++rank)
    {
        if (rank != GetOwnRank())
        {
            Send(rank, bytes);
        }
    }
}

void
RankLinks::Receive(Ptr<Packet> packet)
{
    std::string piece(packet->GetSize(), '\0');
    packet->CopyData(reinterpret_cast<uint8_t*>(piece.data()), piece.size());
    const auto header = Unpacker(piece).Take<PieceHeader>();
    // ns-3 polls several buffers, and so may reorder what one rank sent.
    Inbox& inbox = m_inboxes[header.rank];
    inbox.early.emplace(header.number, std::move(piece));
    while (!inbox.early.empty() && inbox.early.begin()->first == inbox.next)
    {
        const std::string next = std::move(inbox.early.extract(inbox.next++).mapped());
        inbox.partial.append(next, sizeof(PieceHeader));
        if (Unpacker(next).Take<PieceHeader>().last)
        {
            m_receiver(std::exchange(inbox.partial, {}));
        }
    }
}

} // namespace ns3::themis
