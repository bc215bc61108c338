# The .deb: cmake --build build --target package

file(STRINGS ${PROJECT_SOURCE_DIR}/tools/packages/runtime.txt programs REGEX "^[a-z]")
list(JOIN programs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${PROJECT_SOURCE_DIR}/tools/packages/runtime.txt)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME cloche)
set(CPACK_PACKAGE_CONTACT "The Cloche authors" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION
"Cloche gives AI agents fresh Linux sandboxes, with exec, files, forks,
checkpoints and deny-by-default egress, from the command line, over HTTP and
over MCP. This package also has the C++ client and the kit for plugins.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, make")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(script postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${script})
endforeach()

include(CPack)
