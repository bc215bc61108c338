# The contracts as C++: cloche-api for the interfaces, cloche-guest-proto for the guest protocol.

file(GLOB schemas CONFIGURE_DEPENDS interfaces/*.json http.json)
set(headers)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  cloche_generate_header(${schema} ${CLOCHE_GENERATED_DIR}/cloche/api/${name}.h cloche::api)
  list(APPEND headers ${CLOCHE_GENERATED_DIR}/cloche/api/${name}.h)
endforeach()

cloche_generate_header(${CMAKE_CURRENT_SOURCE_DIR}/tools/python.json
                       ${CLOCHE_GENERATED_DIR}/cloche/api/python.h cloche::python)
list(APPEND headers ${CLOCHE_GENERATED_DIR}/cloche/api/python.h)

configure_file(plugin.h ${CLOCHE_GENERATED_DIR}/cloche/abi/plugin.h COPYONLY)

add_library(cloche-api INTERFACE ${headers})
target_include_directories(cloche-api INTERFACE include)
target_link_libraries(cloche-api INTERFACE cloche-json)

# Users link the Protobuf runtime themselves: the guest needs the static one.
add_library(cloche-guest-proto STATIC)
foreach(name guest layer)
  set(proto ${CLOCHE_GENERATED_DIR}/api/${name}.pb)
  add_custom_command(
    OUTPUT ${proto}.h ${proto}.cc
    COMMAND protobuf::protoc --cpp_out=${CLOCHE_GENERATED_DIR} -I ${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto
    DEPENDS ${name}.proto
    VERBATIM)
  target_sources(cloche-guest-proto PRIVATE ${proto}.cc)
endforeach()

# Protobuf's checks name their file, which is not to tell where it was built.
target_compile_options(cloche-guest-proto PRIVATE -w -fmacro-prefix-map=${CLOCHE_GENERATED_DIR}/=)

# The first Python on the PATH may be one of a user's own, without the distribution's packages.
function(cloche_has_yaml result python)
  execute_process(COMMAND ${python} -c "import yaml" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(CLOCHE_PYTHON_WITH_YAML python3 VALIDATOR cloche_has_yaml REQUIRED)

set(bundler ${PROJECT_SOURCE_DIR}/cmake/bundle_openapi.py)
add_custom_command(
  OUTPUT ${CLOCHE_SUPPORT_DIR}/openapi.json
  COMMAND ${CLOCHE_PYTHON_WITH_YAML} ${bundler} ${CMAKE_CURRENT_SOURCE_DIR}/openapi.yaml
          ${CLOCHE_SUPPORT_DIR}/openapi.json ${PROJECT_VERSION}
  DEPENDS openapi.yaml ${schemas} ${bundler}
  VERBATIM)
add_custom_target(cloche-openapi DEPENDS ${CLOCHE_SUPPORT_DIR}/openapi.json)
