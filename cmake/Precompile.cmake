# What keeps a build short.

# A target's files are compiled several at a time, so the templates for messages and tasks are made
# once for them all. The price is that their private names must differ. For quick rebuilds of one
# file, switch it off.
option(CMAKE_UNITY_BUILD "Compile a target's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# The standard library is parsed once, and not for each file. That saves a quarter of a build.
set(CLOCHE_STANDARD_HEADERS
  <algorithm> <array> <chrono> <coroutine> <cstdint> <exception> <filesystem> <functional> <limits>
  <list> <map> <memory> <optional> <set> <span> <stdexcept> <stop_token> <string> <string_view>
  <thread> <type_traits> <utility> <variant> <vector>)

file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(cloche-standard-headers OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
target_precompile_headers(cloche-standard-headers PRIVATE ${CLOCHE_STANDARD_HEADERS})

# For code that is not hot. In a debug build it would not fit the precompiled header.
set(CLOCHE_LESS_OPTIMISATION $<$<CONFIG:Release>:-O1>)

# For a target that is never hot, and is slow to optimise. It cannot share what the others use.
function(cloche_skip_optimisation target)
  target_compile_options(${target} PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_precompile_headers(${target} PRIVATE ${CLOCHE_STANDARD_HEADERS} ${ARGN})
endfunction()

# Call it last. It reaches every target under `folder` that compiles C++.
function(cloche_share_precompiled_headers folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(own ${target} PRECOMPILE_HEADERS)
    get_target_property(sources ${target} SOURCES)
    if(NOT own AND sources MATCHES "\\.cc(;|$)")
      target_precompile_headers(${target} REUSE_FROM cloche-standard-headers)
    endif()
  endforeach()

  get_directory_property(inner_folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner IN LISTS inner_folders)
    cloche_share_precompiled_headers(${inner})
  endforeach()
endfunction()
