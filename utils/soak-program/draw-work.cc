// SPDX-License-Identifier: GPL-2.0-only

#include "case.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

namespace ns3::themis::soak
{

namespace
{

class WorkDrawer
{
  public:
    WorkDrawer(PortableDice& dice, const Network& network, uint64_t mtu, Case& drawn)
        : m_dice(dice),
          m_network(network),
          m_npus(network.npus),
          m_case(drawn)
    {
        // The cost of a run goes by its packets, so it is those that are drawn.
        const uint64_t packets = dice.Chance(12)   ? dice.Scale(800, 5000)
                                 : dice.Chance(75) ? dice.Scale(30, 800)
                                                   : dice.Scale(1, 30);
        m_bytes = packets * mtu / m_npus / (drawn.Has("transport") ? 30 : 1) + dice.Roll(1, 64);
        m_bytes = dice.Chance(5) ? dice.Roll(1, 64) : m_bytes;
        drawn.spanNs = 12 * m_bytes / network.slowestGbps + 3 * network.latencyNs;
    }

    void Draw()
    {
        const uint64_t kind = m_dice.Roll(1, 100);
        if (kind <= 15)
        {
            DrawFlows();
            return;
        }
        m_nccl = m_dice.Chance(boost::starts_with(m_case.flags["topology"], "DGX") ? 70 : 15);
        kind <= 23 ? DrawJobs() : kind <= 40 ? DrawWorkload() : DrawCollective();
        m_nccl ? DrawNccl() : DrawPlan();
        m_case.Set("verify", 1);
        if (m_dice.Chance(12) && !m_serves)
        {
            m_case.Set("iterations", 2);
            m_case.spanNs *= 2;
        }
    }

  private:
    /// \return about that part of the bytes
    uint64_t DrawPart(uint64_t parts)
    {
        return m_bytes / parts + m_dice.Roll(8, 72);
    }

    std::string DrawCompute()
    {
        return Text{m_dice.Scale(1, m_case.spanNs), "ns"};
    }

    void DrawFlows()
    {
        const uint64_t count = m_dice.Scale(1, 16);
        const bool incast = m_dice.Chance(40);
        const uint64_t target = m_dice.Roll(0, m_npus - 1);
        const uint64_t bytes = m_bytes * m_npus * 2 / count + 1;
        m_case.spanNs =
            8 * bytes * (incast ? count : 1) / m_network.slowestGbps + 2 * m_network.latencyNs;
        std::string text = Concat(count, "\n");
        for (uint64_t i = 0; i < count; ++i)
        {
            const uint64_t to = incast ? target : m_dice.Roll(0, m_npus - 1);
            text += Text{(to + m_dice.Roll(1, m_npus - 1)) % m_npus,
                         " ",
                         to,
                         " 3 100 ",
                         m_dice.Chance(70) ? bytes : m_dice.Scale(1, bytes),
                         " ",
                         m_dice.Chance(60) ? 0 : m_dice.Roll(0, m_case.spanNs / 2),
                         "e-9\n"};
        }
        m_case.Set("workload", m_case.AddFile("flows.txt", text));
        m_case.Set("scheduler", "baseline");
    }

    void DrawJobs()
    {
        std::string text = "jobs:\n";
        for (uint64_t left = m_dice.Roll(1, 3); left > 0; --left)
        {
            text +=
                Text{"  - {npus: ",
                     m_dice.Roll(2, std::min<uint64_t>(m_npus, 8)),
                     ", arrival: ",
                     DrawCompute(),
                     ", iterations: ",
                     m_dice.Roll(1, 2),
                     ", compute: ",
                     DrawCompute(),
                     ", gradients: ",
                     DrawPart(4),
                     ", class: ",
                     m_dice.Pick({0, 0, 1, m_network.detours ? 1 : 2}),
                     ", sync: ",
                     m_dice.Pick(
                         {"all-reduce", "all-reduce", "sync", "first-k(1)", "bounded(1)", "async"}),
                     m_dice.Chance(25) ? ", stragglers: lognormal(sigma=0.5)" : "",
                     "}\n"};
        }
        m_case.Set("job-file", m_case.AddFile("jobs.yaml", text));
        m_case.Set("placement", m_dice.Pick({"pack", "spread", "random"}));
    }

