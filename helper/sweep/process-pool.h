// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PROCESS_POOL_H
#define THEMIS_PROCESS_POOL_H

#include <functional>
#include <string>
#include <vector>

namespace ns3::themis
{

/// Work for a process of its own.
struct Task
{
    using Progress = std::function<void(double done)>;

    double weight; ///< in proportion to the time that it takes
    std::function<void(const Progress&)> work;
};

/// How a Task ended.
struct Outcome
{
    std::string error;     ///< empty if it returned
    bool badInput = false; ///< it threw InputError
};

/// Thrown when the user has stopped the program, once no child is left.
struct Interrupted
{
    int signal;
};

/**
 * Runs each task in a child process, some at a time, behind one progress bar. A task that throws or
 * dies does not disturb the others, and no child outlives this process.
 */
std::vector<Outcome> RunInProcesses(const std::vector<Task>& tasks, uint32_t processes);

/// Runs the tasks in turn in this process, which MPI needs. Only an InputError is survived.
std::vector<Outcome> RunHere(const std::vector<Task>& tasks);

/// \return how many processors this process may use
uint32_t CountProcessors();

} // namespace ns3::themis

#endif // THEMIS_PROCESS_POOL_H
