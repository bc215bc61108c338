# The programs fuzz-NAME, which the target cloche-fuzzers builds. In any build but that for fuzzing
# they cannot be linked, and serve only to give clang-tidy their flags.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_custom_target(cloche-fuzzers)

add_library(cloche-fuzz-support OBJECT EXCLUDE_FROM_ALL support.cc)
target_link_libraries(cloche-fuzz-support PUBLIC cloche-base)

# cloche_add_fuzzer(NAME library...)
function(cloche_add_fuzzer name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${name}.cc)
  target_link_libraries(fuzz-${name} PRIVATE cloche-fuzz-support ${ARGN})
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(cloche-fuzzers fuzz-${name})
endfunction()

cloche_add_fuzzer(connect cloche-connect cloche-e2b-multipart)
cloche_add_fuzzer(dns cloche-guest-names)
cloche_add_fuzzer(frames cloche-frames)
cloche_add_fuzzer(mcp cloche-host cloche-mcp-rpc)
cloche_add_fuzzer(multiplexer cloche-mux)
cloche_add_fuzzer(proxy cloche-egress-openings cloche-host)
cloche_add_fuzzer(script cloche-python-needs)
cloche_add_fuzzer(snapshot cloche-s3-packing)
cloche_add_fuzzer(socks cloche-egress-openings cloche-host)
