cloche_add_plugin(images SOURCES images.cc LIBRARIES cloche-crypto)