    std::string DrawLayerFile()
    {
        const uint64_t layers = m_dice.Roll(1, 3);
        const bool data = m_dice.Chance(50);
        std::string text = Concat(data ? "DATA\n" : "MODEL\n", layers, "\n");
        for (uint64_t layer = 0; layer < layers; ++layer)
        {
            text += Concat("layer", layer, " -1");
            for (int pass = 0; pass < 3; ++pass)
            {
                text += Text{" ", m_dice.Roll(0, m_case.spanNs / 4), " "};
                if ((pass == 2) == data)
                {
                    text += Text{m_dice.Pick({"ALLREDUCE ", "ALLTOALL ", "REDUCESCATTER "}),
                                 DrawPart(2 * layers)};
                }
                else
                {
                    text += "NONE 0";
                }
            }
            text += " 10\n";
        }
        return m_case.AddFile("layers.txt", text);
    }

    std::string DrawTransformer()
    {
        const uint64_t tp = m_npus % 2 == 0 ? m_dice.Roll(1, 2) : 1;
        const uint64_t pp = m_npus / tp % 2 == 0 ? m_dice.Roll(1, 2) : 1;
        const uint64_t hidden = m_bytes > 200'000 ? 64 : 16;
        return Text{"transformer(layers=",
                    pp,
                    ",hidden=",
                    hidden,
                    ",seq=",
                    m_dice.Pick({16, 64}),
                    ",tp=",
                    tp,
                    ",pp=",
                    pp,
                    ",zero=",
                    m_dice.Roll(0, 3),
                    ")"};
    }

    std::string DrawServing()
    {
        m_serves = true;
        const bool apart = m_dice.Chance(70);
        const bool wide = m_npus >= (apart ? 4 : 2);
        return Text{
            "serve(layers=2,hidden=32,heads=2,experts=4,count=3,output=3,budget=64,prompt=",
            std::min<uint64_t>(DrawPart(1024), 200),
            ",rate=",
            100'000'000 / m_dice.Scale(1, m_case.spanNs / 10 + 1) + 1,
            wide ? m_dice.Pick({",tp=2", ",ep=2", ",tp=2,ep=2"}) : "",
            apart ? m_dice.Pick({",prefill=1,decode=1",
                                 ",prefill=1,decode=1,transfer=layers",
                                 m_network.detours ? ",prefill=1,decode=1"
                                                   : ",prefill=1,decode=1,priority=collectives"})
                  : ",replicas=1",
            ")"};
    }

    void DrawWorkload()
    {
        const uint64_t kind = m_dice.Roll(0, 6);
        std::string text;
        if (kind <= 1)
        {
            text = DrawLayerFile();
        }
        else if (kind == 2)
        {
            text = DrawTransformer();
        }
        else if (kind == 6)
        {
            text = DrawServing();
        }
        else if (kind == 3)
        {
            text = Text{"scaffe(layers=2,parameters=",
                        DrawPart(1),
                        ",forward=",
                        DrawCompute(),
                        ",backward=",
                        DrawCompute(),
                        ",overlap=",
                        m_dice.Roll(0, 1),
                        ")"};
        }
        else
        {
            text = Text{kind == 4 ? "stencil(halo=" : "data-parallel(parameters=",
                        DrawPart(3),
                        ",steps=",
                        m_dice.Roll(2, 3),
                        ",compute=",
                        DrawCompute(),
                        ")"};
            m_case.Set("control", m_dice.Pick({"replicated", "central"}));
            m_case.Set("analysis-time", "100ns");
        }
        m_case.Set("workload", text);
    }

