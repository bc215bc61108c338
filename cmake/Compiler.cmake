# How every target is compiled and linked.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# -O3 takes longer to build and runs no faster here.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=2")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# Programs get -fPIC too, so that all targets can share one precompiled header.
add_compile_options(
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -fPIC -fstack-protector-strong -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(LINKER:--gc-sections,--as-needed,-z,relro,-z,now)

# g++ 12 reports overlaps and overruns that cannot happen in std::string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-array-bounds -Wno-restrict -Wno-stringop-overread)
endif()

# In a batch, g++ takes each source file for a header, and warns of what is private to it.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

# A newer compiler's new warning should stop a contributor, not a user.
if(CLOCHE_TESTS)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()

if(CLOCHE_SANITIZE)
  add_compile_options(-fsanitize=${CLOCHE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CLOCHE_SANITIZE})
endif()

# Asio's fences are invisible to the sanitizer, but it sees the locks that go with them.
if(CLOCHE_SANITIZE STREQUAL thread)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-tsan>)
endif()
