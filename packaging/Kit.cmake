# The target cloche-kit: all that `cloche plugin` and find_package(Cloche) need.

include(CMakePackageConfigHelpers)

# One archive with the objects of several, so that our own division into libraries stays private.
function(cloche_add_archive name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:cloche-\\0>" OUTPUT_VARIABLE objects)
  add_library(cloche-${name}-archive STATIC ${objects})
  set_target_properties(cloche-${name}-archive PROPERTIES
    OUTPUT_NAME cloche-${name} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINKER_LANGUAGE CXX)
endfunction()

# Links the very versions that the archives were compiled for, and needs no development package.
function(cloche_link_by_soname result)
  foreach(library IN LISTS ARGN)
    execute_process(COMMAND ${CMAKE_OBJDUMP} --private-headers ${library} OUTPUT_VARIABLE headers)
    if(headers MATCHES "SONAME +([^\n]+)")
      set(library -l:${CMAKE_MATCH_1})
    endif()
    list(APPEND options ${library})
  endforeach()
  set(${result} ${options} PARENT_SCOPE)
endfunction()

cloche_add_archive(plugin base crypto json plugin tools)
cloche_link_by_soname(plugin_libraries ${OPENSSL_CRYPTO_LIBRARY})

cloche_add_archive(client base client crypto http inflate json tree)
get_target_property(boost_url Boost::url LOCATION)
cloche_link_by_soname(client_libraries
  ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY} ${boost_url} ${LibArchive_LIBRARIES} ${ZLIB_LIBRARIES})

set(package ${PROJECT_BINARY_DIR}/lib/cmake/Cloche)
configure_file(ClocheConfig.cmake.in ${package}/ClocheConfig.cmake @ONLY)
write_basic_package_version_file(${package}/ClocheConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
foreach(file Plugins.cmake exports.map schema_to_header.py)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${file} ${package}/${file} COPYONLY)
endforeach()

# The public headers, and the projects that `cloche plugin new` writes.
set(header_folders api libs/base libs/json libs/tools sdk/cpp sdk/plugin)
list(TRANSFORM header_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/include/cloche")
set(headers ${PROJECT_BINARY_DIR}/include/cloche)
set(templates ${CLOCHE_SUPPORT_DIR}/plugin-templates)
file(GLOB_RECURSE copied CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sdk/plugin/templates/*)
foreach(folder IN LISTS header_folders)
  file(GLOB_RECURSE more CONFIGURE_DEPENDS ${folder}/*.h)
  list(APPEND copied ${more})
endforeach()
get_target_property(generated cloche-api SOURCES)

add_custom_command(
  OUTPUT copied.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${headers} ${templates}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${header_folders} ${CLOCHE_GENERATED_DIR}/cloche ${headers}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/sdk/plugin/templates ${templates}
  COMMAND ${CMAKE_COMMAND} -E touch copied.stamp
  DEPENDS cloche-api ${copied} ${generated} ${CLOCHE_GENERATED_DIR}/cloche/abi/plugin.h
  VERBATIM)

add_custom_target(cloche-kit ALL DEPENDS copied.stamp)
add_dependencies(cloche-kit cloche-check cloche-client-archive cloche-plugin-archive cloche-runtime)
