// SPDX-License-Identifier: GPL-2.0-only

#include "node-context.h"

#include "model/core/hash.h"
#include "model/core/text.h"

#include "ns3/nstime.h"
#include "ns3/rng-seed-manager.h"

namespace ns3::themis
{

std::string
NodeContext::GetName() const
{
    return fabric->GetRoutes().GetNetwork().GetName(number);
}

std::string
NodeContext::Describe(const Port& port) const
{
    return Concat(TimeStep(GetNow()).GetPicoSeconds(), "ps ", GetName(), " port ", port.index, " ");
}

void
NodeContext::SetStream(int64_t stream)
{
    m_stream = stream;
    m_random = nullptr;
    salt = Mix(Mix(RngSeedManager::GetSeed(), RngSeedManager::GetRun()), stream);
}

double
NodeContext::Draw()
{
    fabric->BreakSymmetry("a switch marks or drops packets by chance");
    if (!m_random)
    {
        m_random = CreateObject<UniformRandomVariable>();
        m_random->SetStream(m_stream);
    }
    return m_random->GetValue();
}

} // namespace ns3::themis
