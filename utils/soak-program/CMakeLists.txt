# SPDX-License-Identifier: GPL-2.0-only
set(sources case draw-network draw-regular draw-work judge themis-soak trial)
list(TRANSFORM sources REPLACE "(.+)" "utils/soak-program/\\1.cc")
themis_join(units ${sources})
add_executable(themis-soak ${units})
target_link_libraries(themis-soak PRIVATE themis)

add_test(NAME themis-soak COMMAND themis-soak --runs=400 --processes=1 --seconds=60)
add_test(NAME themis-soak-regular
         COMMAND themis-soak --regular --runs=300 --processes=1 --seconds=60)
