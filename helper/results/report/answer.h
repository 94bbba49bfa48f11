// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_ANSWER_H
#define THEMIS_ANSWER_H

#include "helper/results/results.h"

namespace ns3::themis
{

/// What a sweep comes to.
struct Answer
{
    std::string text; ///< a few sentences
    size_t run = 0;   ///< the one that they are most about
};

Answer FindAnswer(const Results& results);

} // namespace ns3::themis

#endif // THEMIS_ANSWER_H
