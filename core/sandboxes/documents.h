// Records of one kind other than sandboxes, by key: in memory for reading, and in the database.
#pragma once

#include <map>
#include <string>

#include "core/sandboxes/database.h"

namespace cloche::core {

template <class Document>
class Documents {
 public:
  Documents(Database& database, const char* kind) : database_(&database), kind_(kind) {
    for (const auto& [key, json] : database.load_documents(kind)) {
      all_[key] = decode<Document>(json);
    }
  }

  [[nodiscard]] const std::map<std::string, Document>& all() const { return all_; }

  // Null if there is none. Valid until the next change.
  [[nodiscard]] const Document* find(const std::string& key) const {
    const auto found = all_.find(key);
    return found == all_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    keys.reserve(all_.size());
    for (const auto& [key, document] : all_) {
      keys.push_back(key);
    }
    return keys;
  }

  // Each has committed when it returns, and changes nothing if it throws.
  void save(const std::string& key, Document document) {
    database_->save_document(kind_, key, encode(document));
    all_[key] = std::move(document);
  }

  void erase(const std::string& key) {
    database_->erase_document(kind_, key);
    all_.erase(key);
  }

 private:
  Database* database_;
  const char* kind_;
  std::map<std::string, Document> all_;
};

}  // namespace cloche::core
