// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LOAD_BALANCERS_H
#define THEMIS_LOAD_BALANCERS_H

#include "model/core/registry.h"

#include "ns3/themis-load-balancer.h"

namespace ns3::themis
{

const Registry<LoadBalancer::Factory>& GetBalancers();

} // namespace ns3::themis

#endif // THEMIS_LOAD_BALANCERS_H
