cloche_add_plugin(journal
  SOURCES journal.cc LIBRARIES cloche-journal SCHEMAS config lines NAMESPACE cloche::journals)
