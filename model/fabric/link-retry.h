// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_LINK_RETRY_H
#define THEMIS_LINK_RETRY_H

#include "port.h"

namespace ns3::themis
{

/**
 * Link-level retry, which is go-back-N on one link. The receiver discards all from a corrupted
 * frame on, and the sender hears of that a round trip later and starts again there. So the frame
 * and all behind it are late by that much, and keep their order. This holds the port for that time,
 * in place of sending frames that are bound to be discarded.
 *
 * \param frame it has just begun to leave
 * \return false if it was corrupted every time
 */
bool ReplayUntilIntact(Port& port, const Frame& frame);

} // namespace ns3::themis

#endif // THEMIS_LINK_RETRY_H
