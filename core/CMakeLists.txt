add_library(cloche-core-config INTERFACE)
target_link_libraries(cloche-core-config INTERFACE cloche-plugin)
cloche_add_schema(cloche-core-config config cloche::core)

add_library(cloche-host STATIC host/event_loop.cc host/host.cc host/log.cc host/router.cc)
target_link_libraries(cloche-host PUBLIC cloche-plugin PRIVATE Boost::headers spdlog::spdlog)

add_library(cloche-loader STATIC
  loader/config_file.cc loader/discovery.cc loader/instances.cc loader/library.cc
  loader/reload.cc loader/schema_check.cc)
target_link_libraries(cloche-loader
  PUBLIC cloche-core-config cloche-host
  PRIVATE Boost::filesystem nlohmann_json::nlohmann_json valijson)

add_subdirectory(sandboxes)

add_library(cloche-node STATIC doctor.cc node.cc node_service.cc)
target_link_libraries(cloche-node PUBLIC cloche-loader PRIVATE cloche-sandboxes)
target_compile_definitions(cloche-node PRIVATE CLOCHE_VERSION="${PROJECT_VERSION}")

add_executable(cloched main.cc)
target_link_libraries(cloched PRIVATE cloche-node)
add_dependencies(cloche-runtime cloched)
