// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SOURCE_PORTS_H
#define THEMIS_SOURCE_PORTS_H

#include "model/fabric/fabric.h"
#include "model/fabric/frame.h"

namespace ns3::themis
{

// A host that knows how its switches hash can steer a connection by its UDP source port, while the
// switches do plain ECMP. Paths are numbered by their choices, the first varying fastest.

/// The equal paths from one port of an NPU to a peer.
struct EqualPaths
{
    uint32_t count = 1;
    uint32_t first = 0; ///< to start with, which differs among the NPUs of a leaf
};

EqualPaths FindEqualPaths(Fabric& fabric, uint32_t npu, uint32_t port, uint32_t peer);

/// \param packet of the connection \return a Frame::entropy with which it takes a path
uint16_t FindSourcePort(Fabric& fabric, Frame packet, uint32_t port, uint32_t path);

} // namespace ns3::themis

#endif // THEMIS_SOURCE_PORTS_H
