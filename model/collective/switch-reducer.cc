// SPDX-License-Identifier: GPL-2.0-only

#include "switch-reducer.h"

#include <utility>

namespace ns3::themis
{

NS_OBJECT_ENSURE_REGISTERED(SwitchReducer);

TypeId
SwitchReducer::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::themis::SwitchReducer").SetParent<Object>().SetGroupName("Themis");
    return tid;
}

SwitchReducer::SwitchReducer(Ptr<MessageTransport> transport)
    : m_transport(transport)
{
    m_transport->TraceConnectWithoutContext("Rx", MakeCallback(&SwitchReducer::Claim, this));
}

Ptr<MessageTransport>
SwitchReducer::GetTransport() const
{
    return m_transport;
}

void
SwitchReducer::DoDispose()
{
    m_transport->Dispose();
    m_sums.clear();
    Object::DoDispose();
}

void
SwitchReducer::Claim(const Message& message)
{
    m_transport->Receive(message.source, message.tag, [this](const Message& same) { Add(same); });
}

void
SwitchReducer::Add(const Message& message)
{
    std::optional<CollectiveContent> storage;
    const CollectiveContent& part = CollectiveContent::Of(message, storage);
    const auto [entry, first] =
        m_sums.try_emplace({message.tag.context, message.tag.id, part.targets[0]});
    if (first)
    {
        entry->second = std::make_shared<CollectiveContent>(part);
    }
    CollectiveContent& sum = *entry->second;
    if (!first)
    {
        sum.contributions = AddContributions(sum.contributions, part.contributions);
    }
    if (part.fingerprint != sum.fingerprint)
    { // The targets then report that the NPUs disagree.
        sum.fingerprint = 0;
        sum.plan = nullptr;
    }
    if (--sum.parts > 0)
    {
        return;
    }
    const std::vector<uint32_t> targets = std::exchange(sum.targets, {});
    Message result = message;
    result.tag.id = sum.resultId;
    result.awaitsAck = true;
    result.content = std::move(m_sums.extract(entry).mapped());
    for (uint32_t target : targets)
    {
        result.destination = target;
        m_transport->Send(result);
    }
}

Ptr<MessageTransport>
FindTransport(const Object& node)
{
    const auto reducer = node.GetObject<SwitchReducer>();
    return reducer ? reducer->GetTransport() : node.GetObject<MessageTransport>();
}

} // namespace ns3::themis
