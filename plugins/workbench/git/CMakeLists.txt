cloche_add_plugin(git SOURCES git.cc porcelain.cc repository.cc LIBRARIES cloche-validation)
