cloche_add_plugin(images SOURCES images.cc keepsakes.cc LIBRARIES cloche-crypto)