    void DrawCollective()
    {
        const std::string kind = m_dice.Chance(35) ? "all-reduce"
                                                   : m_dice.Pick({"reduce-scatter",
                                                                  "all-gather",
                                                                  "all-to-all",
                                                                  "all-to-all",
                                                                  "broadcast",
                                                                  "reduce",
                                                                  "gather",
                                                                  "scatter",
                                                                  "barrier"});
        const bool spreads = kind == "broadcast" || kind == "reduce";
        const bool deals = kind == "gather" || kind == "scatter";
        m_case.Set("collective", kind);
        if (kind != "barrier")
        {
            m_case.Set("size", m_bytes);
        }
        if (spreads || deals)
        {
            m_case.Set("root", m_dice.Roll(0, m_npus - 1));
        }
        if (kind == "all-to-all" && m_dice.Chance(30))
        {
            m_case.Set("skew", m_dice.Pick({"0.5", "2"}));
        }
        if (m_nccl || m_dice.Chance(50))
        {
            return;
        }
        if (m_dice.Chance(4))
        {
            m_case.Set("algorithm", "auto");
            return;
        }
        const bool any = kind == "all-reduce" || kind == "barrier";
        if ((any || spreads) && m_network.switchesOnly && !m_case.Has("transport") &&
            m_dice.Chance(30))
        {
            m_case.Set("algorithm", "in-network");
            return;
        }
        const bool flat = m_npus <= 12 && m_dice.Chance(15);
        std::string text = flat ? "flat-" : "";
        for (uint64_t d = 0; d < (flat ? 1 : m_network.dimensions); ++d)
        {
            text += d > 0 ? "_" : "";
            text +=
                deals ? m_dice.Pick({"direct", "halving-doubling", "chain", "binomial", "knomial"})
                : spreads || (any && m_dice.Chance(40)) ? m_dice.Pick({"ring",
                                                                       "direct",
                                                                       "chain",
                                                                       "binomial",
                                                                       "knomial",
                                                                       "knomial8",
                                                                       "scatter-allgather",
                                                                       "double-tree"})
                : kind == "all-to-all"
                    ? m_dice.Pick({"ring", "direct"})
                    : m_dice.Pick({"ring", "one-way-ring", "direct", "halving-doubling", "line"});
        }
        m_case.Set("algorithm", text);
    }

    /// Every list of algorithms has Ring, since the others need a network that suits them.
    void DrawNccl()
    {
        std::string text = Text{"ALGO=Ring",
                                m_dice.Pick({"", "/Tree", "/Tree/NVLS/NVLSTree/PAT"}),
                                "+PROTO=",
                                m_dice.Pick({"LL", "LL128", "Simple", "LL/LL128/Simple"})};
        if (m_case.Has("collective") && m_case.flags["collective"] == "all-reduce" &&
            m_dice.Chance(50))
        {
            const bool adds = m_network.switchesOnly && !m_case.Has("transport") &&
                              m_network.dimensions == 2 && m_dice.Chance(50);
            text = adds ? "ALGO=NVLS/CollNetChain/CollNetDirect+COLLNET_ENABLE=1" : "ALGO=Tree";
        }
        text += m_dice.Chance(50) ? std::string(Text{"+NCHANNELS=", m_dice.Scale(1, 8)}) : "";
        text += m_dice.Chance(50) ? "+BUFFSIZE=8KiB+LL_BUFFSIZE=8KiB+LL128_BUFFSIZE=16KiB" : "";
        text += m_dice.Chance(20) ? "+IB_QPS_PER_CONNECTION=3" : "";
        m_case.Set("scheduler", "nccl");
        m_case.Set("nccl", text);
    }

    void DrawPlan()
    {
        // A search costs as much as fifty other cases.
        m_case.Set("scheduler",
                   m_case.Has("collective") && m_dice.Chance(1)
                       ? m_dice.Pick({"optimal", "adaptive", "adaptive"})
                       : m_dice.Pick({"baseline", "themis"}));
        const bool automatic = m_case.Has("algorithm") && m_case.flags["algorithm"] == "auto";
        if (!automatic && m_case.Has("size") ? m_dice.Chance(85) : !m_case.Has("collective"))
        {
            m_case.Set("chunks", m_dice.Scale(1, m_case.Has("size") && m_npus <= 8 ? 12 : 3));
        }
        if (m_dice.Chance(25))
        {
            m_case.Set("window", m_dice.Scale(1, 8));
        }
        if (m_dice.Chance(15))
        {
            m_case.Set("intra", m_dice.Pick({"fifo", "scf"}));
        }
        for (const std::string overhead : {"LaunchOverhead", "MessageOverhead"})
        {
            if (m_dice.Chance(8))
            {
                m_case.Set("NpuApplication::" + overhead, Text{m_dice.Scale(10, 5000), "ns"});
            }
        }
        if (m_dice.Chance(8))
        {
            m_case.Set("NpuApplication::ReductionRate", Text{m_dice.Scale(50, 3200), "Gbps"});
        }
    }

    PortableDice& m_dice;
    const Network& m_network;
    uint64_t m_npus;
    Case& m_case;
    bool m_nccl = false;
    bool m_serves = false;
    uint64_t m_bytes; ///< about what each NPU is to send
};

} // namespace

void
DrawWork(PortableDice& dice, const Network& network, uint64_t mtu, Case& drawn)
{
    WorkDrawer(dice, network, mtu, drawn).Draw();
}

} // namespace ns3::themis::soak
