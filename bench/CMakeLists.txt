add_executable(cloche-bench
  bare_beast.cc bare_qemu.cc main.cc memory.cc pinning.cc report.cc scenarios.cc test_node.cc)
target_link_libraries(cloche-bench PRIVATE
  cloche-cli-output cloche-client cloche-guest-proto cloche-mux cloche-qemu-command
  Boost::headers protobuf::libprotobuf-lite)
cloche_add_schema(cloche-bench report cloche::bench)
add_dependencies(cloche-bench cloche-runtime)
