add_library(cloche-client STATIC
  client.cc connection.cc connections.cc discovery.cc images.cc node_url.cc patience.cc route_call.cc
  sandbox.cc service.cc stored.cc streams.cc tls.cc tools.cc)
target_include_directories(cloche-client PUBLIC include)
target_link_libraries(cloche-client
  PUBLIC cloche-api
  PRIVATE cloche-crypto cloche-http cloche-tree LibArchive::LibArchive OpenSSL::SSL)

# For our own programs that start a node. It is not installed.
add_library(cloche-local-node STATIC interruption.cc local_node.cc)
target_link_libraries(cloche-local-node PUBLIC cloche-client)
