// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_TRANSPORTS_H
#define THEMIS_TRANSPORTS_H

#include "attribute-map.h"
#include "model/core/registry.h"

#include "ns3/node-container.h"
#include "ns3/themis-message-transport.h"

namespace ns3::themis
{

class Fabric;

/// What helpers and settings need to know of one kind of MessageTransport.
struct TransportKind
{
    TypeId type;
    /// It runs on ns-3's IP stack: single packets, one path, its own congestion control, one
    /// process.
    bool onIp;
    bool inSwitches; ///< switches can reduce with it

    /// Aggregates a transport to each NPU of a finished fabric.
    /// \param switches those that reduce; none unless `inSwitches`
    /// \return a transport for each of the switches
    std::vector<Ptr<MessageTransport>> (*install)(const NodeContainer& npus,
                                                  const NodeContainer& switches,
                                                  const AttributeMap& attributes);

    /// Checks the transport's attributes before the fabric is built, and adds those that it wants
    /// of the fabric. It may be null. \throws InputError
    void (*configure)(AttributeMap& attributes) = nullptr;

    /// Sets up the ports of a fabric whose links are built, in all processes alike. It may be null.
    /// \throws InputError
    void (*equip)(Fabric& fabric, const AttributeMap& attributes) = nullptr;
};

const Registry<TransportKind>& GetTransports();

/**
 * Refuses a value that an attribute's checker lets pass but its transport would not, such as the
 * name of no kind of recovery. It ignores attributes that are not a transport's.
 * \throws InputError
 */
void CheckTransportAttribute(const std::string& fullName, const std::string& value);

} // namespace ns3::themis

#endif // THEMIS_TRANSPORTS_H
