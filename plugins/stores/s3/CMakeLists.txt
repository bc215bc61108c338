find_package(CURL 7.87 REQUIRED)

# The format of an object, which is fuzzed.
add_library(cloche-s3-packing STATIC packing.cc)
target_link_libraries(cloche-s3-packing PUBLIC cloche-snapshot)
cloche_add_schema(cloche-s3-packing index cloche::s3)

cloche_add_plugin(store-s3
  SOURCES bucket.cc cache.cc s3.cc
  LIBRARIES cloche-crypto cloche-http cloche-s3-packing CURL::libcurl
  SCHEMAS config NAMESPACE cloche::s3)
