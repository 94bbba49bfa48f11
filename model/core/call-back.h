// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_CALL_BACK_H
#define THEMIS_CALL_BACK_H

#include <functional>

namespace ns3::themis
{

/// For Simulator::Schedule, which in older releases of ns-3 takes no function objects.
inline void
CallBack(const std::function<void()>& function)
{
    function();
}

} // namespace ns3::themis

#endif // THEMIS_CALL_BACK_H
