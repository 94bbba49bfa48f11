// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SWITCH_REDUCER_H
#define THEMIS_SWITCH_REDUCER_H

#include "collective-content.h"

#include <map>
#include <tuple>

namespace ns3::themis
{

/**
 * The part of a switch that adds up messages and copies the sum, aggregated to its node. It knows
 * no plan: each message says what to do with it. It waits for whole messages, takes no time to add,
 * and has room for any number of sums.
 */
class SwitchReducer : public Object
{
  public:
    static TypeId GetTypeId();

    /// \param transport attached to the switch
    explicit SwitchReducer(Ptr<MessageTransport> transport);

    Ptr<MessageTransport> GetTransport() const;

  private:
    /// Context, id, and the first target, which tells apart groups that share the switch.
    using Key = std::tuple<uint64_t, uint64_t, uint32_t>;

    void DoDispose() override;
    void Claim(const Message& message);
    void Add(const Message& message);

    Ptr<MessageTransport> m_transport;
    std::map<Key, std::shared_ptr<CollectiveContent>> m_sums; ///< `parts` counts those to come
};

/// \param node or any object that is aggregated to it
/// \return the transport of an NPU or of a switch that reduces, or else null
Ptr<MessageTransport> FindTransport(const Object& node);

} // namespace ns3::themis

#endif // THEMIS_SWITCH_REDUCER_H
