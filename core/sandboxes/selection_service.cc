// The operations on sandboxes by their labels, which take in every node of a cluster.

#include <algorithm>

#include "core/sandboxes/front_door.h"

namespace cloche::core {
namespace {

constexpr auto kRemovalLimit = std::chrono::minutes(5);

bool is_selected(const Entry& entry, const api::SelectCall& selection) {
  return entry.is_live() && may_see(selection.caller, entry.record.tenant) &&
         std::ranges::includes(entry.record.labels, selection.labels);
}

// Another call may delete it first.
Task<> unless_gone(Task<> removal) {
  try {
    co_await removal;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
  }
}

// It is ROW on one node, and NODE:ROW across a cluster, whose nodes are listed in the order of
// their names.
struct Cursor {
  explicit Cursor(const std::string& text)
      : node(text.substr(0, text.find(':') + 1)), row(text.substr(node.size())) {
    if (!node.empty()) {
      node.pop_back();
    }
    if (!parse_integer(row)) {
      throw Error(Code::kInvalidArgument, "\"cursor\" must be the next_cursor of an earlier page");
    }
  }

  std::string node;
  std::string row;
};

}  // namespace

void SandboxService::serve_selections() {
  offer(api::sandboxes::kList, &SandboxService::list);
  offer(api::sandboxes::kRemoveSelected, &SandboxService::remove_selected);
}

Task<api::SandboxPage> SandboxService::list(const api::SelectCall& request) {
  require_owner(request.caller);
  if (!cluster_.is_joined() || request.caller.hops) {
    co_return list_here(request);
  }

  const Cursor start(request.cursor.value_or("0"));
  std::set<std::string> nodes{cluster_.name().value()};
  for (const auto& [name, peer] : cluster_.peers()) {
    nodes.insert(name);
  }

  api::SandboxPage page;
  Poll poll;
  for (auto node = nodes.lower_bound(start.node); node != nodes.end() && !page.next_cursor;
       ++node) {
    // One more than fits shows whether there is a next page.
    const std::int64_t room = request.limit - std::ssize(page.sandboxes);
    api::SelectCall part = request;
    part.cursor = *node == start.node ? start.row : "0";
    part.limit = std::max<std::int64_t>(room, 1);

    api::SandboxPage found;
    if (*node == cluster_.name()) {
      found = list_here(part);
    } else {
      co_await cluster_.poll_one(*node, Errand(api::sandboxes::kList, part), kPromptAnswer, poll);
      found = decode<api::SandboxPage>(poll.replies.emplace(*node, "{}").first->second);
    }

    if (room > 0) {
      std::ranges::move(found.sandboxes, std::back_inserter(page.sandboxes));
    } else if (!found.sandboxes.empty()) {
      found.next_cursor = "0";
    }
    if (found.next_cursor) {
      page.next_cursor = concat(*node, ":", *found.next_cursor);
    }
  }
  page.incomplete = poll.incomplete();
  co_return page;
}

api::SandboxPage SandboxService::list_here(const api::SelectCall& request) const {
  const Row first = parse_integer(Cursor(request.cursor.value_or("0")).row).value_or(0);
  api::SandboxPage page;
  const auto& entries = table_.entries();
  for (auto next = entries.lower_bound(first); next != entries.end() && !page.next_cursor; ++next) {
    if (!is_selected(*next->second, request)) {
      continue;
    }
    if (std::cmp_less(page.sandboxes.size(), request.limit)) {
      page.sandboxes.push_back(view_of(next->second->record, cluster_.name()));
    } else {
      page.next_cursor = std::to_string(next->first);
    }
  }
  return page;
}

Task<api::Deleted> SandboxService::remove_selected(const api::SelectCall& request) {
  require_owner(request.caller);
  if (request.labels.empty()) {
    throw Error(Code::kInvalidArgument,
                "deleting many sandboxes needs at least one label to select by");
  }

  api::Deleted result;
  std::vector<Task<>> removals;
  for (const auto& [row, entry] : table_.entries()) {
    if (is_selected(*entry, request) && entry->record.state != api::SandboxState::kCreating) {
      result.deleted.push_back(entry->record.id);
      removals.push_back(unless_gone(lifecycle_.remove(entry)));
    }
  }
  Poll poll;
  if (!request.caller.hops) {
    const Errand errand(api::sandboxes::kRemoveSelected, request);
    removals.push_back(keep(cluster_.poll(errand, kRemovalLimit), poll));
  }
  co_await all_of(std::move(removals));

  for (const auto& [node, reply] : poll.replies) {
    std::ranges::move(decode<api::Deleted>(reply).deleted, std::back_inserter(result.deleted));
  }
  result.incomplete = poll.incomplete();
  co_return result;
}

}  // namespace cloche::core
