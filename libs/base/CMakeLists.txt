add_library(cloche-base STATIC
  claim.cc clipped_text.cc clock.cc environment.cc error.cc fd.cc files.cc process.cc random.cc
  signals.cc sockets.cc text.cc)
target_include_directories(cloche-base PUBLIC include)
