set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CLOCHE_SUPPORT_DIR}/plugins)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})

  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  add_dependencies(cloche-runtime ${targets})
endforeach()
