// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_RDMA_TRANSPORT_H
#define THEMIS_RDMA_TRANSPORT_H

#include "model/transport/transports.h"
#include "rdma-receiver.h"
#include "rdma-sender.h"

namespace ns3::themis
{

/**
 * Messages over reliable connections, after RoCEv2.
 *
 * Each port serves a message for one quantum, and then the SendScheduler chooses again. The
 * packets of a connection are numbered in the order in which they leave, and acknowledged
 * cumulatively. Where several ports lead to a peer, a message is cut into a stripe for each, and
 * one that is spread into stripes for all paths.
 *
 * This class has the attributes, and passes each event to the part whose job it is.
 */
class RdmaTransport : public MessageTransport, protected FabricEndpoint
{
  public:
    static TypeId GetTypeId();
    static TransportKind GetKind();

    Counters GetCounters() const override;
    bool SendsInPlace() const override;
    bool LoadsPathsEvenly(bool spread) const override;
    bool IsPaced() const override;
    bool ReachesSwitches() const override;
    uint32_t GetSwitch(uint32_t dimension, uint32_t turn) const override;
    uint32_t GetPacketPayload() const override;
    uint32_t GetQuantumPackets() const override;
    uint64_t GetProgress() const override;
    std::string DescribeTrouble(uint32_t peer) const override;

    // For the parts.

    /// Reports that a peer does not answer. \param effort such as "10 retries"
    void GiveUp(uint32_t peer, const std::string& effort);
    using MessageTransport::Deliver;
    using MessageTransport::GetEarlyBytes;
    using MessageTransport::IsHeld;
    using MessageTransport::Judge;
    using MessageTransport::NoteArriving;

  protected:
    /// Gives each node a transport of this class, or of one derived from it.
    /// \param prepare called for each, before it is attached \return those of the switches
    static std::vector<Ptr<MessageTransport>> InstallEach(
        const ObjectFactory& factory,
        const NodeContainer& npus,
        const NodeContainer& switches,
        const std::function<void(RdmaTransport&)>& prepare);
    virtual void Attach(Ptr<FabricSwitch> nic);

    void DoDispose() override;
    void DoSend(Message message, SentCallback sent) override;
    void Reconsider(uint32_t peer) override;

    void Accept(const Frame& packet, uint32_t port, Tick now) override;
    bool IsNext(const Frame& packet, uint32_t port) override;
    void AcceptTrain(const Frame& first, uint32_t count, uint32_t port, Tick now) override;
    void AcceptOutOfBand(const std::string& packed) override;
    bool Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now) override;
    void NoteDeparture(const Run& run, Tick time) override;
    void Prefetch(uint32_t port, int depth) const override;
    void NoteLinkChange() override;
    void Refresh() override;
    void Wake(Tick now) override;

    const RdmaConfig& GetConfig() const
    {
        return m_config;
    }

    MessageTable& GetMessages()
    {
        return m_messages;
    }

    SendScheduler& GetScheduler()
    {
        return m_scheduler;
    }

    /// \return the attribute CongestionControl
    const std::string& GetControllerName() const
    {
        return m_controllerName;
    }

  private:
    static void Configure(AttributeMap& attributes);
    static std::vector<Ptr<MessageTransport>> Install(const NodeContainer& npus,
                                                      const NodeContainer& switches,
                                                      const AttributeMap& attributes);

    bool m_stale = false; ///< routes have changed
    bool m_exact = false; ///< the node keeps to the simulator's clock, for the controllers' traces
    QueuePairTable::ControllerTrace m_newControllerTrace;
    RdmaConfig m_config;
    QueuePairTable m_queuePairs{m_config, m_newControllerTrace};
    RdmaReceiver m_receiver{m_config, *this, m_messages};
    SendScheduler m_scheduler{m_config, *this, m_sender};
    LossRecovery m_recovery{m_config, *this, m_queuePairs, m_scheduler};
    CallbackWatch m_watch{m_config};
    RdmaSender
        m_sender{m_config, *this, m_queuePairs, m_messages, m_scheduler, m_recovery, m_watch};
    MessageTable m_messages{m_config};

    // Attributes, which Attach turns into m_config.
    uint32_t m_ackInterval = 0;
    uint32_t m_quantumBytes = 0;
    uint32_t m_retryLimit = 0;
    Time m_minTimeout;
    std::string m_recoveryName;
    std::string m_controllerName;
};

} // namespace ns3::themis

#endif // THEMIS_RDMA_TRANSPORT_H
