# SPDX-License-Identifier: GPL-2.0-only
add_executable(themis-bench themis-bench.cc measurement.cc stock-network.cc)
target_link_libraries(themis-bench PRIVATE themis ${libpoint-to-point})

add_test(NAME themis-bench COMMAND themis-bench --size=1MiB --rounds=1 --parts=stock,memory,trains
                                   "--topology=Ring(3,400Gbps,20ns)_FC(3,400Gbps,1us)_Switch(4,400Gbps,1us)"
)
