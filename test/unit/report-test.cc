// SPDX-License-Identifier: GPL-2.0-only

#include "helper/files/csv.h"
#include "helper/results/figures/drawing.h"
#include "helper/results/manifest.h"
#include "helper/results/report/html.h"
#include "helper/results/statistics.h"
#include "model/core/text.h"

#include "ns3/themis-results-helper.h"

#include <cmath>
#include <gtest/gtest.h>

namespace ns3::themis
{

TEST(Quoting, KeepsFormulasOutOfCsv)
{
    EXPECT_EQ(QuoteForCsv("themis"), "themis");
    EXPECT_EQ(QuoteForCsv("=1+1"), "'=1+1");
    EXPECT_EQ(QuoteForCsv("@a,\"b\"\n"), "\"'@a,\"\"b\"\"\n\"");
}

TEST(Quoting, KeepsMarkupOutOfHtml)
{
    EXPECT_EQ(EscapeForHtml("<a b=\"c\">&'é"), "&#60;a b=&#34;c&#34;&#62;&#38;&#39;é");
}

TEST(Quoting, KeepsCommandsOutOfTheShell)
{
    EXPECT_EQ(QuoteCommand({"run", "--a=1,2", "", "it's $(x)"}),
              R"(run --a=1,2 '' 'it'\''s $(x)')");
}

TEST(Quoting, KeepsCommandsOutOfGnuplot)
{
    const std::filesystem::path path = MakeDraftPath(testing::TempDir() + "figure");
    const std::string text = "`echo ran` \"; @name \\ $1 #{x_y} 5%s";
    {
        ResultsFolder folder(path);
        Figure figure{"test", text + "\n!exit"};
        const std::string block = AddBlock(figure, text + "\n9\t9", "x\ty", {{0, 0}, {1, 1}});
        figure.commands = Concat("set xtics ",
                                 ListTics({{text, 0.5}}),
                                 "\n",
                                 Plot({block + " title " + QuoteForGnuplot(text)}));
        ASSERT_TRUE(WriteFigure(figure, folder));
    }
    const std::string svg = ReadFile(path / "test.svg");
    std::filesystem::remove_all(path);
    ASSERT_NE(svg.find(text), std::string::npos);
    EXPECT_NE(svg.find(text), svg.rfind(text));
}

TEST(Statistics, UsesStudentsT)
{
    // The 97.5 % point for 4 degrees of freedom is 2.776 in any table.
    const Estimate estimate = EstimateMean({1, 2, 3, 4, 5});
    EXPECT_DOUBLE_EQ(estimate.mean, 3);
    EXPECT_NEAR(estimate.margin, 2.776 * std::sqrt(2.5 / 5), 1e-3);
}

TEST(ResultsHelper, KeepsAScriptsMetricsAndNeedsNoSlowdown)
{
    const std::filesystem::path path = MakeDraftPath(testing::TempDir() + "script");
    RunResult run;
    run.settings = {{"job-file", std::string("script")}};
    run.ok = true;
    run.npus = 2;
    run.completionNs = 5;
    run.jobs.resize(1);
    run.jobs[0].npus = {0, 1};
    run.jobs[0].completionNs = 5;
    run.jobs[0].metrics = {{"tokens", 7}};
    ResultsHelper(Scenario{{"out", path.string()}}).Write({run});

    const JobResult job = ResultsHelper::Read(path).at(0).jobs.at(0);
    EXPECT_EQ(job.metrics, run.jobs[0].metrics);
    EXPECT_FALSE(job.slowdown);
    const std::string jobs = ReadFile(path / "jobs.csv");
    EXPECT_NE(jobs.find(",metrics_tokens\n"), std::string::npos);
    EXPECT_NE(jobs.find(",7.0\n"), std::string::npos);
    const std::string report = ReadFile(path / "report.html");
    EXPECT_NE(report.find("job-wait"), std::string::npos);
    EXPECT_EQ(report.find("job-slowdown"), std::string::npos);
    std::filesystem::remove_all(path);
}

TEST(Digest, GivesTheCheckValueOfCrc64Xz)
{
    EXPECT_EQ(Digest("123456789"), "995dc9bbdf1939fa");
}

} // namespace ns3::themis
