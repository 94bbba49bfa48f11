// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_EXPLAINER_H
#define THEMIS_EXPLAINER_H

#include "helper/settings/run-settings.h"

#include "ns3/event-id.h"

namespace ns3::themis
{

class Fabric;

/// Follows a simulation's critical path, and says where its time has gone.
class Explainer
{
  public:
    /// It watches from now until Simulator::Destroy. \param settings must outlive it
    Explainer(const RunSettings& settings, Fabric& fabric);
    Explainer(const Explainer&) = delete;
    ~Explainer();

    /// The last job has ended, now.
    void NoteEnd();

    /// \param result of the run, with any iterations that were skipped \return none if it has
    /// failed
    std::optional<Explanation> Explain(const RunResult& result) const;

  private:
    struct Logs;

    void Close();

    const RunSettings& m_settings;
    Fabric& m_fabric;
    std::unique_ptr<Logs> m_logs;
    EventId m_closing;
};

} // namespace ns3::themis

#endif // THEMIS_EXPLAINER_H
