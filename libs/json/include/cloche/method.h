// A method of a plugin interface, with the types of its messages. The generated headers in
// cloche/api/ define one for each.
#pragma once

namespace cloche {

template <class Request, class Reply>
struct Method {
  const char* interface;
  const char* name;
};

}  // namespace cloche
