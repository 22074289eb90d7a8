// What lies behind a WeftBuilder: a position, the open constructs, and the checks of what C passes.
#pragma once

#include "vulkan/api/shader_object.h"

#include <weft/builder.h>

#include <exception>

struct WeftBuilder {
  enum class Purpose : uint8_t { pass, descriptor };
  // What weft_build_slot() returns. It is no value, so it cannot be taken for a handle.
  static constexpr WeftValue slot_answer = UINT32_MAX;

  WeftBuilder(WeftContext &context, const weft::Builder &start, Purpose use)
      : view(context, start.shader()), shader(start.shader()), b(start), purpose(use),
        first_new_value(shader.value_bound()), open_(context.context) {}

  // Runs the body of a C call. An exception must not pass through the driver's frames, so the first
  // one waits here, and every later call gives zero.
  template <class Work> auto call(Work work) noexcept -> decltype(work()) {
    try {
      if (!failure) {
        view.mark_edited();
        return work();
      }
    } catch (...) {
      failure = std::current_exception();
    }
    return decltype(work())();
  }
  // Likewise for an edit. Weft is in the middle of a walk when it asks for a descriptor.
  template <class Work> auto edit(Work work) noexcept {
    return call([&] {
      if (purpose != Purpose::pass)
        weft::malformed("a descriptor callback may build, but it may not edit");
      return work(shader);
    });
  }
  // After the callback: throws what has been waiting, or an Error if a construct has no end.
  void finish() const;

  // These throw Error for what is not of this shader, or is gone.
  weft::Type type(WeftTypeId id) const;
  weft::Value value(WeftValue id) const;       // or what has replaced it
  weft::Value instruction(WeftValue id) const; // one that stands in a function
  weft::Vec<weft::Value> operands(weft::Op op, const WeftValue *ids, uint32_t count) const;
  // Throws Error unless `v` keeps its op's signature and rule.
  void check(weft::Value v) const;

  weft::Value emit(weft::Op op, weft::Type result, std::span<const weft::Value> values,
                   weft::Attrs attrs);
  // Removes the instructions up to `stop`, or with a replacement just `first`.
  void remove(weft::Value first, weft::Value stop, weft::Value replacement = {});
  // Keeps the source line, unlike Builder::before().
  void set_position(weft::Value position);

  WeftShader view;
  weft::Shader &shader;
  weft::Builder b;
  Purpose purpose;
  uint32_t first_new_value;
  bool has_changed = false;
  std::optional<uint32_t> slot; // that weft_build_slot() was given
  std::exception_ptr failure;

private:
  struct OpenConstruct {
    weft::Value construct;
    weft::Value opener; // of its latest region
  };

  void link_label(weft::Value label);

  weft::Vec<OpenConstruct> open_;
};
