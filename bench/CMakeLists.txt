add_executable(cloche-bench-init bulk.cc port_init.cc ${PROJECT_SOURCE_DIR}/guest/daemon/devices.cc)
target_link_libraries(cloche-bench-init PRIVATE cloche-base)
target_link_options(cloche-bench-init PRIVATE -static -s)

add_executable(cloche-bench
  bare_beast.cc bare_jail.cc bare_qemu.cc boots.cc bulk.cc cluster.cc containers.cc egress.cc
  images.cc load.cc main.cc mcp_server.cc memory.cc pinning.cc python.cc raw_port.cc report.cc
  snapshots.cc spawn.cc starts.cc test_node.cc tls_origin.cc transfers.cc)
target_link_libraries(cloche-bench PRIVATE
  cloche-cli-output cloche-egress-parts cloche-engine cloche-guest-proto cloche-host cloche-jails
  cloche-local-node cloche-mux cloche-oci cloche-tree cloche-vm-parts Boost::headers
  protobuf::libprotobuf-lite)
cloche_add_schema(cloche-bench report cloche::bench)
add_dependencies(cloche-bench cloche-bench-init cloche-runtime)
