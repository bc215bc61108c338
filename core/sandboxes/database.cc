#include "core/sandboxes/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "cloche/host.h"

namespace cloche::core {
namespace {

// Entry N takes the schema from version N to N+1. Released entries never change.
constexpr std::array kMigrations{
    "CREATE TABLE sandboxes (row INTEGER PRIMARY KEY, record TEXT NOT NULL)",
    "CREATE TABLE documents (kind TEXT, key TEXT, record TEXT NOT NULL, PRIMARY KEY (kind, key))",
};

constexpr int kCheckpointPages = 1000;
constexpr off_t kLogSize = off_t{kCheckpointPages} * 4096;

// A commit that extends the log costs more than one that overwrites. The log reaches this size
// anyway, and SQLite takes zeros for its end.
void reserve_log(const Path& path) {
  if (const Fd log(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)); log) {
    const std::string page(4096, '\0');
    while (::lseek(log.get(), 0, SEEK_END) < kLogSize &&
           ::write(log.get(), page.data(), page.size()) > 0) {
    }
    ::fdatasync(log.get());  // Or else the first commit would have to.
  }
}

const char* text_at(sqlite3_stmt* statement, int column) {
  return reinterpret_cast<const char*>(::sqlite3_column_text(statement, column));
}

}  // namespace

void Database::Close::operator()(sqlite3* connection) const {
  ::sqlite3_close(connection);
}

void Database::Close::operator()(sqlite3_stmt* statement) const {
  ::sqlite3_finalize(statement);
}

Database::Database(const std::optional<Path>& file, TaskGroup& tasks)
    : file_(file.value_or(":memory:")), tasks_(&tasks) {
  if (file) {
    open_file(*file, O_RDWR | O_CREAT);  // Records hold environments, so the mode is ours to set.
  }
  connection_ = connect();
  execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  migrate();
  checkpointer_ = connect();
  if (file) {
    reserve_log(concat(*file, "-wal"));
    log_ = Fd(::open(concat(*file, "-wal").c_str(), O_RDONLY | O_CLOEXEC));
  }

  save_ = prepare("INSERT OR REPLACE INTO sandboxes (row, record) VALUES (?, ?)");
  erase_ = prepare("DELETE FROM sandboxes WHERE row = ?");

  const auto after_commit = [](void* context, sqlite3*, const char*, int pages) {
    auto* self = static_cast<Database*>(context);
    if (pages >= kCheckpointPages && !std::exchange(self->checkpointing_, true)) {
      self->tasks_->spawn(self->checkpoint());
    }
    return SQLITE_OK;
  };
  ::sqlite3_wal_hook(connection_.get(), after_commit, this);
}

std::map<Row, Record> Database::load() {
  const Statement select = prepare("SELECT row, record FROM sandboxes");
  std::map<Row, Record> records;
  int result = 0;
  while ((result = ::sqlite3_step(select.get())) == SQLITE_ROW) {
    const Row row = ::sqlite3_column_int64(select.get(), 0);
    try {
      records[row] = decode<Record>(text_at(select.get(), 1));
    } catch (const Error& error) {
      throw Error(Code::kInternal,
                  concat("state database ", file_, ", row ", row, ": ", error.what()));
    }
  }
  expect(result == SQLITE_DONE, connection_.get());
  return records;
}

void Database::save(Row row, const Record& record) {
  const std::string json = encode(record);
  ::sqlite3_bind_int64(save_.get(), 1, row);
  ::sqlite3_bind_text(save_.get(), 2, json.data(), static_cast<int>(json.size()), nullptr);
  run(save_);
}

void Database::save_all(const std::map<Row, Record>& records) {
  execute("BEGIN");
  try {
    for (const auto& [row, record] : records) {
      save(row, record);
    }
    execute("COMMIT");
  } catch (const Error&) {
    ::sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::erase(Row row) {
  ::sqlite3_bind_int64(erase_.get(), 1, row);
  run(erase_);
}

std::map<std::string, std::string> Database::load_documents(const char* kind) {
  const Statement select = prepare("SELECT key, record FROM documents WHERE kind = ?", {kind});
  std::map<std::string, std::string> documents;
  int result = 0;
  while ((result = ::sqlite3_step(select.get())) == SQLITE_ROW) {
    documents[text_at(select.get(), 0)] = text_at(select.get(), 1);
  }
  expect(result == SQLITE_DONE, connection_.get());
  return documents;
}

void Database::save_document(const char* kind, const std::string& key, const std::string& json) {
  run(prepare("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", {kind, key, json}));
}

void Database::erase_document(const char* kind, const std::string& key) {
  run(prepare("DELETE FROM documents WHERE kind = ? AND key = ?", {kind, key}));
}

Task<> Database::sync() {
  return blocking([this] {
    if (log_ && ::fdatasync(log_.get()) < 0) {
      log(CLOCHE_LOG_ERROR, Error::os(errno, "sync " + file_).what());
    }
  });
}

Database::Connection Database::connect() const {
  sqlite3* raw = nullptr;
  const int result =
      ::sqlite3_open_v2(file_.c_str(), &raw, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(raw);
  expect(result == SQLITE_OK, raw);
  return connection;
}

void Database::expect(bool succeeded, sqlite3* connection) const {
  if (!succeeded) {
    throw Error(Code::kInternal,
                concat("state database ", file_, ": ", ::sqlite3_errmsg(connection)));
  }
}

void Database::execute(const std::string& sql) {
  expect(::sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK,
         connection_.get());
}

// The texts are its parameters, and must outlive it.
Database::Statement Database::prepare(const char* sql,
                                      std::initializer_list<std::string_view> texts) {
  sqlite3_stmt* statement = nullptr;
  expect(::sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) == SQLITE_OK,
         connection_.get());
  for (int index = 1; const std::string_view text : texts) {
    ::sqlite3_bind_text(statement, index++, text.data(), static_cast<int>(text.size()), nullptr);
  }
  return Statement(statement);
}

void Database::run(const Statement& statement) {
  ::sqlite3_step(statement.get());
  expect(::sqlite3_reset(statement.get()) == SQLITE_OK, connection_.get());
}

void Database::migrate() {
  Statement query = prepare("PRAGMA user_version");
  expect(::sqlite3_step(query.get()) == SQLITE_ROW, connection_.get());
  const auto found = static_cast<std::size_t>(::sqlite3_column_int(query.get(), 0));
  query.reset();

  if (found > kMigrations.size()) {
    throw Error(Code::kConflict, concat("state database ", file_, " has schema version ", found,
                                        ", and this Cloche knows only up to ", kMigrations.size(),
                                        "; upgrade Cloche"));
  }
  for (std::size_t version = found; version < kMigrations.size(); ++version) {
    execute(concat("BEGIN;", kMigrations.at(version), "; PRAGMA user_version = ", version + 1,
                   "; COMMIT"));
  }
}

Task<> Database::checkpoint() {
  const auto copy_log = [this] {
    ::sqlite3_exec(checkpointer_.get(), "PRAGMA wal_checkpoint(PASSIVE)", nullptr, nullptr,
                   nullptr);
  };
  co_await blocking(copy_log);
  checkpointing_ = false;
}

}  // namespace cloche::core
