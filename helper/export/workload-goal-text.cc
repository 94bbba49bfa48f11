// SPDX-License-Identifier: GPL-2.0-only

#include "workload-goal-text.h"

#include "workload-unrolled.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ns3::themis
{

namespace
{

/// LogGOPSim keeps a CPU's number in a byte, and their count too.
constexpr uint32_t GOAL_CPUS = 255;
constexpr size_t GOAL_BLOCK_BYTES = 1 << 16;

} // namespace

const std::string GoalText::HEADING = "// Written by themis. Times are in nanoseconds.\n";

GoalText::GoalText(OutputFile* file, uint32_t ranks)
    : m_file(file),
      m_text(HEADING + "num_ranks " + std::to_string(ranks) + "\n")
{
}

void
GoalText::BeginRank(uint32_t rank)
{
    m_rank = rank;
    m_last = START;
    m_turn = 0;
    m_text += "\nrank " + std::to_string(rank) + " {\n";
}

void
GoalText::EndRank()
{
    if (m_file)
    {
        m_file->Write(m_text + "}\n");
    }
    m_text.clear();
}

uint32_t
GoalText::TakeCpu()
{
    return REDUCING_CPU + 1 + m_turn++ % (GOAL_CPUS - REDUCING_CPU - 1);
}

bool
GoalText::Begin()
{
    CheckExported(static_cast<double>(++m_operations));
    ++m_last;
    if (!m_file)
    {
        return false;
    }
    if (m_text.size() > GOAL_BLOCK_BYTES)
    {
        m_file->Write(m_text);
        m_text.clear();
    }
    m_text += "l" + std::to_string(m_last) + ": ";
    return true;
}

void
GoalText::Require(Point earlier)
{
    if (earlier != START)
    {
        m_text += "l" + std::to_string(m_last) + " requires l" + std::to_string(earlier) + "\n";
    }
}

GoalText::Point
GoalText::Calc(double ps, uint32_t cpu, Point after)
{
    const int64_t ns = std::llround(ps / 1000);
    if (ns <= 0)
    {
        return after;
    }
    if (Begin())
    {
        m_text += "calc " + std::to_string(ns) + " cpu " + std::to_string(cpu) + "\n";
        Require(after);
    }
    return m_last;
}

GoalText::Point
GoalText::Delay(double ps, Point after)
{
    return ps > 0 ? Calc(ps, TakeCpu(), after) : after;
}

GoalText::Point
GoalText::Join(std::vector<Point> points)
{
    std::sort(points.begin(), points.end());
    points.erase(std::unique(points.begin(), points.end()), points.end());
    if (points.size() < 2 || (points.size() == 2 && points[0] == START))
    {
        return points.empty() ? START : points.back();
    }
    if (Begin())
    {
        m_text += "calc 0 cpu " + std::to_string(MESSAGE_CPU) + "\n";
        for (const Point point : points)
        {
            Require(point);
        }
    }
    return m_last;
}

GoalText::Point
GoalText::Exchange(bool sends, uint64_t bytes, uint32_t peer, const Identity& identity, Point after)
{
    if (Begin())
    {
        const auto [entry, fresh] =
            m_tags.try_emplace({sends ? m_rank : peer, sends ? peer : m_rank, identity}, m_nextTag);
        m_text += (sends ? "send " : "recv ") + std::to_string(bytes) +
                  (sends ? "b to " : "b from ") + std::to_string(peer) + " tag " +
                  std::to_string(entry->second) + " cpu " + std::to_string(MESSAGE_CPU) + "\n";
        fresh ? void(++m_nextTag) : void(m_tags.erase(entry));
        Require(after);
    }
    return m_last;
}

} // namespace ns3::themis
