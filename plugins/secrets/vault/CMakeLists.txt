cloche_add_plugin(secrets-vault
  SOURCES vault.cc
  LIBRARIES cloche-net
  CONFIG_NAMESPACE cloche::vault)
cloche_add_schema(cloche-plugin-secrets-vault reply cloche::vault)
