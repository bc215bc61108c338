add_executable(cloche-image chore/decompression.cc chore/erofs.cc chore/layers.cc chore/main.cc)
target_link_libraries(cloche-image PRIVATE cloche-layers cloche-oci protobuf::libprotobuf-lite)
cloche_add_schema(cloche-image chore cloche::images)

cloche_add_plugin(images
  SOURCES images.cc importer.cc keepsakes.cc meanings.cc names.cc recipes.cc registries.cc store.cc
  LIBRARIES cloche-engine cloche-jails cloche-oci cloche-recipe cloche-snapshot cloche-tools
    cloche-validation
  SCHEMAS config NAMESPACE cloche::images)
add_dependencies(cloche-plugin-images cloche-image)
