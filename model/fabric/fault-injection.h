// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_FAULT_INJECTION_H
#define THEMIS_FAULT_INJECTION_H

#include "fabric.h"
#include "model/topology/faults.h"

namespace ns3::themis
{

/// Schedules the faults of links, from now. Where they overlap their effects multiply.
void InjectFaults(std::vector<Fault> faults, Fabric& fabric);

} // namespace ns3::themis

#endif // THEMIS_FAULT_INJECTION_H
