find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(core)

add_executable(cloche-unit-tests
  core/plugin_test.cc core/sandboxes_test.cc
  libs/base_test.cc libs/cgroup_parents_test.cc libs/frames_test.cc libs/http_test.cc
  libs/json_test.cc libs/mux_test.cc
  plugins/clipped_text_test.cc ${PROJECT_SOURCE_DIR}/plugins/guest-client/clipped_text.cc
  sdk/concurrency_test.cc sdk/flags_test.cc)
target_link_libraries(cloche-unit-tests PRIVATE
  cloche-cli-flags cloche-http cloche-jails cloche-loader cloche-mux cloche-sandboxes
  GTest::gmock_main)
target_compile_options(cloche-unit-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
set_target_properties(cloche-unit-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(cloche-unit-tests cloche-plugin-fixture)

gtest_discover_tests(cloche-unit-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
