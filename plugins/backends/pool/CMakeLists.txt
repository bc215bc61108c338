cloche_add_plugin(pool
  SOURCES maker.cc pool.cc shelf.cc
  LIBRARIES cloche-crypto
  CONFIG_NAMESPACE cloche::pool)
