// Methods of the interfaces that work in a sandbox, which their schemas mark "in_sandbox".
//
// Such a method's message is {"workplace": ..., "arguments": ...}, and its schema describes the
// arguments. Transports reach it through `operate` of sandboxes/1, where the core checks the caller
// and adds the workplace. Descriptors are non-blocking and carry payload alone.
#pragma once

#include "cloche/api/common.h"
#include "cloche/method.h"

namespace cloche {

template <class Arguments>
struct InSandbox {
  api::Workplace workplace;
  Arguments arguments;

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    visit(Field{.name = "workplace", .required = true}, self.workplace);
    visit(Field{.name = "arguments", .required = true}, self.arguments);
  }
};

template <class Arguments, class Reply>
using SandboxMethod = Method<InSandbox<Arguments>, Reply>;

}  // namespace cloche
