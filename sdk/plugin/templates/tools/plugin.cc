// Tools for MCP, HTTP and `cloche call`, as tools.schema.json describes them. They run on the host,
// so run a caller's code only in a tools::Box. Clients repeat a call that fails with kNoCapacity,
// so get your sandboxes before you do anything that must not happen twice.
#include "cloche/tools/tool_plugin.h"
#include "config.schema.h"
#include "tools.schema.h"

namespace {

using namespace cloche;
using tools::Answer;

class Tools : public tools::ToolPlugin {
 public:
  using Config = schema::Config;

  Tools(const api::Setup& /*setup*/, const Config& config) : greeting_(config.greeting) {
    offer(schema::kGreet, std::bind_front(&Tools::greet, this));
  }

 private:
  Task<Answer<schema::Greeting>> greet(tools::Run& /*run*/, schema::Person person) {
    const schema::Greeting greeting{.text = concat(greeting_, ", ", person.name)};
    co_return Answer<schema::Greeting>{.structured = greeting};
  }

  std::string greeting_;
};

}  // namespace

CLOCHE_PLUGIN(Tools);
