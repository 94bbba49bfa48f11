// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_SYMMETRY_H
#define THEMIS_SYMMETRY_H

#include "links.h"
#include "network-graph.h"

#include <array>
#include <functional>

namespace ns3::themis
{

class Routes;

/**
 * A group of renumberings of the NPUs, each of which maps a network onto itself. An NPU's number is
 * read as digits, of which some may be turned, each by itself. An exclusive-or turns bits.
 *
 * NPUs that differ only in those digits form a class. The one in which they are all 0 represents
 * it.
 */
class Symmetry
{
  public:
    /// A part of an NPU's coordinate in one dimension.
    struct Digit
    {
        uint32_t stride;
        uint32_t size;

        uint32_t Of(uint32_t number) const
        {
            return number / stride % size;
        }

        /// \return the number in which this digit is so much higher, round to 0
        uint32_t Turn(uint32_t number, uint32_t by = 1) const
        {
            return number + ((Of(number) + by) % size - Of(number)) * stride;
        }

        bool IsWithin(const Digit& other) const
        {
            return stride % other.stride == 0 && other.stride * other.size % (stride * size) == 0;
        }

        bool IsApartFrom(const Digit& other) const
        {
            return stride % (other.stride * other.size) == 0 || other.stride % (stride * size) == 0;
        }
    };

    /// A port of the network's graph.
    struct End
    {
        uint32_t node;
        uint32_t port;
    };

    /// Leaves each NPU in a class of its own.
    Symmetry() = default;

    /**
     * Takes from each dimension the digits that its wiring allows and that pass a test.
     * \pre every dimension is a Ring, a Mesh, an FC or a Switch, and the network is no edge list
     */
    Symmetry(const Topology& topology, const std::function<bool(const Digit&)>& holds);

    /// \return how many NPUs a class has
    uint32_t GetOrder() const;
    /// \return how many of them are in one group of a dimension
    uint32_t GetOrder(uint32_t dimension) const;
    /// \return whether in a dimension the coordinates of one class lie between those of another
    bool Interleaves(uint32_t dimension) const;

    /// \return whether no part of a digit is turned
    bool Spares(const Digit& digit) const;

    /// \return an NPU's number after the renumbering that takes `origin` to its representative
    uint32_t Renumber(uint32_t npu, uint32_t origin) const;

    bool Represents(uint32_t npu) const
    {
        return Renumber(npu, npu) == npu;
    }

    /// \return the port that represents one end of a link
    End Fold(Routes& routes, const GraphLink& link, int end) const;

    /// \return whether a link is simulated. One whose first end is not has an image that is.
    bool Represents(const GraphLink& link) const
    {
        return Represents(link.nodes[0]);
    }

  private:
    std::vector<Digit> m_digits;
    std::array<uint32_t, MAX_DIMENSIONS> m_orders{1, 1, 1, 1, 1, 1, 1, 1};
    std::array<bool, MAX_DIMENSIONS> m_interleaves{};
};

} // namespace ns3::themis

#endif // THEMIS_SYMMETRY_H
