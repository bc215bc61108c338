add_library(cloche-mux STATIC multiplexer.cc packets.cc)
target_link_libraries(cloche-mux PUBLIC cloche-frames)
