// Records in SQLite. A write has committed when it returns, and survives the node. It survives the
// host only after sync().
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "cloche/concurrency.h"
#include "cloche/files.h"
#include "core/sandboxes/record.schema.h"

struct sqlite3;
struct sqlite3_stmt;

namespace cloche::core {

// Numbers records in the order of their creation.
using Row = std::int64_t;

class Database {
 public:
  // Without a file, the records are in memory. Migrates an older schema and refuses a newer one.
  // The syncing that SQLite would do inside a commit now and then is done by a task in `tasks`.
  Database(const std::optional<Path>& file, TaskGroup& tasks);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() = default;

  std::map<Row, Record> load();
  void save(Row row, const Record& record);
  void save_all(const std::map<Row, Record>& records);  // Or none.
  void erase(Row row);

  // Records of other kinds, as JSON by key.
  std::map<std::string, std::string> load_documents(const char* kind);
  void save_document(const char* kind, const std::string& key, const std::string& json);
  void erase_document(const char* kind, const std::string& key);

  // It only logs a failure, since a commit cannot be taken back.
  Task<> sync();

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  using Connection = std::unique_ptr<sqlite3, Close>;
  using Statement = std::unique_ptr<sqlite3_stmt, Close>;

  [[nodiscard]] Connection connect() const;
  void expect(bool succeeded, sqlite3* connection) const;
  void execute(const std::string& sql);
  Statement prepare(const char* sql, std::initializer_list<std::string_view> texts = {});
  void run(const Statement& statement);
  void migrate();
  Task<> checkpoint();

  std::string file_;
  Fd log_;  // Its WAL file.
  TaskGroup* tasks_;
  Connection connection_;
  Connection checkpointer_;  // Used on a worker thread.
  Statement save_;
  Statement erase_;
  bool checkpointing_ = false;
};

}  // namespace cloche::core
