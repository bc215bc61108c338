#include "libs/frames/certificates.h"

#include <functional>

#include "cloche/text.h"

namespace cloche {

std::vector<std::string_view> split_certificates(std::string_view pem) {
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----\n";
  std::vector<std::string_view> certificates;
  for (std::size_t end = 0; (end = pem.find(kEnd)) != std::string_view::npos;
       pem.remove_prefix(end + kEnd.size())) {
    certificates.push_back(trim(pem.substr(0, end + kEnd.size())));
  }
  return certificates;
}

std::uint64_t tag_of(std::string_view pem) {
  return std::hash<std::string_view>()(pem);
}

}  // namespace cloche
