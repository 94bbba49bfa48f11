# SPDX-License-Identifier: GPL-2.0-only
"""Builds the module in ns-3.35, the last release with waf.

It has no lists of its own: files, modules, libraries and options come from the CMake files.
utils/check-build compares the two builds.
"""

import hashlib
import pathlib
import re
from typing import Any, Dict, List

Context = Any  # waf makes up the methods of its objects as it runs.


def read_list(folder: str, file: str, name: str) -> List[str]:
    """The words of set(themis_NAME ...) in a CMake file."""
    text = pathlib.Path(folder, file).read_text()
    found = re.search(rf"^set\(themis_{name}\s([^)]*)\)", text, re.MULTILINE)
    if not found:
        raise LookupError(f"{file} does not set themis_{name}")
    return found[1].split()


def describe_version(folder: str, ns3_release: str) -> str:
    """What cmake/write-version.cmake writes."""
    paths = sorted(str(path) for top in ("model", "helper", "machines")
                   for ending in ("cc", "h", "yaml")
                   for path in pathlib.Path(folder, top).rglob(f"*.{ending}"))
    hashes = "".join(hashlib.sha256(pathlib.Path(path).read_bytes()).hexdigest() for path in paths)
    digest = hashlib.sha256(hashes.encode()).hexdigest()[:16]
    return ('#include "helper/version.h"\n'
            f'const char* const ns3::themis::NS3_RELEASE = "{ns3_release}";\n'
            f'const char* const ns3::themis::SOURCE_HASH = "{digest}";\n')


def embed_machines(folder: str) -> str:
    """What cmake/machines.cmake writes."""
    paths = [pathlib.Path(folder, path)
             for path in read_list(folder, "cmake/files.cmake", "machines")]
    entries = "".join(f'{{"{path.stem}", R"yaml({path.read_text()})yaml"}},\n' for path in paths)
    return pathlib.Path(folder, "cmake/machines.cc.in").read_text().replace("@entries@", entries)


def generate(bld: Context, name: str, text: str) -> Any:
    """A source file in the build folder."""
    node = bld.path.get_bld().make_node(name)
    node.parent.mkdir()
    node.write(text)
    return node


def join(bld: Context, sources: List[str]) -> List[Any]:
    """One source for each folder, as in cmake/units.cmake."""
    units: Dict[str, str] = {}
    for source in sources:
        unit = source.rpartition("/")[0].replace("/", "-")
        name = re.sub(r"\W", "_", source)
        units[unit] = (units.get(unit, "")
                       + f'#define g_log g_log_{name}\n#include "{source}"\n#undef g_log\n')
    return [generate(bld, f"units/{unit}.cc", text) for unit, text in units.items()]


def configure(conf: Context) -> None:
    missing = []
    # libxml2 has its headers in a folder of their own.
    conf.check_cfg(path="xml2-config", package="", args="--cflags", uselib_store="THEMIS",
                   mandatory=False, global_define=False)
    for key, name in (("header_name", "needed_headers"), ("lib", "needed_libraries")):
        for pair in read_list(conf.path.abspath(), "cmake/dependencies.cmake", name):
            package, file = pair.split(":")
            # A global define would have all of ns-3 compiled again.
            if not conf.check_cxx(uselib_store="THEMIS", mandatory=False, global_define=False,
                                  use="THEMIS", **{key: file}):
                missing.append(package)
    conf.env.append_value("LIB_THEMIS", "dl")
    packages = " ".join(sorted(set(missing)))
    conf.report_optional_feature("themis", "themis", not missing,
                                 "it needs these Debian packages: " + packages)
    if missing:
        conf.env["MODULES_NOT_BUILT"].append("themis")


def build(bld: Context) -> None:
    if "themis" in bld.env["MODULES_NOT_BUILT"]:
        return
    folder = bld.path.abspath()
    options = read_list(folder, "CMakeLists.txt", "options")
    if bld.env["CXX_NAME"] == "gcc":
        options += read_list(folder, "CMakeLists.txt", "gcc_options")
    modules = [word[len("${lib"):-1] for word in read_list(folder, "CMakeLists.txt", "modules")]

    def list_files(name: str) -> List[str]:
        return read_list(folder, "cmake/files.cmake", name)

    def fill(target: Any, sources: List[Any]) -> Any:
        target.source = sources
        target.includes = [folder, bld.bldnode.abspath()]
        target.cxxflags = options
        return target

    release = bld.srcnode.find_node("VERSION").read().strip()
    version = generate(bld, "version.cc", describe_version(folder, release))
    module = bld.create_ns3_module("themis", modules + ["mpi"] * bool(bld.env["ENABLE_MPI"]))
    machines = generate(bld, "machines.cc", embed_machines(folder))
    fill(module, [version, machines] + join(bld, list_files("sources")))
    module.use += ["THEMIS", "MPI"]
    fill(bld.create_ns3_module_test_library("themis"), join(bld, list_files("suites")))
    bld(features="ns3header", module="themis", source=list_files("headers"))
    for path in list_files("examples") if bld.env["ENABLE_EXAMPLES"] else []:
        example = pathlib.Path(path)
        program = fill(bld.create_ns3_program(example.stem, ["themis"]), [example.name])
        program.path = bld.path.find_dir("examples")  # test.py looks for it there.
