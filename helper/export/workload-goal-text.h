// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_WORKLOAD_GOAL_TEXT_H
#define THEMIS_WORKLOAD_GOAL_TEXT_H

#include "helper/files/output-file.h"

#include <array>
#include <map>
#include <vector>

namespace ns3::themis
{

/// Writes the statements of a GOAL schedule, or only counts them. Every member may throw.
class GoalText
{
  public:
    /// An instant on the rank in hand: the end of the operation with this number.
    using Point = uint32_t;
    static constexpr Point START = 0;

    /// The same at the two ends of a message, and for no other between them.
    using Identity = std::array<uint64_t, 4>;

    /// The CPUs before this are the units of Operation. It never computes, and so delays nothing.
    static constexpr uint32_t MESSAGE_CPU = 4;
    static constexpr uint32_t REDUCING_CPU = 5;

    /// What every file starts with.
    static const std::string HEADING;

    /// \param file null to count
    GoalText(OutputFile* file, uint32_t ranks);

    void BeginRank(uint32_t rank);
    void EndRank();

    /// \return a CPU for delays that overlap all else. It comes round again after some hundred.
    uint32_t TakeCpu();

    /// Leaves out what rounds to no time.
    Point Calc(double ps, uint32_t cpu, Point after);
    /// A calc on a CPU of its own.
    Point Delay(double ps, Point after);
    /// \return the latest of them
    Point Join(std::vector<Point> points);
    Point Exchange(bool sends,
                   uint64_t bytes,
                   uint32_t peer,
                   const Identity& identity,
                   Point after);

    uint64_t CountOperations() const
    {
        return m_operations;
    }

  private:
    /// Counts an operation, and begins its line. \return whether text is wanted
    bool Begin();
    void Require(Point earlier);

    OutputFile* m_file;
    std::string m_text; ///< that is yet to be written
    uint64_t m_operations = 0;
    /// Of the messages of which one end has been written, by sender, receiver and identity.
    std::map<std::tuple<uint32_t, uint32_t, Identity>, uint32_t> m_tags;
    uint32_t m_nextTag = 0;
    uint32_t m_rank = 0;
    Point m_last = START;
    uint32_t m_turn = 0; ///< of TakeCpu
};

} // namespace ns3::themis

#endif // THEMIS_WORKLOAD_GOAL_TEXT_H
