// Sandbox records in SQLite. A write has committed when it returns.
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
  void erase(Row row);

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
  Statement prepare(const char* sql);
  void run(const Statement& statement);
  void migrate();
  Task<> checkpoint();

  std::string file_;
  TaskGroup* tasks_;
  Connection connection_;
  Connection checkpointer_;  // Used on a worker thread.
  Statement save_;
  Statement erase_;
  bool checkpointing_ = false;
};

}  // namespace cloche::core
