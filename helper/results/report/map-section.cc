// SPDX-License-Identifier: GPL-2.0-only

#include "html.h"
#include "map-picture.h"
#include "model/core/text.h"
#include "sections.h"

#include <algorithm>
#include <numeric>

namespace ns3::themis
{

namespace
{

/// The page takes no further map once it has so many lines, each of some 300 bytes.
constexpr size_t PAGE_LINES = 12'000;
constexpr size_t PAGE_MAPS = 300;

size_t
CountLines(const LinkMap& map)
{
    size_t lines = 0;
    for (const LinkMap::Part& part : map.parts)
    {
        for (const LinkMap::Picture& picture : part.pictures)
        {
            lines += picture.lines.size();
        }
    }
    return lines;
}

/// \return the runs, with those first that a reader would miss most
std::vector<size_t>
RankForPage(const std::vector<RunResult>& runs, size_t featured)
{
    std::vector<size_t> order(runs.size());
    std::iota(order.begin(), order.end(), 0);
    const size_t slowest = *std::max_element(order.begin(), order.end(), [&](size_t a, size_t b) {
        return runs[a].completionNs < runs[b].completionNs;
    });
    const auto getRank = [&](size_t i) {
        return std::tuple(i != featured, i != slowest, runs[i].ok);
    };
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
        return getRank(a) < getRank(b);
    });
    return order;
}

std::string
ShowLegend(const MapScale& scale)
{
    std::string steps;
    for (int step = 1; step <= MapScale::STEPS; ++step)
    {
        steps += Enclose(Concat("i class=\"l", step, " q", step, "\""), "");
    }
    return Enclose(
        "div class=\"legend\"",
        Enclose("span", Enclose("i class=\"l0 q0\"", "") + " none") +
            Enclose("span",
                    "0 " + steps + " " +
                        Enclose("span class=\"for-load\"",
                                Concat(100 * scale.fullLoad, " % of the time")) +
                        Enclose("span class=\"for-queue\"", SpellBytes(scale.fullQueue))) +
            Enclose("span", "◇ the worst, if one stands out"));
}

std::string
ShowSpread(const LinkMap::Spread& spread, bool named, const MapScale& scale)
{
    const size_t shares = std::min(spread.loads.size(), spread.queues.size());
    if (shares == 0)
    {
        return "";
    }
    std::string strip;
    for (size_t first = 0, next = 0; first < shares; first = next)
    {
        const auto classify = [&](size_t i) {
            return scale.Classify(spread.loads[i], spread.queues[i]);
        };
        for (next = first + 1; next < shares && classify(next) == classify(first); ++next)
        {
        }
        strip +=
            Enclose(Concat("i class=\"", classify(first), "\" style=\"flex:", next - first, "\""),
                    "");
    }
    return Enclose(
        "p class=\"spread aside\"",
        Enclose("span class=\"strip\"", strip) +
            Enclose("span",
                    Concat("All ",
                           spread.ways / 2,
                           spread.ways == 2 ? " link" : " links",
                           named ? Concat(" of dimension ", spread.dimension) : "",
                           ", sorted: ") +
                        Enclose("span class=\"for-load\"",
                                Concat("the highest load is ",
                                       SpellPercent(spread.loads[0]),
                                       ", and the mean ",
                                       SpellPercent(spread.meanLoad))) +
                        Enclose("span class=\"for-queue\"",
                                Concat("the deepest queue is ", SpellBytes(spread.queues[0]))) +
                        "."));
}

std::string
ShowWorstWays(const std::vector<LinkMap::Worst>& ways,
              const std::string& measure,
              const std::string& heading)
{
    std::string items;
    for (const auto& [way, others] : ways)
    {
        items += EncloseText(
            "li",
            Concat(DescribeWay(way),
                   ", in dimension ",
                   way.dimension,
                   others > 0 ? Concat("; ", others, " more with that ", measure) : ""));
    }
    return ways.empty() ? ""
                        : Enclose("div class=\"worst-ways for-" + measure + "\"",
                                  Enclose("h3", heading) + Enclose("ol", items));
}

