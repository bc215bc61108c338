// An egress policy that shuts all sandboxes in outside office hours.
#include <ctime>

#include "cloche/api/egress_policy.h"
#include "cloche/plugin.h"
#include "config.schema.h"

namespace {

using namespace cloche;

class OfficeHours : public Plugin {
 public:
  using Config = schema::Config;
  static constexpr auto kProvides = interfaces(api::egress_policy::kInterface);

  OfficeHours(const api::Setup& /*setup*/, Config hours) : hours_(std::move(hours)) {
    serve(api::egress_policy::kDecide, &OfficeHours::decide);
  }

 private:
  Task<api::Decision> decide(api::Question /*question*/) const {
    const std::string now = local_time();
    const bool is_open = hours_.from <= hours_.until ? hours_.from <= now && now < hours_.until
                                                     : hours_.from <= now || now < hours_.until;
    if (is_open) {
      co_return api::Decision{.verdict = api::Ruling::kAbstain};  // The sandbox's rules decide.
    }
    co_return api::Decision{.verdict = api::Ruling::kDeny,
                            .reason = concat("the office is closed until ", hours_.from)};
  }

  static std::string local_time() {
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::array<char, sizeof "00:00"> text{};
    std::strftime(text.data(), text.size(), "%H:%M", ::localtime_r(&now, &parts));
    return text.data();
  }

  Config hours_;
};

}  // namespace

CLOCHE_PLUGIN(OfficeHours);
