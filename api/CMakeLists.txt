# The contracts as C++: cloche-api for the interfaces, cloche-guest-proto for the guest protocol.

file(GLOB schemas CONFIGURE_DEPENDS interfaces/*.json http.json)
set(headers)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  cloche_generate_header(${schema} ${CLOCHE_GENERATED_DIR}/cloche/api/${name}.h cloche::api)
  list(APPEND headers ${CLOCHE_GENERATED_DIR}/cloche/api/${name}.h)
endforeach()

add_library(cloche-api INTERFACE ${headers})
target_link_libraries(cloche-api INTERFACE cloche-json)

set(proto ${CLOCHE_GENERATED_DIR}/api/guest.pb)
add_custom_command(
  OUTPUT ${proto}.h ${proto}.cc
  COMMAND protobuf::protoc --cpp_out=${CLOCHE_GENERATED_DIR} -I ${PROJECT_SOURCE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/guest.proto
  DEPENDS guest.proto
  VERBATIM)

# Users link the Protobuf runtime themselves: the guest needs the static one.
add_library(cloche-guest-proto STATIC ${proto}.cc)
target_compile_options(cloche-guest-proto PRIVATE -w)
