// A method of a plugin interface, with the types of its messages. The generated headers in
// cloche/api/ define one for each.
#pragma once

namespace cloche {

template <class Request, class Reply>
struct Method {
  const char* interface = nullptr;
  const char* name = nullptr;

  // Of one that works in a sandbox: it only observes or relays, so it does not postpone expiry.
  bool passive = false;
};

}  // namespace cloche
