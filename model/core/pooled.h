// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_POOLED_H
#define THEMIS_POOLED_H

#include <boost/pool/pool_alloc.hpp>
#include <memory>

namespace ns3::themis
{

/// Like std::make_shared, for objects that come and go by the million, in one thread.
template <typename T, typename... Arguments>
std::shared_ptr<T>
MakePooled(Arguments&&... arguments)
{
    constexpr unsigned FIRST_BLOCK = 32;
    constexpr unsigned LARGEST_BLOCK = 1024; // In objects.
    using Allocator = boost::fast_pool_allocator<T,
                                                 boost::default_user_allocator_new_delete,
                                                 boost::details::pool::null_mutex,
                                                 FIRST_BLOCK,
                                                 LARGEST_BLOCK>;
    return std::allocate_shared<T>(Allocator(), std::forward<Arguments>(arguments)...);
}

} // namespace ns3::themis

#endif // THEMIS_POOLED_H
