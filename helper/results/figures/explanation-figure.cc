// SPDX-License-Identifier: GPL-2.0-only

#include "explanation-figure.h"

namespace ns3::themis
{

std::vector<Figure>
DrawExplanations(const Results& /* results */)
{
    return {};
}

} // namespace ns3::themis
