add_library(cloche-crypto STATIC crypto.cc)
target_link_libraries(cloche-crypto PUBLIC cloche-base PRIVATE OpenSSL::Crypto)
