add_library(cloche-frames STATIC certificates.cc frames.cc)
target_link_libraries(cloche-frames PUBLIC cloche-base)
