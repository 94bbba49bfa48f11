// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_REMOTE_PAUSES_H
#define THEMIS_REMOTE_PAUSES_H

#include "model/fabric/fabric.h"

namespace ns3::themis
{

/**
 * Gives the idle copies of remote nodes the pauses of the real ones, and a frame from each port
 * and class that waits behind those. Then DescribePauseCycle can follow a cycle through all ranks.
 * Every rank must call this, and simulate no further.
 */
void CopyRemotePauses(Fabric& fabric);

} // namespace ns3::themis

#endif // THEMIS_REMOTE_PAUSES_H
