# SPDX-License-Identifier: GPL-2.0-only
#
# Finds the libraries that the module needs, and sets themis_dependencies_found and themis_libraries.
# In an ns-3 tree a missing one leaves out this module alone. wscript reads the two lists.

# Each is a Debian package and a file of it.
set(themis_needed_headers
    libboost-dev:boost/icl/interval_map.hpp
    nlohmann-json3-dev:nlohmann/json.hpp
    libprotozero-dev:protozero/pbf_reader.hpp
    libxml2-dev:libxml/parser.h
)
# Of lp_solve, the archive that can go into a shared library; colamd is what it calls.
set(themis_needed_libraries
    libyaml-cpp-dev:yaml-cpp
    liblpsolve55-dev:lpsolve55_pic
    libsuitesparse-dev:colamd
    zlib1g-dev:z
    libxml2-dev:xml2
)

# themis_find(COMMAND RESULTS PACKAGE:FILE...): lists what is found, and adds to themis_missing.
function(themis_find command results)
  set(found "")
  foreach(pair ${ARGN})
    string(REGEX MATCH "(.*):(.*)" pair ${pair})
    set(package ${CMAKE_MATCH_1})
    set(variable ${results}_${package})
    cmake_language(CALL ${command} ${variable} ${CMAKE_MATCH_2} PATH_SUFFIXES libxml2)
    if(${variable})
      list(APPEND found ${${variable}})
    else()
      list(APPEND themis_missing ${package})
    endif()
  endforeach()
  set(${results} ${found} PARENT_SCOPE)
  set(themis_missing "${themis_missing}" PARENT_SCOPE)
endfunction()

if(NOT DEFINED themis_missing) # The stand-alone build may have put ns-3 there.
  set(themis_missing "")
endif()
themis_find(find_path themis_includes ${themis_needed_headers})
themis_find(find_library themis_libraries ${themis_needed_libraries})

if(NOT themis_missing)
  set(themis_dependencies_found TRUE)
  include_directories(SYSTEM ${themis_includes})
  return()
endif()

set(themis_dependencies_found FALSE)
list(REMOVE_DUPLICATES themis_missing)
list(JOIN themis_missing " " themis_missing)
if(PROJECT_NAME STREQUAL "themis")
  message(FATAL_ERROR "themis needs these Debian packages, or their like: ${themis_missing}")
endif()
message(WARNING "themis is left out, since it needs these Debian packages: ${themis_missing}")
