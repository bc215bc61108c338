cloche_add_plugin(toolbox
  SOURCES catalogue.cc session.cc settings.cc toolbox.cc
  LIBRARIES cloche-tools cloche-validation
  SCHEMAS config NAMESPACE cloche::toolbox)
