find_package(CURL 7.87 REQUIRED)

cloche_add_plugin(store-s3
  SOURCES bucket.cc cache.cc packing.cc s3.cc
  LIBRARIES cloche-crypto cloche-http cloche-snapshot CURL::libcurl
  SCHEMAS config index NAMESPACE cloche::s3)
