add_subdirectory(fuzz)
add_subdirectory(unit)

if(CLOCHE_SANITIZE)
  return()
endif()

add_executable(sdk-driver system/sdk/drivers/cpp_driver.cc)
target_link_libraries(sdk-driver PRIVATE cloche-client cloche-crypto)
cloche_skip_optimisation(sdk-driver)
set_target_properties(sdk-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The system tests build these projects outside the tree. Here each gets a target that is never
# built, from which clang-tidy learns its flags.
file(GLOB sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/examples/cpp/*.cc ${PROJECT_SOURCE_DIR}/examples/plugins/*/*.c
  ${PROJECT_SOURCE_DIR}/examples/plugins/*/*.cc ${PROJECT_SOURCE_DIR}/sdk/plugin/templates/*/*.cc)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  string(MAKE_C_IDENTIFIER ${name} name)
  set(generated ${CLOCHE_GENERATED_DIR}/${name})
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE cloche-client cloche-tools)
  target_include_directories(${name} PRIVATE ${generated})
  target_compile_definitions(${name} PRIVATE CLOCHE_PLUGIN_NAME="" CLOCHE_PLUGIN_VERSION="")

  cmake_path(GET source PARENT_PATH folder)
  file(GLOB schemas CONFIGURE_DEPENDS ${folder}/*.schema.json)
  foreach(schema IN LISTS schemas)
    cmake_path(GET schema STEM stem)
    list(APPEND headers ${generated}/${stem}.schema.h)
    cloche_generate_header(${schema} ${generated}/${stem}.schema.h schema)
  endforeach()
endforeach()
add_custom_target(cloche-outside-headers ALL DEPENDS ${headers})
