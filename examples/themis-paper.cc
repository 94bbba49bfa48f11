// SPDX-License-Identifier: GPL-2.0-only

// Reruns Figures 8 to 12 of the Themis paper, and draws them beside the published points.

#include "helper/paper/paper.h"
#include "helper/program.h"

#include "ns3/command-line.h"
#include "ns3/themis-topology-helper.h"

int
main(int argc, char* argv[])
{
    ns3::themis::ConfigureSimulator();
    ns3::themis::PaperSettings settings;
    ns3::CommandLine commandLine;
    commandLine.AddValue("out",
                         "The results folder; the same command resumes there",
                         ns3::MakeCallback(&ns3::themis::PaperSettings::SetFolder, &settings));
    commandLine.AddValue("all-sizes",
                         "All 19 sizes of Figures 8 and 11, not every third",
                         settings.allSizes);
    commandLine.AddValue("trial",
                         "Takes seconds, on networks of 4 to 16 NPUs; its figures mean nothing",
                         settings.trial);
    commandLine.Parse(argc, argv);
    return ns3::themis::RunGuarded("themis-paper", [&] {
        ns3::themis::RerunPaper(settings);
        return 0;
    });
}
