// SPDX-License-Identifier: GPL-2.0-only

#ifndef THEMIS_COLLECTIVE_RUN_H
#define THEMIS_COLLECTIVE_RUN_H

#include "executor.h"
#include "model/schedule/stages.h"
#include "msccl-run.h"
#include "verifier.h"

#include "ns3/themis-collective.h"
#include "ns3/themis-message-transport.h"

#include <list>
#include <optional>

namespace ns3::themis
{

class CollectiveEngine;
class Replanner;

/**
 * One NPU's part in one collective. It admits each level's stages in the plan's order, and takes
 * each through its algorithm's steps.
 */
class CollectiveRun : public Executor
{
  public:
    CollectiveRun(CollectiveEngine& engine, Order order);
    ~CollectiveRun() override;

    void Start() override;
    void ListWaits(std::vector<CollectiveWait>& waits) const override;

  private:
    /// A message that a step needs.
    struct Awaited
    {
        uint32_t npu;
        uint64_t bytes; ///< 0 once it has come
    };

    /// An admitted stage.
    struct Flight
    {
        CollectiveRun* run;
        const Stage* stage;
        StageRole role;
        Time start;
        uint32_t place; ///< among the level's admissions
        uint32_t step = 0;
        uint32_t missing = 0; ///< of the step's arrivals, and its sending
        uint64_t unreducedBytes = 0;
        std::vector<Awaited> awaited{};
        std::list<Flight>::iterator self{};
        std::unique_ptr<MscclRun> file{}; ///< if that runs in place of steps
    };

    /// Takes up the first plan, or one that continues the last.
    void Follow(const Plan& plan);
    /// Does all that is possible now. A loop, since early messages can finish any number of steps.
    void Progress();
    void AdmitAll();
    void Admit(uint32_t level);
    void StartStep(Flight& flight);
    void StartFile(Flight& flight, const MscclPattern& pattern);
    /// A step could be sent. It is, as soon as the plan's order allows.
    void Offer(Flight* flight);
    void SendInOrder(uint32_t level);
    void Send(Flight& flight, const Step& step);
    void Accept(Flight& flight, uint32_t index, const Message& message);
    /// Counts off one of the things that a step waits for.
    void Settle(Flight* flight);
    void EndStep(Flight& flight);
    void EndStage(Flight& flight);
    /// \return whether a message is of this NPU's plan; if not, the run fails
    bool Agrees(const Message& message, const CollectiveContent& theirs) const;

    const Step& GetStep(const Flight& flight);
    uint64_t GetTurn(uint32_t urgency) const;
    /// \return the NPU or the switch at the other end
    uint32_t GetPeer(const Flight& flight, const Transfer& transfer) const;
    MessageTag GetTag(const Flight& flight, const Transfer& transfer) const;
    std::shared_ptr<const CollectiveContent> MakeContent(const Flight& flight,
                                                         const Transfer& send);
    void Trace(const TracedCallback<const StageEvent&>& trace, const Flight& flight) const;
    std::string Describe(const Flight& flight) const;

    CollectiveEngine& m_engine;
    const Plan* m_plan = nullptr;
    std::shared_ptr<Replanner> m_replanner; ///< if it adapts
    uint64_t m_context;
    std::shared_ptr<CollectiveContent> m_content; ///< of every message, unless they are verified
    std::unique_ptr<Verifier> m_verifier;
    std::vector<uint8_t> m_stagesDone; ///< for each chunk
    std::vector<uint32_t> m_admitted;  ///< for each level
    std::vector<uint32_t> m_inFlight;
    std::vector<size_t> m_sent;                  ///< steps
    std::vector<uint8_t> m_messages;             ///< that were sent, in their lowest bits
    std::vector<std::vector<Flight*>> m_offered; ///< whose step waits for its turn
    size_t m_chunksLeft = 0;
    size_t m_unsent = 0; ///< watched messages that have not left
    std::list<Flight> m_flights;
    std::vector<Flight*> m_settled; ///< flights whose step lacks nothing
    Step m_step;                    ///< kept for its storage
    bool m_behind = false;          ///< a peer's message has come before its step began
    bool m_progressing = false;
    bool m_failed = false;
};

} // namespace ns3::themis

#endif // THEMIS_COLLECTIVE_RUN_H
