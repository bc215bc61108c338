# Functions that build plugins and the typed headers that they use.

set(CLOCHE_SCHEMA_TO_HEADER ${CMAKE_CURRENT_LIST_DIR}/schema_to_header.py)
file(GLOB CLOCHE_INTERFACES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/api/interfaces/*.json)

# Adds the rule that makes `header` from the JSON Schema `schema`.
function(cloche_generate_header schema header namespace)
  add_custom_command(
    OUTPUT ${header}
    COMMAND Python3::Interpreter ${CLOCHE_SCHEMA_TO_HEADER} ${schema} ${header} ${namespace}
    DEPENDS ${schema} ${CLOCHE_SCHEMA_TO_HEADER} ${CLOCHE_INTERFACES}
    VERBATIM)
endfunction()

# Gives `target` the structs of NAME.schema.json in the current folder, as "<this folder>/NAME.schema.h".
function(cloche_add_schema target name namespace)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(header ${CLOCHE_GENERATED_DIR}/${folder}/${name}.schema.h)
  cloche_generate_header(${CMAKE_CURRENT_SOURCE_DIR}/${name}.schema.json ${header} ${namespace})
  target_sources(${target} PRIVATE ${header})
endfunction()

# cloche_add_plugin(NAME SOURCES file... [LIBRARIES target...] [CONFIG_NAMESPACE namespace])
#
# Builds NAME.so as the target cloche-plugin-NAME. With CONFIG_NAMESPACE, the folder's
# config.schema.json becomes the struct `Config` in that namespace.
function(cloche_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "CONFIG_NAMESPACE" "SOURCES;LIBRARIES")
  set(target cloche-plugin-${name})
  set(exports ${PROJECT_SOURCE_DIR}/sdk/plugin/exports.map)

  add_library(${target} MODULE ${plugin_SOURCES})
  target_link_libraries(${target} PRIVATE cloche-plugin ${plugin_LIBRARIES})
  target_compile_definitions(${target} PRIVATE
    CLOCHE_PLUGIN_NAME="${name}" CLOCHE_PLUGIN_VERSION="${PROJECT_VERSION}")
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs,-Bsymbolic)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LINK_DEPENDS ${exports})

  if(plugin_CONFIG_NAMESPACE)
    cloche_add_schema(${target} config ${plugin_CONFIG_NAMESPACE})
  endif()
endfunction()
