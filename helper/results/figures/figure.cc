// SPDX-License-Identifier: GPL-2.0-only

#include "figure.h"

#include "helper/files/output-file.h"
#include "model/core/text.h"

#include <boost/algorithm/string/replace.hpp>
#include <cstring>
#include <fcntl.h>
#include <iomanip>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ns3::themis
{

namespace
{

// The first three colours are Paul Tol's high-contrast scheme, made for grey print and colour-blind
// readers. The others fill the gaps in lightness, and stay apart without red or green cones.
// Dashes and point shapes tell the styles apart a second time.
const char* const STYLE = R"(set encoding utf8
set linetype 1 lc rgb "#004488" lw 1.3 dt 1 pt 7 ps 0.5
set linetype 2 lc rgb "#DDAA33" lw 1.3 dt (12,5) pt 5 ps 0.5
set linetype 3 lc rgb "#BB5566" lw 1.3 dt (3,5) pt 9 ps 0.6
set linetype 4 lc rgb "#000000" lw 1.0 dt (8,4,1,4) pt 2 ps 0.5
set linetype 5 lc rgb "#5599EE" lw 1.3 dt (20,5) pt 13 ps 0.6
set linetype 6 lc rgb "#556600" lw 1.3 dt (1,4) pt 6 ps 0.5
set linetype 7 lc rgb "#FFBBAA" lw 1.3 dt (6,6) pt 11 ps 0.6
set linetype 8 lc rgb "#113300" lw 1.0 dt (1,4,1,4,8,4) pt 4 ps 0.5
)";

// With these scales a font's size is in true points.
const char* const FORMATS = R"(do for [format in "pdf svg png"] {
    if (format eq "pdf") { set terminal pdfcairo noenhanced size width, height font "Helvetica,8" fontscale 0.75 linewidth 1.3 }
    if (format eq "svg") { set terminal svg noenhanced size 144*width, 144*height dynamic font "Helvetica,8" fontscale 2 linewidth 1.4 background "white" }
    if (format eq "png") { set terminal pngcairo noenhanced size 300*width, 300*height font "Helvetica,8" fontscale 3.125 linewidth 2.9 dashlength 2 pointscale 3.5 }
    set output name.".".format
    set datafile separator tab
    set border 3 back
    set tics out nomirror scale 0.5
    set grid ytics lt 1 lc rgb "#DDDDDD" dt 1 lw 0.5 back
    set key above horizontal Left reverse samplen 2 width (format eq "svg" ? 1.5 : 0)
)";

/// A folder of this process's own, which goes when the object does.
class Scratch
{
  public:
    explicit Scratch(const std::filesystem::path& parent)
        : path(MakeDraftPath(parent / "figure"))
    {
        std::filesystem::create_directory(path);
    }

    ~Scratch()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path path;
};

/// Runs gnuplot in a folder, without a shell. \return false if there is none
bool
RunGnuplot(const std::filesystem::path& folder, std::string script)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT, 0600);
    std::string program = "gnuplot";
    std::string noStartupFile = "--default-settings";
    char* arguments[] = {program.data(), noStartupFile.data(), script.data(), nullptr};
    pid_t child = 0;
    const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT)
    {
        return false;
    }
    int status = 0;
    if (error != 0 || waitpid(child, &status, 0) != child || status != 0)
    {
        throw OutputError(Concat("gnuplot could not draw ",
                                 script,
                                 ": ",
                                 error != 0 ? std::strerror(error) : ReadFile(folder / "log")));
    }
    return true;
}

} // namespace

std::string
QuoteForGnuplot(const std::string& text)
{
    std::ostringstream out;
    out << '"' << std::oct << std::setfill('0');
    for (char c : text)
    {
        // gnuplot runs backquotes and expands macros before it reads escapes, so these are safe.
        // An escape that starts with 0 takes four digits.
        const auto code = static_cast<unsigned char>(c);
        if (code < ' ' || std::strchr("\"'`\\@$#;{}", c))
        {
            out << '\\' << std::setw(4) << (code < ' ' && c != '\n' ? int{' '} : int{code});
        }
        else
        {
            out << c;
        }
    }
    out << '"';
    return out.str();
}

std::string
MakeScript(const Figure& figure)
{
    std::string commands = "    " + boost::replace_all_copy(figure.commands, "\n", "\n    ");
    commands.erase(commands.find_last_not_of(" \n") + 1);
    return Concat("# To restyle this figure, edit a copy of this file and run gnuplot on it in "
                  "this folder.\n",
                  "caption = ",
                  QuoteForGnuplot(figure.caption),
                  "\n",
                  "name = ",
                  QuoteForGnuplot(figure.name),
                  "\n",
                  "data = ",
                  QuoteForGnuplot(figure.name + ".dat"),
                  "\n",
                  "width = ",
                  figure.width,
                  "  # inches\n",
                  "height = ",
                  figure.height,
                  "\n",
                  STYLE,
                  FORMATS,
                  commands,
                  "\n    unset output\n    reset\n}\n");
}

std::map<std::string, std::string>
RenderFigure(const Figure& figure, const std::filesystem::path& folder)
{
    const Scratch scratch(folder);
    WriteFile(scratch.path / (figure.name + ".dat"), figure.data);
    WriteFile(scratch.path / (figure.name + ".plt"), MakeScript(figure));
    std::map<std::string, std::string> files;
    if (!RunGnuplot(scratch.path, figure.name + ".plt"))
    {
        return files;
    }
    // gnuplot does not notice a full disk, so each file must have its format's last words.
    for (const auto& [extension, ending] :
         {std::pair(".pdf", "%%EOF"), {".svg", "</svg>"}, {".png", "IEND"}})
    {
        const std::string& bytes = files[extension] =
            ReadFile(scratch.path / (figure.name + extension));
        if (bytes.size() < 16 || bytes.find(ending, bytes.size() - 16) == std::string::npos)
        {
            throw OutputError(
                Concat("gnuplot left ", figure.name, extension, " unfinished; is the disk full?"));
        }
    }
    return files;
}

bool
WriteFigure(const Figure& figure, ResultsFolder& folder)
{
    folder.Write(figure.name + ".dat", figure.data);
    folder.Write(figure.name + ".plt", MakeScript(figure));
    const std::map<std::string, std::string> files = RenderFigure(figure, folder.GetPath());
    for (const auto& [extension, bytes] : files)
    {
        folder.Write(figure.name + extension, bytes);
    }
    return !files.empty();
}

} // namespace ns3::themis
