// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PATTERN_H
#define THEMIS_PATTERN_H

#include "model/topology/symmetry.h"
#include "themis-collective-algorithm.h"

#include <functional>
#include <map>

namespace ns3::themis
{

/// A piece of the buffer on its way between two members, as one of them sees it.
struct Transfer
{
    uint32_t peer; ///< the member at the other end; the group's size stands for its switch
    CollectiveAlgorithm::Piece piece;
    uint32_t label; ///< the same at both ends, and another for each transfer between the two
};

/// What one member does in one step. Its next starts when all of `receives` have arrived, or if
/// there are none, when its sends have left.
struct Step
{
    std::vector<Transfer> sends; ///< in the order of sending
    std::vector<Transfer> receives;
};

/// What one member has for another in an all-to-all.
struct Block
{
    uint32_t source;
    uint32_t destination;
};

using SendList = std::vector<CollectiveAlgorithm::Send>;

/// Who sends what to whom in one group, for one purpose. Run backwards, it serves the opposite.
class Pattern
{
  public:
    virtual ~Pattern() = default;

    /// \param size members in the group; at least 2
    virtual uint32_t CountSteps(uint32_t size, uint32_t member) const = 0;

    /// \return whether every step sends as much, over as many links, as the first
    virtual bool RepeatsFirstStep() const
    {
        return false;
    }

    /// \return whether each member, and the one whose number has a digit turned on by one, do the
    /// same to the peers and shares that stand alike to them
    virtual bool IsInvariant(uint32_t /* size */, const Symmetry::Digit& /* digit */) const
    {
        return false;
    }

    /// \return whether members talk only to the next and the one before
    virtual bool IsNeighbourly(uint32_t size) const
    {
        return size <= 3;
    }

    /// \return all transfers by rising step, or null if all members do alike in each step
    virtual const SendList* GetList(uint32_t /* size */) const
    {
        return nullptr;
    }

    /// \return what a transfer of an all-to-all carries, or null if that is just the sender's block
    ///         for the receiver \param label the transfer's, which is its place in GetList
    virtual const std::vector<Block>* GetBlocks(uint32_t /* size */, uint32_t /* label */) const
    {
        return nullptr;
    }

    /// Replaces `out` by one of a member's steps.
    void GetStep(bool reversed, uint32_t size, uint32_t member, uint32_t step, Step& out) const;

  private:
    virtual void AddTransfers(uint32_t size, uint32_t member, uint32_t step, Step& out) const = 0;
};

/// A pattern that is given as a list. Each member leaves out the steps in which it has no part.
class ListedPattern : public Pattern
{
  public:
    using Lister = std::function<SendList(uint32_t size)>;

    /// \param name for messages \param hasSwitch whether the list may name the group's switch
    ListedPattern(std::string name, Lister lister, bool hasSwitch = false);

    /// \throws InputError if the list is too long, or names what the group lacks
    uint32_t CountSteps(uint32_t size, uint32_t member) const override;
    const SendList* GetList(uint32_t size) const override;

  protected:
    std::string m_name;

  private:
    struct Table
    {
        SendList list;
        std::vector<std::vector<Step>> steps; ///< by member
    };

    void AddTransfers(uint32_t size, uint32_t member, uint32_t step, Step& out) const override;
    const Table& GetTable(uint32_t size) const;
    void Check(const CollectiveAlgorithm::Send& send, uint32_t size) const;

    Lister m_lister;
    bool m_hasSwitch;
    mutable std::map<uint32_t, Table> m_tables; ///< by size
};

/// An all-to-all that is given as a list, in which members may forward the blocks of others.
class ListedAllToAll : public ListedPattern
{
  public:
    using ListedPattern::ListedPattern;

    /// \throws InputError if the list slices a share, or leaves a block short of its destination
    const std::vector<Block>* GetBlocks(uint32_t size, uint32_t label) const override;

  private:
    using Loads = std::vector<std::vector<Block>>; ///< by label

    /// Plays the list through, to learn which blocks each send takes along.
    Loads Follow(uint32_t size) const;

    mutable std::map<uint32_t, Loads> m_loads; ///< by size
};

} // namespace ns3::themis

#endif // THEMIS_PATTERN_H
