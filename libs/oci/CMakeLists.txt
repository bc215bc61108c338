add_library(cloche-oci STATIC bundle.cc image.cc reference.cc)
target_link_libraries(cloche-oci PUBLIC cloche-api cloche-crypto LibArchive::LibArchive)
cloche_add_schema(cloche-oci formats cloche::oci)
