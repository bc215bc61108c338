set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
cloche_add_plugin(fixture SOURCES fixture_plugin.cc SCHEMAS config NAMESPACE cloche::fixture)
