# SPDX-License-Identifier: GPL-2.0-only
#
# The stand-alone build's tests. In an ns-3 tree, test.py runs the TestSuites and examples.

add_executable(themis-test-runner runner.cc ${themis_suite_units})
target_link_libraries(themis-test-runner PRIVATE themis ${themis_modules})
foreach(source ${themis_suites})
  if(source MATCHES "/(themis-.*)-test-suite.cc")
    set(suite ${CMAKE_MATCH_1})
    add_test(NAME ${suite} COMMAND themis-test-runner --suite=${suite} --verbose)
    # The runner also exits with 0 if it has no such suite.
    set_tests_properties(
      ${suite} PROPERTIES PASS_REGULAR_EXPRESSION "PASS ${suite}"
                          FAIL_REGULAR_EXPRESSION "FAIL;Sanitizer;runtime error"
    )
  endif()
endforeach()

add_test(NAME themis-first COMMAND themis-first)
set_tests_properties(
  themis-first PROPERTIES PASS_REGULAR_EXPRESSION "NPU 15 is done"
                          FAIL_REGULAR_EXPRESSION "themis: ;Sanitizer;runtime error"
)

if(themis_logs)
  add_test(NAME themis-log COMMAND themis-experts)
  set_tests_properties(
    themis-log PROPERTIES ENVIRONMENT NS_LOG=ThemisJobRun=logic PASS_REGULAR_EXPRESSION "rank 7 ends iteration 1"
  )
endif()

add_test(NAME themis-controller COMMAND themis-controller)
set_tests_properties(themis-controller PROPERTIES PASS_REGULAR_EXPRESSION "Aimd: [^\n]* 0 pauses")
add_test(NAME themis-watch-example COMMAND themis-watch)
set_tests_properties(themis-watch-example PROPERTIES PASS_REGULAR_EXPRESSION "chunk 3: all-gather")
add_test(NAME themis-algorithm-example COMMAND themis-algorithm)
add_test(NAME themis-scheduler-example COMMAND themis-scheduler)
add_test(NAME themis-nccl-study-example COMMAND themis-nccl-study --trial)
add_test(NAME themis-robustness-study-example COMMAND themis-robustness-study --trial)
add_test(NAME themis-scheduler-study-example COMMAND themis-scheduler-study --trial)
add_test(NAME themis-cluster-study-example COMMAND themis-cluster-study --trial)
add_test(NAME themis-control-study-example COMMAND themis-control-study --trial)
add_test(NAME themis-layout-study-example COMMAND themis-layout-study --trial)
add_test(NAME themis-serving-study-example COMMAND themis-serving-study --trial)
add_test(NAME themis-transport-study-example COMMAND themis-transport-study --trial)
add_test(NAME themis-paper-example COMMAND themis-paper --trial)
add_test(NAME themis-congestion-study-example COMMAND themis-congestion-study --trial)

add_library(themis-fuzz-targets OBJECT fuzz/targets.cc)
target_link_libraries(themis-fuzz-targets PUBLIC themis)
target_compile_definitions(
  themis-fuzz-targets PUBLIC THEMIS_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs"
                             THEMIS_STORED_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/compatibility/1.0/results"
)
if(THEMIS_FUZZ)
  add_executable(themis-fuzz fuzz/fuzzer.cc)
  target_link_libraries(themis-fuzz PRIVATE themis-fuzz-targets -fsanitize=fuzzer)
else()
  add_library(themis-fuzz OBJECT fuzz/fuzzer.cc)
endif()

find_package(GTest)
if(GTest_FOUND)
  set(units algorithm control inputs models report routes schedule search shortest-paths topology uet units)
  list(TRANSFORM units REPLACE "(.+)" "test/unit/\\1-test.cc")
  themis_join(units ${units})
  add_executable(themis-unit-tests ${units})
  target_link_libraries(themis-unit-tests PRIVATE themis-fuzz-targets GTest::gtest_main)
  include(GoogleTest)
  gtest_discover_tests(themis-unit-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
else()
  message(WARNING "The unit tests are left out, since they need the Debian package libgtest-dev")
endif()

# Programs that the tests below run.
add_executable(themis-user-1.0 compatibility/1.0/program.cc)
add_executable(themis-find-names find-names.cc)
add_executable(themis-in-turn in-turn.cc)
foreach(program user-1.0 find-names in-turn)
  target_link_libraries(themis-${program} PRIVATE themis)
endforeach()

# Python is looked up when a test runs: utils/test may install it after utils/run has configured.
foreach(name flags inputs results store scenario sweep traces captures figures drawing networks fabrics dragonfly edge_lists flows
        switches speed fold collectives defaults runtime nccl nccl_scheduler machines
        workloads formats other_tools schedulers real_fabric cluster placement restart
        together pairs reference control controllers compatibility process scripts limits large_paper large_schedulers
        training model_files large_training serving serving_network serving_inputs uet uet_reference link_layer
        msccl msccl_export goal export_workloads explain large_explain report link_map overlays styles sweep_syntax
        summary_metrics exposed)
  add_test(NAME program.${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/program/test_${name}.py)
  set_tests_properties(program.${name} PROPERTIES ENVIRONMENT THEMIS_SIM=$<TARGET_FILE:themis-sim>)
endforeach()
set_tests_properties(program.large_paper program.large_schedulers program.large_training program.uet_reference
                     program.large_explain PROPERTIES LABELS large COST 1000)
# A sanitizer's shadow memory does not fit under the cap.
set_tests_properties(program.limits PROPERTIES LABELS capped)
