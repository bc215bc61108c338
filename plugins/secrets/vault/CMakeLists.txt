cloche_add_plugin(secrets-vault
  SOURCES vault.cc
  LIBRARIES cloche-net
  SCHEMAS config reply NAMESPACE cloche::vault)
