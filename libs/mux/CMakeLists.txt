add_library(cloche-mux STATIC multiplexer.cc packets.cc)
target_link_libraries(cloche-mux PUBLIC cloche-frames)

add_library(cloche-link-transport STATIC link_transport.cc)
target_link_libraries(cloche-link-transport PUBLIC cloche-mux cloche-plugin)
