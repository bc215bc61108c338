// How far an image may expand.
#pragma once

#include <cstdint>

#include "cloche/error.h"

namespace cloche::images {

class Budget {
 public:
  Budget(std::int64_t most, const char* unit, const char* setting)
      : most_(most), left_(most), unit_(unit), setting_(setting) {}

  // Throws kTooLarge.
  void spend(std::int64_t amount) {
    if (amount < 0 || amount > left_) {
      throw Error(Code::kTooLarge, concat("the image expands to more than ", most_, " ", unit_,
                                          "; see plugins.images.", setting_));
    }
    left_ -= amount;
  }

 private:
  std::int64_t most_;
  std::int64_t left_;
  const char* unit_;
  const char* setting_;
};

}  // namespace cloche::images
