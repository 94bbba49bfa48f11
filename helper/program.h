// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PROGRAM_H
#define THEMIS_PROGRAM_H

#include <functional>
#include <string>
#include <vector>

namespace ns3::themis
{

/**
 * The whole of themis-sim: reads the flags, runs the sweep and writes the results.
 * \param command the program's name and its arguments
 * \return the exit status: 0 done, 2 bad input, 3 a run failed or results could not be stored
 */
int RunProgram(const std::vector<std::string>& command);

/// \return the work's exit status, or the one for what it throws, which is reported under the name
int RunGuarded(const std::string& name, const std::function<int()>& work);

} // namespace ns3::themis

#endif // THEMIS_PROGRAM_H
