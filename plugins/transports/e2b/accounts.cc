#include "plugins/transports/e2b/accounts.h"

#include <algorithm>
#include <ranges>

#include "cloche/host.h"
#include "libs/crypto/crypto.h"
#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/site.h"

namespace cloche::e2b {
namespace {

constexpr const char* kUsualUser = "user";
constexpr const char* kUsualHome = "/home/user";

constexpr std::int64_t kMaxIdentityFileBytes = std::int64_t{1} << 20;
constexpr double kSetUpSeconds = 60;

// A snapshot may hold all of this already. In an image, root owns every file.
constexpr const char* kSetUpScript = R"sh(
known=
while IFS=: read -r name _; do
  [ "$name" != user ] || known=yes
done </etc/passwd

if [ -z "$known" ]; then
  id=1000
  while grep -q "^[^:]*:[^:]*:$id:" /etc/passwd /etc/group; do
    id=$((id + 1))
  done
  echo "user:x:$id:$id::/home/user:/bin/bash" >>/etc/passwd
  echo "user:x:$id:" >>/etc/group
fi

[ -d /home/user ] || mkdir -p /home/user
[ ! -O /home/user ] || { chown user: /home/user && chmod 755 /home/user; }
)sh";

std::optional<Identity> identity_in(std::string_view line) {
  constexpr std::size_t kIdField = 2;
  constexpr std::size_t kHomeField = 5;

  std::vector<std::string> fields;
  for (const auto field : std::views::split(line, ':') | std::views::take(kHomeField + 1)) {
    fields.emplace_back(field.begin(), field.end());
  }
  fields.resize(kHomeField + 1);

  const std::optional<std::int64_t> id = parse_integer(fields[kIdField]);
  if (!id) {
    return std::nullopt;
  }
  return Identity{.name = fields.front(), .id = *id, .home = fields[kHomeField]};
}

Task<Account> look_up(const Box& box, std::string name) {
  const std::vector<Identity> users = co_await read_identities(box, "/etc/passwd");
  const auto found = std::ranges::find(users, name, &Identity::name);
  if (found == users.end()) {
    throw Error(Code::kUnauthenticated, concat("the sandbox has no user ", quote(name)));
  }
  co_return Account{.user = found->name, .home = found->home};
}

}  // namespace

std::string Account::resolve(std::string_view path) const {
  if (path.starts_with('/')) {
    return std::string(path);
  }
  if (path.empty() || path == "~") {
    return home;
  }
  path.remove_prefix(path.starts_with("~/") ? 2 : 0);
  return concat(home, "/", path);
}

Task<Account> Accounts::find(const Box& box, std::string name) {
  if (name == kRoot) {
    co_return Account{.user = kRoot, .home = "/root"};
  }
  if (!name.empty() && name != kUsualUser) {
    co_return co_await look_up(box, std::move(name));
  }

  Account usual{.user = kUsualUser, .home = kUsualHome};
  const bool possible = co_await has_users(box);
  if (!possible) {
    usual.user = kRoot;
    usual.env.emplace("HOME", kUsualHome);
  }
  co_return usual;
}

Task<bool> Accounts::has_users(const Box& box) {
  if (const bool* known = has_users_.find(box.id())) {
    co_return *known;
  }

  // A number needs no entry in /etc/passwd.
  const api::StatQuery as_another{.path = "/", .user = "1"};
  const std::optional<api::FileInfo> seen =
      co_await unless<Code::kUnsupported>(box.operate(api::files::kStat, as_another));
  co_return has_users_.put(box.id(), seen.has_value());
}

Task<Account> account_of(const Visit& visit) {
  constexpr std::string_view kScheme = "Basic ";
  const std::string authorization = visit.request.head().field("authorization").value_or("");

  std::string name;
  if (authorization.starts_with(kScheme)) {
    name = from_base64(std::string_view(authorization).substr(kScheme.size()));
    name.resize(std::min(name.find(':'), name.size()));
  }
  return visit.request.site.accounts.find(visit.box, std::move(name));
}

Task<> add_usual_user(const Box& box) {
  const api::Command command{.argv = {"/bin/sh", "-c", kSetUpScript},
                             .cwd = "/",
                             .user = kRoot,
                             .timeout_seconds = kSetUpSeconds};
  const api::CommandResult result = co_await box.operate(api::commands::kExec, command);

  // With root as the only user, nobody else can own a folder.
  if (result.exit_code != 0) {
    log(CLOCHE_LOG_DEBUG, "cannot give ", kUsualHome, " of sandbox ", box.id(),
        " to its user: ", quote(result.error_output));
  }
}

Task<std::vector<Identity>> read_identities(const Box& box, const char* path) {
  const std::optional<std::string> content =
      co_await unless<Code::kNotFound, Code::kPermissionDenied>(
          box.read_file(path, 0, kMaxIdentityFileBytes));

  std::vector<Identity> identities;
  if (content) {
    for (const std::string_view line : split(*content, "\n")) {
      if (std::optional<Identity> identity = identity_in(line)) {
        identities.push_back(std::move(*identity));
      }
    }
  }
  co_return identities;
}

}  // namespace cloche::e2b
