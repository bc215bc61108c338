// An MCP tool that answers SQL about a table. The SQL is a model's, so it runs in a fresh sandbox.
#include "cloche/tools/box.h"
#include "cloche/tools/output.h"
#include "tools.schema.h"

namespace {

using namespace cloche;

constexpr const char* kScript = R"python(
import csv, sqlite3, sys
header, *rows = csv.reader(sys.stdin)
columns = ['"%s" numeric' % name.replace('"', '""') for name in header]
database = sqlite3.connect(":memory:")
database.execute("create table data (%s)" % ", ".join(columns))
database.executemany("insert into data values (%s)" % ", ".join("?" * len(header)), rows)
csv.writer(sys.stdout, lineterminator="\n").writerows(database.execute(sys.argv[1]))
)python";

Task<tools::Answer<schema::Rows>> query_csv(tools::Run& run, schema::Query query) {
  const api::Command command{.argv = {"python3", "-c", kScript, query.sql},
                             .input = query.csv,
                             .timeout_seconds = run.timeout_seconds(std::nullopt)};
  const api::ToolSandboxOrder order{.context = run.context};
  const tools::Box box = co_await tools::Box::create(order);

  tools::Output output(run);
  const api::CommandResult result = co_await and_then(box.exec(command, output), box.discard());
  if (result.exit_code != 0) {
    throw Error(Code::kInvalidArgument, "the query failed:\n" + tools::describe(result));
  }
  const schema::Rows rows{.csv = result.output, .truncated = result.truncated};
  co_return tools::Answer<schema::Rows>{.structured = rows};
}

class QueryCsv : public tools::ToolPlugin {
 public:
  explicit QueryCsv(const api::Setup& /*setup*/) { offer(schema::kQueryCsv, query_csv); }
};

}  // namespace

CLOCHE_PLUGIN(QueryCsv);
