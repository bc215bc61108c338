# By its bare name, so that a static program gets the static zlib.
add_library(cloche-inflate STATIC inflater.cc)
target_link_libraries(cloche-inflate PUBLIC cloche-base z)
