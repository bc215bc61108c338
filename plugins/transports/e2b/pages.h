// E2B's paging. A page's token is the position of its last item, so that it stays good when items
// come and go.
#pragma once

#include <map>
#include <string>

#include "plugins/transports/e2b/control.h"

namespace cloche::e2b {

class Pages {
 public:
  void add(const std::string& created_at, const std::string& id, std::string json);

  // The one that `limit`, `order` and `nextToken` of the query ask for. The newest come first.
  [[nodiscard]] Answer page_for(const Request& request) const;

 private:
  std::map<std::string, RawJson> items_;  // By position.
};

}  // namespace cloche::e2b
