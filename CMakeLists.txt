cmake_minimum_required(VERSION 3.25)
project(Cloche VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs untrusted code in microVMs and namespace sandboxes")

option(CLOCHE_TESTS "Build the tests, and make warnings errors" OFF)
set(CLOCHE_SANITIZE "" CACHE STRING "For -fsanitize=. With any, the static programs are left out")

include(cmake/Compiler.cmake)
include(cmake/Plugins.cmake)
include(cmake/Precompile.cmake)

find_package(Boost 1.81 REQUIRED COMPONENTS filesystem url)
find_package(CLI11 REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Python3 3.10 REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(valijson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(idn2 REQUIRED IMPORTED_TARGET libidn2)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_library(wslay wslay REQUIRED)

# The build tree has the shape of an installation: bin/cloche finds the rest in ../lib/cloche.
set(CLOCHE_SUPPORT_DIR ${PROJECT_BINARY_DIR}/lib/cloche)
set(CLOCHE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(GLOB CLOCHE_INTERFACES CONFIGURE_DEPENDS api/interfaces/*.json)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CLOCHE_SUPPORT_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CLOCHE_SUPPORT_DIR})

include_directories(${PROJECT_SOURCE_DIR} ${CLOCHE_GENERATED_DIR})

# All that `cloche run` needs, and no more.
add_custom_target(cloche-runtime)

add_subdirectory(api)
add_subdirectory(libs)
add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(guest)
add_subdirectory(plugins)
add_subdirectory(contracts)

if(NOT CLOCHE_SANITIZE)
  add_subdirectory(bench)
  add_subdirectory(packaging)
endif()

if(CLOCHE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

cloche_share_precompiled_headers(${PROJECT_SOURCE_DIR})
