#include "plugins/transports/e2b/pages.h"

#include <iterator>
#include <utility>

namespace cloche::e2b {
namespace {

constexpr std::int64_t kDefaultLimit = 100;
constexpr std::int64_t kMaxLimit = 1000;

template <class Iterator>
Answer page_from(Iterator next, Iterator end, std::int64_t limit) {
  std::vector<RawJson> page;
  for (; next != end && std::cmp_less(page.size(), limit); ++next) {
    page.push_back(next->second);
  }

  Answer answer{.status = kOk, .json = encode(page)};
  if (next != end) {
    answer.fields.emplace_back("X-Next-Token", to_hex(std::prev(next)->first));
  }
  return answer;
}

}  // namespace

void Pages::add(const std::string& created_at, const std::string& id, std::string json) {
  items_[concat(created_at, " ", id)].text = std::move(json);
}

Answer Pages::page_for(const Request& request) const {
  const std::int64_t limit = request.integer_parameter("limit").value_or(kDefaultLimit);
  if (limit < 1 || limit > kMaxLimit) {
    throw Error(Code::kInvalidArgument, concat("\"limit\" must be from 1 to ", kMaxLimit));
  }
  const std::string order = request.parameter("order").value_or("desc");
  if (order != "asc" && order != "desc") {
    throw Error(Code::kInvalidArgument, "\"order\" must be asc or desc, not " + quote(order));
  }

  const std::string last = from_hex(request.parameter("nextToken").value_or(""));
  if (order == "asc") {
    return page_from(items_.upper_bound(last), items_.end(), limit);
  }
  const auto passed = last.empty() ? items_.end() : items_.lower_bound(last);
  return page_from(std::make_reverse_iterator(passed), items_.rend(), limit);
}

}  // namespace cloche::e2b
