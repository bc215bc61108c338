# What reads a client's first bytes, which is fuzzed.
add_library(cloche-egress-openings STATIC opening.cc socks.cc)
target_link_libraries(cloche-egress-openings PUBLIC cloche-net)

# The unit tests use these too.
add_library(cloche-egress-parts STATIC
  address_guard.cc authority.cc dialer.cc redactor.cc websocket_redactor.cc)
target_link_libraries(cloche-egress-parts PUBLIC cloche-crypto cloche-egress-openings cloche-inflate)
cloche_add_schema(cloche-egress-parts config cloche::egress)

cloche_add_plugin(egress-proxy
  SOURCES admission.cc connection.cc forward.cc judge.cc proxy.cc response.cc
          sandbox.cc secrets.cc trip.cc tunnel.cc
  LIBRARIES cloche-egress-parts cloche-journal cloche-validation
  SCHEMAS audit NAMESPACE cloche::egress)