std::string
ShowPictures(const LinkMap::Part& part, const LinkMap& map, const MapScale& scale)
{
    const std::vector<LinkMap::Picture>& all = part.pictures;
    const bool alike = all.size() > 1 && std::all_of(all.begin(), all.end(), [&](const auto& one) {
                           return one.caption == all[0].caption;
                       });
    std::string html;
    for (const LinkMap::Picture& picture : all)
    {
        html += Enclose("figure",
                        DrawPicture(picture, map, scale) +
                            (alike ? "" : EncloseText("figcaption", picture.caption))) +
                "\n";
    }
    const std::string note = Concat(alike ? "Each has " + all[0].caption + ". " : "",
                                    part.shownCopies < part.copies
                                        ? Concat("Of ",
                                                 part.copies,
                                                 " separate copies, none has worse links than ",
                                                 part.shownCopies == 1 ? "this one." : "these.")
                                        : "");
    return Enclose("div class=\"pictures\"", html) +
           (note.empty() ? "" : EncloseText("p class=\"aside\"", note));
}

std::string
ShowMap(const LinkMap& map, const MapScale& scale)
{
    std::string html;
    for (const LinkMap::Part& part : map.parts)
    {
        std::string own;
        for (const std::string& title : part.titles)
        {
            own += EncloseText("h3", title);
        }
        own += ShowPictures(part, map, scale);
        for (const LinkMap::Spread& spread : part.spreads)
        {
            own += ShowSpread(spread, part.spreads.size() > 1, scale);
        }
        html += Enclose("div class=\"part\"", own) + "\n";
    }
    return Enclose("div class=\"network\"", html) +
           ShowWorstWays(map.busiest, "load", "The busiest links") +
           ShowWorstWays(map.deepest, "queue", "The deepest queues");
}

const char* const MEASURE_SWITCH =
    R"(<input type="radio" name="measure" id="by-load" checked><label for="by-load">Load</label><input type="radio" name="measure" id="by-queue"><label for="by-queue">Queue</label>
)";

} // namespace

std::string
ShowLinkMaps(const Results& results, size_t featured, const std::filesystem::path& folder)
{
    const std::vector<RunResult>& runs = results.GetRuns();
    std::map<size_t, LinkMap> maps;
    MapScale scale;
    size_t lines = 0;
    size_t lacking = 0;
    for (const size_t i : RankForPage(runs, featured))
    {
        if (lines >= PAGE_LINES || maps.size() == PAGE_MAPS)
        {
            break;
        }
        if (auto map = runs[i].folder.empty() ? std::nullopt : ReadLinkMap(folder / runs[i].folder))
        {
            lines += CountLines(*map);
            scale.Fit(*map);
            maps.emplace(i, std::move(*map));
        }
        else
        {
            ++lacking;
        }
    }
    std::string notes;
    if (lacking > 0)
    {
        notes += EncloseText("p class=\"aside\"",
                             Concat(maps.empty()
                                        ? "There is no map"
                                        : Concat("There is no map of ", lacking, " of the runs"),
                                    ". A run has none if it is from an earlier release or a "
                                    "script's RunHelper, if its process died, or if its ",
                                    LINK_MAP_FILE,
                                    " was changed."));
    }
    if (const size_t left = runs.size() - maps.size() - lacking; left > 0)
    {
        notes += EncloseText(
            "p class=\"aside\"",
            Concat(
                "To keep the page small, it lacks the maps of ",
                left,
                " runs. A smaller sweep with the same --out shows them without simulating again."));
    }
    if (maps.empty())
    {
        return notes;
    }
    const size_t open = maps.count(featured) > 0 ? featured : maps.begin()->first;
    std::string html;
    for (const auto& [i, map] : maps)
    {
        html += Enclose(i == open ? "details open" : "details",
                        EncloseText("summary",
                                    NameRun(results, runs[i]) + (runs[i].ok ? "" : " (failed)")) +
                            ShowMap(map, scale)) +
                "\n";
    }
    return MEASURE_SWITCH + ShowLegend(scale) + Enclose("div id=\"maps\"", html) +
           EncloseText(
               "p class=\"aside\"",
               "Each half of a line has the colour of the direction that leaves the node "
               "which it touches. The load is the part of the run for which it was sending, "
               "and the queue is the deepest that it had. Where nodes are left out, those of "
               "the worst links never are.") +
           notes;
}

} // namespace ns3::themis
