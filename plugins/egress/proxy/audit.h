// The audit log. When it is full it becomes NAME.1, so that no sandbox can fill the disk.
#pragma once

#include "cloche/files.h"
#include "plugins/egress/proxy/audit.schema.h"

namespace cloche::egress {

class Audit {
 public:
  explicit Audit(Path path);

  void write(const AuditLine& line) noexcept;

 private:
  void open();

  Path path_;
  Fd file_;
  bool failing_ = false;
};

}  // namespace cloche::egress
