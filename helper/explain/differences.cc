// SPDX-License-Identifier: GPL-2.0-only

#include "differences.h"

namespace ns3::themis
{

std::vector<std::string>
ExplainDifferences(const Results& /* results */)
{
    return {};
}

} // namespace ns3::themis
