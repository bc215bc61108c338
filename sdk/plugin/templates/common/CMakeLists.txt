cmake_minimum_required(VERSION 3.25)
project(@NAME@ VERSION 0.1.0 LANGUAGES CXX)

# The hint is the Cloche that wrote this project. CMAKE_PREFIX_PATH goes before it.
find_package(Cloche 0.1 REQUIRED HINTS [[@PREFIX@]])

# Each NAME.schema.json becomes NAME.schema.h, with structs in the namespace `schema`.
cloche_add_plugin(@NAME@ SOURCES plugin.cc SCHEMAS @SCHEMAS@)

enable_testing()
add_test(NAME contract COMMAND Cloche::cli plugin check $<TARGET_FILE:cloche-plugin-@NAME@>)
