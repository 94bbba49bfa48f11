// SPDX-License-Identifier: GPL-2.0-only

#include "transports.h"

#include "rdma/rdma-transport.h"
#include "tcp/tcp-transport.h"
#include "uet/uet-transport.h"

#include "ns3/string.h"

namespace ns3::themis
{

const Registry<TransportKind>&
GetTransports()
{
    static const Registry<TransportKind> registry = [] {
        Registry<TransportKind> all("transport");
        all.Add("rdma", std::make_shared<TransportKind>(RdmaTransport::GetKind()));
        all.Add("tcp", std::make_shared<TransportKind>(TcpTransport::GetKind()));
        all.Add("uet", std::make_shared<TransportKind>(UetTransport::GetKind()));
        return all;
    }();
    return registry;
}

void
CheckTransportAttribute(const std::string& fullName, const std::string& value)
{
    for (const std::string& name : GetTransports().GetNames())
    {
        if (const auto configure = GetTransports().Find(name).configure)
        {
            AttributeMap attributes = {{fullName, Create<StringValue>(value)}};
            configure(attributes);
        }
    }
}

} // namespace ns3::themis
