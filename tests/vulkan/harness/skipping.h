// Turns what the harness throws into a test's outcome.
#pragma once

#include "tests/vulkan/harness/gpu.h"

#include <weft/error.h>

#include <gtest/gtest.h>

namespace weft::test {

inline void skip_what_is_lacking(const std::function<void()> &body) {
  try {
    body();
  } catch (const Lacking &lacking) {
    GTEST_SKIP() << Gpu::shared().driver << " lacks " << lacking.what;
  } catch (const Error &error) {
    FAIL() << error.message();
  }
}

// As TEST(), for a body that may throw Lacking.
#define DRIVER_TEST(suite, name)                                                                   \
  void suite##name();                                                                              \
  TEST(suite, name) { skip_what_is_lacking(suite##name); }                                         \
  void suite##name()

} // namespace weft::test
