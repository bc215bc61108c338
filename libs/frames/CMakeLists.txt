add_library(cloche-frames STATIC frames.cc)
target_link_libraries(cloche-frames PUBLIC cloche-base)
