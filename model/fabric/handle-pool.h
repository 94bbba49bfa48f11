// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_HANDLE_POOL_H
#define THEMIS_HANDLE_POOL_H

#include "ns3/assert.h"

#include <cstdint>
#include <vector>

namespace ns3::themis
{

/// Values that frames refer to by a handle, which is never 0. The one that was released last is
/// used next, since it is still in the cache.
template <typename Value>
class HandlePool
{
  public:
    /// \return a handle, whose value is as it was released
    uint32_t Allocate()
    {
        if (m_released.empty())
        {
            m_values.emplace_back();
            return m_values.size();
        }
        const uint32_t handle = m_released.back();
        m_released.pop_back();
        return handle;
    }

    /// The reference lasts until the next Allocate.
    Value& operator[](uint32_t handle)
    {
        NS_ASSERT(handle != 0 && handle <= m_values.size());
        return m_values[handle - 1];
    }

    void Release(uint32_t handle)
    {
        m_released.push_back(handle);
    }

  private:
    std::vector<Value> m_values;
    std::vector<uint32_t> m_released;
};

} // namespace ns3::themis

#endif // THEMIS_HANDLE_POOL_H
