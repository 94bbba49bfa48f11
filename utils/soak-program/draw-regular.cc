// SPDX-License-Identifier: GPL-2.0-only

#include "case.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis::soak
{

namespace
{

constexpr uint64_t MAX_REGULAR_NPUS = 48;

/// Draws networks and work that have much symmetry, and some that just lack it.
class RegularDrawer
{
  public:
    RegularDrawer(PortableDice& dice, Case& drawn)
        : m_dice(dice),
          m_case(drawn)
    {
    }

    void Draw()
    {
        m_dice.Chance(20) ? DrawMachine() : DrawDimensions();
        const bool tiny = m_dice.Chance(15);
        tiny ? DrawTiny() : m_dice.Chance(55) ? DrawCollective() : DrawTransformer();
        DrawPlan();
        DrawFabric();
        if (m_case.Has("workload") && m_dice.Chance(15))
        {
            m_case.Set("jitter", Text{m_dice.Scale(1, 5000), "ns"});
        }
        m_case.Set("iterations",
                   tiny ? m_dice.Scale(10, 300) : m_dice.Pick<uint64_t>({1, 1, 1, 2, 8}));
    }

  private:
    void DrawMachine()
    {
        m_sizes = {m_dice.Pick<uint64_t>({1, 2, 4, 4, 8}), m_dice.Pick<uint64_t>({1, 2, 3, 4, 4})};
        m_sizes[1] += m_sizes[0] * m_sizes[1] == 1;
        m_npus = m_sizes[0] * m_sizes[1];
        m_case.Set("topology",
                   Text{m_dice.Pick({"DGX-A100", "DGX-H100"}),
                        "(gpus=",
                        m_sizes[0],
                        ",servers=",
                        m_sizes[1],
                        m_sizes[1] > 1 && m_dice.Chance(25) ? ",leaf=1,spines=2)" : ")"});
        m_sizes.resize(m_sizes[1] > 1 ? 2 : 1);
        m_nccl = m_dice.Chance(60);
    }

    std::string DrawTiers(const std::string& kind, uint64_t size)
    {
        if (kind == "Dragonfly")
        {
            return Text{",leaf=1,routers=1,globals=",
                        size - 1,
                        size > 2 ? m_dice.Pick({")", ",route=valiant)", ",route=ugal)"}) : ")"};
        }
        return Text{",leaf=1,spines=2",
                    kind == "Rail"
                        ? ",cross-rail=spines)"
                        : m_dice.Pick({")", ",tor=shared)", ",tor=shared,cross-rail=nvlink)"})};
    }

    void DrawDimensions()
    {
        std::string text;
        for (int left = m_dice.Pick({1, 2, 2, 3}); left > 0 && 2 * m_npus <= MAX_REGULAR_NPUS;
             --left)
        {
            const uint64_t size = std::min(m_dice.Pick<uint64_t>({2, 2, 3, 4, 4, 4, 5, 6, 8}),
                                           MAX_REGULAR_NPUS / m_npus);
            const bool tiered = left == 1 && m_npus > 1 && m_dice.Chance(25);
            const std::string kind = tiered
                                         ? m_dice.Pick({"Clos", "Clos", "Rail", "Dragonfly"})
                                         : m_dice.Pick({"Ring", "FC", "Switch", "Switch", "Mesh"});
            text += Text{text.empty() ? "" : "_",
                         kind,
                         "(",
                         size,
                         ",",
                         m_dice.Pick({25, 100, 400, 400, 700, 1600}),
                         "Gbps,",
                         m_dice.Pick({20, 300, 700, 1700}),
                         "ns",
                         tiered                                  ? DrawTiers(kind, size)
                         : kind == "Switch" && m_dice.Chance(10) ? ",planes=2)"
                                                                 : ")"};
            m_sizes.push_back(size);
            m_npus *= size;
        }
        m_case.Set("topology", text);
        m_nccl = m_dice.Chance(12);
    }

    void DrawCollective()
    {
        const std::string kind = m_dice.Pick({"all-reduce",
                                              "all-reduce",
                                              "all-reduce",
                                              "all-reduce",
                                              "reduce-scatter",
                                              "all-gather",
                                              "all-to-all",
                                              "barrier"});
        m_case.Set("collective", kind);
        if (kind != "barrier")
        {
            // Any number of chunks that is drawn divides 48.
            const uint64_t unit =
                m_nccl ? 4096 * m_npus : 48 * (m_dice.Chance(85) ? m_npus : m_sizes[0]);
            m_case.Set("size", unit * m_dice.Scale(1, (16 << 20) / m_npus / unit + 2));
        }
        if (m_nccl || m_dice.Chance(50))
        {
            return;
        }
        std::string text;
        for (size_t d = 0; d < m_sizes.size(); ++d)
        {
            text +=
                Text{d > 0 ? "_" : "",
                     kind == "all-to-all" ? m_dice.Pick({"ring", "direct", "direct2"})
                     : kind == "all-reduce" && m_dice.Chance(10)
                         ? "double-tree"
                         : m_dice.Pick(
                               {"ring", "one-way-ring", "direct", "direct2", "halving-doubling"})};
        }
        m_case.Set("algorithm", text);
    }

    /// Many of these can end within one round trip, on the NPUs that wait for no other.
    void DrawTiny()
    {
        m_case.Set("collective",
                   m_dice.Pick({"all-reduce",
                                "all-gather",
                                "all-to-all",
                                "broadcast",
                                "reduce",
                                "gather",
                                "scatter",
                                "scatter"}));
        m_case.Set("size", m_dice.Scale(1, 1 << 16));
        if (!m_nccl && m_case.flags["collective"].find("all") != 0 && m_dice.Chance(50))
        {
            m_case.Set("algorithm", m_dice.Pick({"chain", "binomial", "direct"}));
        }
    }

    uint64_t DrawDivisor(uint64_t of)
    {
        return std::gcd(of, m_dice.Pick<uint64_t>({1, 2, 2, 3, 4, 8}));
    }

    void DrawTransformer()
    {
        const uint64_t tp = m_dice.Chance(70) ? m_sizes[0] : DrawDivisor(m_npus);
        const uint64_t pp = std::min<uint64_t>(DrawDivisor(m_npus / tp), 4);
        const uint64_t cp = m_dice.Chance(25) ? std::gcd<uint64_t>(m_npus / tp / pp, 4) : 1;
        const bool dual = pp % 2 == 0 && m_dice.Chance(20);
        m_case.Set("workload",
                   Text{"transformer(layers=",
                        pp * 2,
                        ",hidden=",
                        m_dice.Pick({48, 96, 120}),
                        ",seq=",
                        m_dice.Pick({32, 256, 1024}),
                        ",tp=",
                        tp,
                        ",pp=",
                        pp,
                        ",micro=",
                        dual ? 2 * pp : m_dice.Roll(1, 3),
                        dual ? ",pipeline=dualpipe"
                             : m_dice.Pick({"", ",interleave=2", ",pipeline=zero-bubble"}),
                        ",cp=",
                        cp,
                        m_dice.Pick({"", ",context=all-gather", ",context=mixed"}),
                        m_dice.Pick({"", ",sp=1", ",sp=1,overlap=1", ",overlap=1"}),
                        m_dice.Pick({"", "", ",order=tp-pp-dp", ",recompute=full"}),
                        m_dice.Pick({"", ",efficiency=0.5"}),
                        m_dice.Pick({"", ",route=per-server", ",skew=1"}),
                        ",zero=",
                        m_dice.Pick({0, 0, 1, 2, 3}),
                        ",experts=",
                        m_dice.Pick({1, 1, 1, 2}),
                        ")"});
        // Whether the links are quiet again by the next collective depends on the compute between.
        m_case.Set("peak-flops", m_dice.Pick({"1e12", "1e13", "1e15"}));
        m_case.Set("memory-bandwidth", "2000GB/s");
    }

    void DrawPlan()
    {
        if (m_nccl)
        {
            m_case.Set("scheduler", "nccl");
            m_case.Set("nccl",
                       Text{"ALGO=Ring",
                            m_dice.Pick({"", "", "/Tree/NVLS/NVLSTree/PAT", "/PAT"}),
                            "+NCHANNELS=",
                            m_dice.Pick({1, 2, 4, 8}),
                            m_dice.Chance(30) ? "+BUFFSIZE=32KiB+PROTO=Simple" : ""});
            return;
        }
        m_case.Set("scheduler",
                   m_case.Has("size") && m_dice.Chance(2)
                       ? m_dice.Pick({"optimal", "adaptive"})
                       : m_dice.Pick({"baseline", "themis", "themis"}));
        m_case.Set("chunks",
                   m_case.Has("workload") ? m_dice.Roll(1, 2)
                                          : m_dice.Pick({1, 2, 3, 4, 6, 8, 12, 16}));
        if (m_dice.Chance(40))
        {
            m_case.Set("window", m_dice.Scale(1, 8));
        }
        if (m_dice.Chance(15))
        {
            m_case.Set("NpuApplication::MessageOverhead", Text{m_dice.Scale(10, 2000), "ns"});
        }
        if (m_dice.Chance(15))
        {
            m_case.Set("NpuApplication::ReductionRate", Text{m_dice.Scale(50, 3200), "Gbps"});
        }
    }

    void DrawFabric()
    {
        m_case.Set("fidelity", m_dice.Pick({"packet", "train"}));
        if (m_dice.Chance(25))
        {
            m_case.Set("cc", m_dice.Pick({"dcqcn", "hpcc", "timely", "swift", "dctcp"}));
        }
        if (m_dice.Chance(15))
        {
            m_case.Set("FabricSwitch::BufferSize", m_dice.Scale(8, 256) * 4096);
        }
        if (m_dice.Chance(8))
        {
            m_case.Set("FabricSwitch::Pfc", "false");
        }
        if (m_dice.Chance(10))
        {
            m_case.Set("RdmaTransport::AckInterval", m_dice.Scale(1, 64));
        }
        if (m_dice.Chance(10))
        {
            m_case.Set("MessageTransport::EarlyBytes", m_dice.Scale(4096, 1 << 18));
        }
        if (const uint64_t last = m_sizes.size(); m_sizes.back() > 1 && m_dice.Chance(15))
        {
            // The links of a dimension, those of one of its groups, or one of them.
            const std::string tail = Text{",factor=0.25,at=", m_dice.Roll(0, 20'000), "ns)"};
            const uint64_t stride = m_npus / m_sizes.back();
            std::string text = Concat("slow(dim=", last, m_dice.Chance(50) ? "" : ",rank=0", tail);
            for (uint64_t place = 1; place < m_sizes.back() &&
                                     text.find("rank") != std::string::npos && m_dice.Chance(90);
                 ++place)
            {
                text += Concat("+slow(dim=", last, ",rank=", place * stride, tail);
            }
            m_case.Set("fault", text);
        }
        else if (m_dice.Chance(8))
        {
            std::string text = "straggler(rank=0,delay=3us)";
            for (uint64_t rank = 1; rank < m_sizes[0]; ++rank)
            {
                text += Concat("+straggler(rank=", rank, ",delay=3us)");
            }
            m_case.Set("fault", text);
        }
    }

    PortableDice& m_dice;
    Case& m_case;
    std::vector<uint64_t> m_sizes; ///< of the dimensions
    uint64_t m_npus = 1;
    bool m_nccl = false;
};

} // namespace

Case
DrawRegularCase(uint64_t seed, const std::filesystem::path& folder)
{
    PortableDice dice(seed);
    Case drawn{folder};
    RegularDrawer(dice, drawn).Draw();
    return drawn;
}

} // namespace ns3::themis::soak
