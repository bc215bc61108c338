#include "libs/base/recent.h"

#include "tests/unit/support.h"

namespace cloche {
namespace {

using testing::IsNull;
using testing::Pointee;

class TwoRecent : public testing::Test {
 protected:
  TwoRecent() {
    recent.put("older", 1);
    recent.put("newer", 2);
  }

  Recent<std::string, int> recent{2};
};

TEST_F(TwoRecent, OneMoreTakesThePlaceOfTheOldest) {
  EXPECT_THAT(recent.find("older"), Pointee(1));

  EXPECT_EQ(recent.put("beyond", 3), 3);
  EXPECT_THAT(recent.find("older"), IsNull());
  EXPECT_THAT(recent.find("newer"), Pointee(2));
}

TEST_F(TwoRecent, AKeyThatIsPutAgainIsTheNewest) {
  recent.put("older", 10);
  EXPECT_THAT(recent.find("newer"), Pointee(2));

  recent.put("beyond", 3);
  EXPECT_THAT(recent.find("older"), Pointee(10));
  EXPECT_THAT(recent.find("newer"), IsNull());
}

TEST_F(TwoRecent, AnErasedKeyLeavesItsPlace) {
  recent.erase("newer");
  recent.erase("absent");
  recent.put("next", 3);

  EXPECT_THAT(recent.find("newer"), IsNull());
  EXPECT_THAT(recent.find("older"), Pointee(1));
}

}  // namespace
}  // namespace cloche
