// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_PROGRAM_RUN_H
#define THEMIS_PROGRAM_RUN_H

#include "executor.h"
#include "program-check.h"

namespace ns3::themis
{

class CollectiveEngine;

/// \return what a whole channel takes to copy a byte
double GetPsPerByte(const GpuCosts& costs, Protocol protocol, Lane::Task task);

/**
 * One NPU's part in a Program, as a GPU's kernel does it.
 *
 * An action waits for its slices, and for credit on the pipes that it sends to. It then pays a step
 * and copies the slice. Within a server the copy is the sending, so the lane also waits until the
 * slice has left. What goes to another server or to a switch is sent from a buffer afterwards.
 */
class ProgramRun : public Executor
{
  public:
    /// How it differs from a collective, if it is one end of a single send.
    struct Single
    {
        std::array<uint32_t, 2> npus; ///< the sender and the receiver
        bool eager;                   ///< it needs no credit
    };

    /// \param done called with whether the result was verified; it must not destroy the run at once
    ProgramRun(CollectiveEngine& engine,
               Order order,
               std::function<void(bool)> done,
               std::optional<Single> single = std::nullopt);

    void Start() override;
    void ListWaits(std::vector<CollectiveWait>& waits) const override;

  private:
    /// The state of a Pipe.
    struct End
    {
        uint32_t npu = 0;
        bool remote = false;
        bool awaited = false;          ///< a slice or a credit from there
        bool owed = false;             ///< the sender wants credit for the slice in hand
        uint32_t connection = 0;       ///< counts this rank's pipes with the same peer
        uint32_t slices = 0;           ///< so far
        uint32_t total = 0;            ///< that are to be sent
        std::vector<Message> filled{}; ///< pieces in a buffer, which leave once their step is whole
    };

    /// The state of a Lane.
    struct Worker
    {
        ProgramRun* run;
        Lane lane;
        std::vector<End> in{};
        std::vector<End> out{};
        double psPerByte = 0;
        /// Of its messages, without and with the wish for credit.
        std::array<std::shared_ptr<const CollectiveContent>, 2> contents{};
        uint64_t next = 0; ///< the number of the action in hand
        Action action{};
        uint32_t missing = 0; ///< of what the action waits for, before or after its copy
        Time written{};       ///< when the senders have finished writing its slices
        uint64_t tokens = 0;
        bool held = false; ///< by the lane behind it
    };

    End Connect(const Pipe& pipe, uint32_t channel) const;
    /// Takes up the next action that has bytes.
    void Advance(Worker& worker);
    void Accept(Worker& worker, uint32_t pipe, const Message& message);
    /// Counts off one of the things that an action needs.
    void Supply(Worker& worker);
    void Copy(Worker* worker);
    void EndCopy(Worker* worker);
    /// Counts off the copy, or a slice that has left.
    void Release(Worker& worker);
    void Send(Worker& worker, uint32_t pipe);
    Message MakeMessage(const End& end, uint32_t label) const;
    /// Counts off a lane, or a slice from a buffer.
    void Conclude();
    void Fail(const std::string& fault);

    CollectiveEngine& m_engine;
    std::function<void(bool)> m_done;
    std::optional<Single> m_single;
    const Program& m_program;
    const GpuCosts& m_costs;
    uint32_t m_serverSize;
    uint64_t m_context;
    std::shared_ptr<const CollectiveContent> m_content;
    std::unique_ptr<ProgramCheck> m_check;
    std::vector<Worker> m_workers;
    size_t m_unfinished = 0;
    bool m_failed = false;
};

} // namespace ns3::themis

#endif // THEMIS_PROGRAM_RUN_H
