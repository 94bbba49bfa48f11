// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_UET_TRANSPORT_H
#define THEMIS_UET_TRANSPORT_H

#include "model/transport/rdma/rdma-transport.h"
#include "uet-receiver.h"
#include "uet-sender.h"

namespace ns3::themis
{

/**
 * Messages over Ultra Ethernet's reliable, unordered connections. Each packet takes a path of its
 * own, and a full queue trims it in place of pausing its sender.
 *
 * A message that keeps to links with credits, such as NVLink, is not Ethernet's business. It goes
 * as it does with RdmaTransport, so that the two transports differ only between servers.
 *
 * This class has the attributes, and passes each event to the part whose job it is.
 */
class UetTransport : public RdmaTransport
{
  public:
    static inline const std::vector<std::string> CONTROL_NAMES = {"nscc", "rccc", "both"};

    /// Of the trace source Window.
    using WindowTracedCallback = void (*)(uint32_t peer, uint32_t connection, double bytes);

    static TypeId GetTypeId();
    static TransportKind GetKind();

    Counters GetCounters() const override;
    bool LoadsPathsEvenly(bool spread) const override;
    bool IsPaced() const override;
    uint64_t GetProgress() const override;

    // For the parts.

    /// Has a port pull packets.
    void OfferData(uint32_t port, uint8_t dataClass);

    void NoteWindow(const UetSource& source) const
    {
        if (m_traced)
        {
            m_windowTrace(source.peer, source.number, source.nscc.GetWindow());
        }
    }

  private:
    static void Configure(AttributeMap& attributes);
    /// \throws InputError
    static UetSettings ReadSettings(const AttributeMap& attributes);
    static void Equip(Fabric& fabric, const AttributeMap& attributes);
    static std::vector<Ptr<MessageTransport>> Install(const NodeContainer& npus,
                                                      const NodeContainer& switches,
                                                      const AttributeMap& attributes);
    void Attach(Ptr<FabricSwitch> nic) override;

    void DoSend(Message message, SentCallback sent) override;
    void Reconsider(uint32_t peer) override;

    void Accept(const Frame& packet, uint32_t port, Tick now) override;
    bool Pull(uint32_t port, uint8_t dataClass, Run& run, Tick now) override;
    void Refresh() override;
    void Wake(Tick now) override;

    bool m_rerouted = false;
    bool m_traced = false;
    bool m_hasRdma = false; ///< some message has gone that way
    UetContext m_context;
    UetScheduler m_ports{m_context, *this, m_uetSender};
    UetConnectionTable m_connections{m_context, m_ports};
    UetLossDetector m_detector{m_context, *this, m_uetSender, m_ports};
    UetSender m_uetSender{m_context, *this, GetMessages(), m_connections, m_ports, m_detector};
    CreditPacer m_pacer{m_context};
    UetReceiver m_uetReceiver{m_context, *this, GetMessages(), m_pacer};
    /// By port: the packets sent since RDMA had a quantum there.
    std::vector<uint32_t> m_runs;
    TracedCallback<uint32_t, uint32_t, double> m_windowTrace;

    // Attributes, which Attach turns into m_context.
    std::string m_balancer;
    std::string m_headers;
    std::string m_lossDetection;
    uint32_t m_entropies = 0;
    uint32_t m_ackBytes = 0;
    bool m_trims = false;
    double m_queueBdps = 0;
    double m_markFrom = 0;
    double m_markAll = 0;
    Time m_target;
    Time m_timeout;
};

} // namespace ns3::themis

#endif // THEMIS_UET_TRANSPORT_H
