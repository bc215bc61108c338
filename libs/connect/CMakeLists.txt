add_library(cloche-connect STATIC envelope.cc)
target_link_libraries(cloche-connect PUBLIC cloche-base)
