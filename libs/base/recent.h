// A map for what can be found out again. When it is full, a new key takes the place of the one that
// was put longest ago.
#pragma once

#include <list>
#include <map>
#include <utility>

namespace cloche {

template <class Key, class Value>
class Recent {
 public:
  explicit Recent(std::size_t capacity) : capacity_(capacity) {}
  Recent(const Recent&) = delete;
  Recent& operator=(const Recent&) = delete;

  // Null if it is not there. Valid until the next change, as is what put() returns.
  [[nodiscard]] const Value* find(const Key& key) const {
    const auto found = places_.find(key);
    return found == places_.end() ? nullptr : &found->second->second;
  }

  const Value& put(const Key& key, Value value) {
    erase(key);
    if (entries_.size() == capacity_) {
      erase(entries_.front().first);
    }
    places_[key] = entries_.emplace(entries_.end(), key, std::move(value));
    return entries_.back().second;
  }

  void erase(const Key& key) {
    if (const auto place = places_.extract(key)) {
      entries_.erase(place.mapped());
    }
  }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  std::size_t capacity_;
  Entries entries_;  // The oldest first.
  std::map<Key, typename Entries::iterator> places_;
};

}  // namespace cloche
