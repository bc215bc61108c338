add_library(cloche-client STATIC
  client.cc connection.cc discovery.cc interruption.cc local_node.cc node_url.cc route_call.cc
  stored.cc)
target_include_directories(cloche-client PUBLIC include)
target_link_libraries(cloche-client PUBLIC cloche-api PRIVATE cloche-crypto cloche-http)
