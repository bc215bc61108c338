find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(core)

add_executable(cloche-unit-tests
  core/plugin_test.cc core/sandboxes_test.cc
  guest/log_test.cc guest/names_test.cc guest/search_test.cc
  limits/clients_test.cc limits/limits_test.cc limits/lookups_test.cc limits/multiplexer_test.cc
  limits/packing_test.cc limits/peers_test.cc limits/routing_test.cc limits/sockets_test.cc
  limits/tls_test.cc limits/vmm_test.cc
  libs/base_test.cc libs/cgroup_parents_test.cc libs/clipped_text_test.cc libs/frames_test.cc
  libs/http_test.cc libs/json_test.cc libs/layers_test.cc libs/mux_test.cc libs/recent_test.cc
  libs/reference_test.cc libs/rules_test.cc libs/snapshot_test.cc libs/tree_test.cc
  libs/websocket_test.cc
  plugins/porcelain_test.cc ${PROJECT_SOURCE_DIR}/plugins/workbench/git/porcelain.cc
  plugins/authority_test.cc plugins/board_test.cc plugins/dialer_test.cc plugins/memory_copy_test.cc
  plugins/needs_test.cc plugins/redactor_test.cc plugins/requirement_test.cc plugins/routes_test.cc
  sdk/concurrency_test.cc sdk/escape_test.cc sdk/values_test.cc)
target_link_libraries(cloche-unit-tests PRIVATE
  cloche-cli-values cloche-client cloche-cluster-parts cloche-egress-parts cloche-guest-parts
  cloche-http-routes cloche-loader cloche-mux cloche-oci cloche-python-needs cloche-s3-packing
  cloche-sandboxes cloche-tools cloche-vmm-readers
  GTest::gmock_main LibArchive::LibArchive PkgConfig::re2 protobuf::libprotobuf-lite)
target_link_options(cloche-unit-tests PRIVATE LINKER:--wrap=getaddrinfo)
target_compile_definitions(cloche-unit-tests PRIVATE
  CLOCHE_OPENAPI="${CLOCHE_SUPPORT_DIR}/openapi.json")
cloche_skip_optimisation(cloche-unit-tests <gmock/gmock.h>)
set_target_properties(cloche-unit-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(cloche-unit-tests cloche-openapi cloche-plugin-fixture)

gtest_discover_tests(cloche-unit-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
