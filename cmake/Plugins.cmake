# Functions that build plugins and the typed headers that they use. find_package(Cloche) gives a
# project of its own this same file.

# Adds the rule that makes `header` from the JSON Schema `schema`.
function(cloche_generate_header schema header namespace)
  if(NOT Python3_EXECUTABLE)
    find_package(Python3 3.10 REQUIRED QUIET)
  endif()

  set(generator ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/schema_to_header.py)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${Python3_EXECUTABLE} ${generator} ${schema} ${header} ${namespace}
    DEPENDS ${schema} ${generator} ${CLOCHE_INTERFACES}
    VERBATIM)
endfunction()

# Gives `target` the structs of NAME.schema.json in the current folder. Their header is
# NAME.schema.h, under the path that this folder has in the project.
function(cloche_add_schema target name namespace)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(APPEND PROJECT_BINARY_DIR generated ${folder} ${name}.schema.h OUTPUT_VARIABLE header)
  cloche_generate_header(${CMAKE_CURRENT_SOURCE_DIR}/${name}.schema.json ${header} ${namespace})
  target_sources(${target} PRIVATE ${header})
endfunction()

# cloche_add_plugin(NAME SOURCES file... [LIBRARIES target...] [SCHEMAS name...] [NAMESPACE name])
#
# Builds NAME.so as the target cloche-plugin-NAME, with the project's version. Each of SCHEMAS is
# given to cloche_add_schema, in the C++ namespace NAMESPACE, or else `schema`. A plugin whose
# sources are all C gets the ABI's header, and not the C++ kit.
function(cloche_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "NAMESPACE" "SOURCES;LIBRARIES;SCHEMAS")
  if(NOT plugin_SOURCES OR plugin_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: cloche_add_plugin(NAME SOURCES file... [LIBRARIES target...] "
                        "[SCHEMAS name...] [NAMESPACE name])")
  endif()
  if(NOT plugin_NAMESPACE)
    set(plugin_NAMESPACE schema)
  endif()

  set(target cloche-plugin-${name})
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${target} MODULE ${plugin_SOURCES})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_compile_definitions(${target} PRIVATE
    CLOCHE_PLUGIN_NAME="${name}" CLOCHE_PLUGIN_VERSION="${PROJECT_VERSION}")
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports} LINKER:-z,defs,-Bsymbolic,--as-needed,--gc-sections)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LINK_DEPENDS ${exports} CXX_VISIBILITY_PRESET hidden)

  list(FILTER plugin_SOURCES EXCLUDE REGEX "\\.[ch]$")
  if(plugin_SOURCES)
    target_link_libraries(${target} PRIVATE Cloche::plugin ${plugin_LIBRARIES})
  else()
    target_link_libraries(${target} PRIVATE Cloche::abi ${plugin_LIBRARIES})
  endif()

  foreach(schema IN LISTS plugin_SCHEMAS)
    cloche_add_schema(${target} ${schema} ${plugin_NAMESPACE})
  endforeach()
endfunction()
