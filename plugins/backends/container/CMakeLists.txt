add_library(cloche-container-order INTERFACE)
target_link_libraries(cloche-container-order INTERFACE cloche-json)
cloche_add_schema(cloche-container-order order cloche::container)

add_executable(cloche-container keeper/engine_call.cc keeper/main.cc keeper/relay.cc)
target_link_libraries(cloche-container PRIVATE cloche-container-order cloche-http cloche-keeping)

add_executable(cloche-export export_main.cc)
target_link_libraries(cloche-export PRIVATE
  cloche-api cloche-layers LibArchive::LibArchive protobuf::libprotobuf-lite)

cloche_add_plugin(container
  SOURCES abilities.cc container.cc engine_images.cc mounts.cc
  LIBRARIES cloche-container-order cloche-crypto cloche-engine cloche-jails
  SCHEMAS config NAMESPACE cloche::container)
add_dependencies(cloche-plugin-container cloche-container cloche-export)
