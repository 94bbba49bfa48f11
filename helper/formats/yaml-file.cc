// SPDX-License-Identifier: GPL-2.0-only

#include "yaml-file.h"

#include "model/topology/text.h"
#include "model/topology/themis-error.h"

#include <boost/algorithm/string/predicate.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

namespace ns3::themis
{

namespace
{

constexpr size_t MAX_BYTES = 1 << 20;

std::string
ReadText(const std::string& path, const std::string& what)
{
    std::ifstream stream(path, std::ios::binary);
    std::string text(MAX_BYTES + 1, '\0');
    stream.read(text.data(), static_cast<std::streamsize>(text.size()));
    if (!stream.is_open() || stream.bad())
    {
        const std::string cause = std::strerror(errno);
        throw InputError(Concat("cannot read the ", what, " ", Quote(path), ": ", cause));
    }
    text.resize(stream.gcount());
    if (text.size() > MAX_BYTES)
    {
        throw InputError(Concat("the ", what, " ", Quote(path), " is beyond the limit of 1MiB"));
    }
    // YAML ends a line at a lone CR too, and yaml-cpp does not. A zero byte means UTF-16.
    for (size_t i = text.find('\0') == std::string::npos ? 0 : text.size(); i < text.size(); ++i)
    {
        text[i] = text[i] == '\r' && text[i + 1] != '\n' ? '\n' : text[i];
    }
    return text;
}

/// Takes out what JSON and plain text allow and YAML does not: tabs that indent, and // comments.
std::string
Tidy(const std::string& text, bool flat)
{
    const size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    if (!flat && (first == std::string::npos || text[first] != '{'))
    {
        return text;
    }
    std::istringstream lines(text);
    std::string tidy;
    for (std::string line; std::getline(lines, line);)
    {
        line.erase(0, line.find_first_not_of(" \t"));
        const size_t comment = line.find("//", line.find_last_of('"') + 1);
        tidy += (line.rfind("//", 0) == 0 ? "" : line.substr(0, comment)) + "\n";
    }
    return tidy;
}

/// Notes where the second document with any content starts.
class DocumentCounter : public YAML::EventHandler
{
  public:
    void OnDocumentStart(const YAML::Mark& mark) override
    {
        lines.push_back(mark.line + 1);
    }

    void OnDocumentEnd() override
    {
    }

    void OnNull(const YAML::Mark&, YAML::anchor_t) override
    {
    }

    void OnAlias(const YAML::Mark&, YAML::anchor_t) override
    {
    }

    void OnScalar(const YAML::Mark&,
                  const std::string&,
                  YAML::anchor_t,
                  const std::string&) override
    {
        several = several || lines.size() > 1;
    }

    void OnSequenceStart(const YAML::Mark&,
                         const std::string&,
                         YAML::anchor_t,
                         YAML::EmitterStyle::value) override
    {
    }

    void OnSequenceEnd() override
    {
    }

    void OnMapStart(const YAML::Mark&,
                    const std::string&,
                    YAML::anchor_t,
                    YAML::EmitterStyle::value) override
    {
    }

    void OnMapEnd() override
    {
    }

    std::vector<int> lines;
    bool several = false;
};

} // namespace

std::string
Flatten(const std::string& key, const YAML::Node& value)
{
    if (value.IsScalar())
    {
        return value.Scalar();
    }
    if (value.IsNull() || value.size() == 0)
    {
        throw InputError(key + " has no value");
    }
    // Joining also mends [Ring(4,1Gbps,0)], which YAML cuts at each comma.
    std::string list;
    for (const auto& item : value)
    {
        if (!value.IsSequence() || !item.IsScalar())
        {
            throw InputError(key + " takes a value or a flat list of values");
        }
        list += item.Scalar() + ",";
        if (list.size() > MAX_BYTES)
        {
            throw InputError("the list of " + key + " is beyond the limit of 1MiB");
        }
    }
    list.pop_back();
    return list;
}

YAML::Node
LoadYamlMap(const std::string& path, const std::string& what, bool flat)
{
    const std::string text = Tidy(ReadText(path, what), flat);
    try
    {
        // YAML::LoadAll would do, but on a stray comma it finds empty documents without end.
        std::istringstream stream(text);
        YAML::Parser parser(stream);
        DocumentCounter counter;
        while (parser.HandleNextDocument(counter))
        {
            if (counter.several || counter.lines.size() > 8)
            {
                throw InputError(Concat(path,
                                        ":",
                                        counter.lines[1],
                                        ": a ",
                                        what,
                                        " is one YAML document, and here another starts"));
            }
        }
        const YAML::Node document = YAML::Load(text);
        if (!document.IsMap() || document.size() == 0)
        {
            throw InputError(Concat(path,
                                    ":1: ",
                                    document.IsNull() ? "the " + what + " is empty"
                                                      : "expected lines of the form 'key: value'"));
        }
        return document;
    }
    catch (const YAML::DeepRecursion& error)
    {
        throw InputError(Concat(path, ":", error.mark.line + 1, ": this is nested too deeply"));
    }
    catch (const YAML::Exception& error)
    {
        throw InputError(
            Concat(path, ":", error.mark.line + 1, ": this is not YAML: ", Quote(error.msg)));
    }
}

} // namespace ns3::themis
