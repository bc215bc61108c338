cloche_add_plugin(pool
  SOURCES maker.cc pool.cc shelf.cc
  LIBRARIES cloche-crypto
  SCHEMAS config NAMESPACE cloche::pool)
