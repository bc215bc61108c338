# Users link libarchive themselves: the guest needs the static one.
add_library(cloche-tree STATIC draft.cc gunzip.cc tar_reader.cc tar_writer.cc tree_draft.cc walk.cc)
target_link_libraries(cloche-tree PUBLIC cloche-base cloche-inflate)
target_include_directories(cloche-tree PRIVATE ${LibArchive_INCLUDE_DIRS})
