add_library(cloche-snapshot STATIC checksum.cc seals.cc)
target_link_libraries(cloche-snapshot PUBLIC cloche-api PkgConfig::xxhash PRIVATE cloche-crypto)
cloche_add_schema(cloche-snapshot manifest cloche::snapshot)
