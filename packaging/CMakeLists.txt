# Completes the build folder's bin, include, lib and share, which are then installed as they are.

include(Kit.cmake)

set(share ${PROJECT_BINARY_DIR}/share)
configure_file(completions/cloche.bash ${share}/bash-completion/completions/cloche COPYONLY)
configure_file(completions/cloche.fish ${share}/fish/vendor_completions.d/cloche.fish COPYONLY)
configure_file(completions/cloche.zsh ${share}/zsh/vendor-completions/_cloche COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/LICENSE ${share}/doc/cloche/copyright COPYONLY)
foreach(manager system user)
  configure_file(systemd/${manager}.service
                 ${PROJECT_BINARY_DIR}/lib/systemd/${manager}/cloche.service COPYONLY)
endforeach()

set(manual ${share}/man/man1/cloche.1)
file(MAKE_DIRECTORY ${share}/man/man1)
add_custom_command(
  OUTPUT ${manual}.gz
  COMMAND cloche manual > ${manual}
  COMMAND ${CMAKE_COMMAND} -E cat ${CMAKE_CURRENT_SOURCE_DIR}/manual.roff >> ${manual}
  COMMAND gzip --best --no-name --force ${manual}
  DEPENDS cloche manual.roff
  VERBATIM)
add_custom_target(cloche-manual ALL DEPENDS ${manual}.gz)

# `./cloche` builds only what it needs, and an installation is to be whole.
install(CODE "
  execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]]
                          --target cloche-bench cloche-kit cloche-manual
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)")

foreach(folder bin include lib share)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder} DESTINATION . USE_SOURCE_PERMISSIONS
          DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                WORLD_READ WORLD_EXECUTE
          PATTERN __pycache__ EXCLUDE)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/cloche)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/cloche)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/api/interfaces DESTINATION share/doc/cloche/api)

# Whatever the umask of the checkout and the build was.
install(CODE [[
  list(TRANSFORM CMAKE_INSTALL_MANIFEST_FILES PREPEND "$ENV{DESTDIR}" OUTPUT_VARIABLE installed)
  execute_process(COMMAND chmod u=rwX,go=rX ${installed} COMMAND_ERROR_IS_FATAL ANY)
]])

include(Debian.cmake)
