# Users link the Protobuf runtime themselves: the guest needs the static one.
add_library(cloche-layers STATIC baseline.cc pack.cc unpack.cc)
target_link_libraries(cloche-layers PUBLIC cloche-frames cloche-guest-proto cloche-tree)
