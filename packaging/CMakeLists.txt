# What `cmake --install` and the .deb hold.

include(Kit.cmake)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/cloche.1)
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
  execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/tools/count-jobs]] OUTPUT_VARIABLE jobs
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]] --parallel \${jobs}
                          --target cloche-bench cloche-kit cloche-manual
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)")

# Installing a folder sets its mode, so that is only for our own.
set(public OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${public})
foreach(folder include/cloche lib/cloche lib/cmake/Cloche)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${folder}
          USE_SOURCE_PERMISSIONS DIRECTORY_PERMISSIONS ${public})
endforeach()

install(TARGETS cloche cloche-client-archive cloche-plugin-archive
        RUNTIME DESTINATION bin ARCHIVE DESTINATION lib)
install(FILES ${manual}.gz DESTINATION share/man/man1)
install(FILES completions/cloche.bash DESTINATION share/bash-completion/completions RENAME cloche)
install(FILES completions/cloche.fish DESTINATION share/fish/vendor_completions.d)
install(FILES completions/cloche.zsh DESTINATION share/zsh/vendor-completions RENAME _cloche)
foreach(manager system user)
  install(FILES systemd/${manager}.service DESTINATION lib/systemd/${manager} RENAME cloche.service)
endforeach()

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/cloche RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/cloche)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/cloche)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/api/interfaces DESTINATION share/doc/cloche/api)

# Whatever the umask of the checkout and the build was.
install(CODE [[
  list(TRANSFORM CMAKE_INSTALL_MANIFEST_FILES PREPEND "$ENV{DESTDIR}" OUTPUT_VARIABLE installed)
  execute_process(COMMAND chmod u=rwX,go=rX ${installed} COMMAND_ERROR_IS_FATAL ANY)
]])

include(Debian.cmake)
