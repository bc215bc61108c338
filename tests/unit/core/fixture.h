// The interface of fixture_plugin.cc.
#pragma once

#include "cloche/api/images.h"

namespace cloche::fixture {

inline constexpr const char* kInterface = "fixture/1";
inline constexpr Method<api::ImageName, api::ImageName> kEcho{kInterface, "echo"};
inline constexpr Method<api::Empty, api::Empty> kHang{kInterface, "hang"};
inline constexpr Method<api::Empty, api::Empty> kSendBack{kInterface, "send_back"};

}  // namespace cloche::fixture
