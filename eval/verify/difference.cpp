// Compares outputs, events, memory and texels, within the errors of the first run.
#include "eval/verify/difference.h"

#include "eval/interpreter/error_bounds.h"
#include "eval/interpreter/float_rules.h"
#include "eval/sampler/format.h"
#include "support/fail.h"

#include <weft/alu.h>
#include <weft/op_properties.h>

namespace weft::eval {

namespace {

// Two results count as agreeing if their relative difference is at most this. A wide error bound
// may allow a larger difference, but that is no evidence that the shaders are equivalent.
constexpr double close = 1.0 / 64;

Written flag(bool holds, Value writer) { return {types::boolean, exact(holds ? 1 : 0), writer}; }

// The widths of float for which the shader, or some instruction of it, asks to keep signed zeros.
uint32_t signed_zero_widths(const Shader &shader) {
  const auto keeps = [&](Op op, Attrs attrs, uint32_t width) {
    return fast_math_flags(shader, op, attrs, width).has(FastMath::no_signed_zero) ? 0 : width;
  };
  uint32_t widths = keeps(Op::fadd, {}, 16) | keeps(Op::fadd, {}, 32) | keeps(Op::fadd, {}, 64);
  for (const Value v : shader.walk()) {
    if (shader.type(v).is(Kind::float_) && has_float_controls(shader.op(v)) &&
        !shader.get(v, attr::fast_math).empty())
      widths |= keeps(shader.op(v), shader.attrs(v), shader.type(v).width());
  }
  return widths;
}

// Whether the word around `offset` has a byte that may be anything, and so may also be undefined.
bool word_has_arbitrary_byte(const Bytes &bytes, uint64_t offset) {
  for (uint64_t i = 0; i < 4; ++i) {
    const Bytes::Byte *const byte = bytes.find(offset / 4 * 4 + i);
    if (byte != nullptr && byte->error >= unbounded)
      return true;
  }
  return false;
}

class Comparer {
public:
  Comparer(const Shader &shader, Environment &environment, const Recording &expected,
           const Recording &actual)
      : shader_(shader), stage_(shader.stage()), signed_zero_widths_(signed_zero_widths(shader)),
        environment_(environment), expected_(expected), actual_(actual) {}

  Comparison run() {
    check_property({types::u64, exact(expected_.invocations.size())},
                   exact(actual_.invocations.size()), [] { return "the number of invocations"; });
    for (size_t i = 0; i < expected_.invocations.size() && !result_.difference; ++i)
      compare_invocation(i);
    tainted_ = expected_.tainted;
    for_each_key(&Recording::memory, [&](const Region &region) { compare_memory(region); });
    signed_zero_widths_ = 0; // a format conversion need not keep the sign
    for_each_key(&Recording::images, [&](const Binding &binding) { compare_image(binding); });
    if (actual_.stray_store && !expected_.stray_store && !expected_.tainted)
      result_.weakening = {"it stores out of bounds", actual_.stray_store, second_side};
    return result_;
  }

private:
  template <class Map, class Visit> void for_each_key(Map Recording::*map, Visit visit) {
    for (const auto &entry : expected_.*map)
      visit(entry.first);
    for (const auto &entry : actual_.*map) {
      if (!(expected_.*map).contains(entry.first))
        visit(entry.first);
    }
  }

  // Checks something that must agree but does not count as a compared result, such as the number of
  // events.
  template <class Place>
  bool check_property(const Written &expected, BoundedValue actual, Place place) {
    const bool keeps_sign = expected.type.is(Kind::float_) && expected.value.error == 0 &&
                            (signed_zero_widths_ & expected.type.width()) != 0 &&
                            float_value(expected.type, expected.value.bits) == 0;
    const bool allowed = is_allowed(expected.type, expected.value, actual) &&
                         (!keeps_sign || actual.bits == expected.value.bits);
    if (!allowed && !tainted_ && !result_.difference)
      result_.difference = {place(), expected.value.scalar(expected.type),
                            actual.scalar(expected.type), expected.writer};
    return allowed;
  }

  template <class Place> void check(const Written &expected, BoundedValue actual, Place place) {
    const bool allowed = check_property(expected, actual, place);
    const double number = expected.value.scalar(expected.type).number();
    if (!expected.value.defined() || std::isnan(number))
      ++result_.undefined;
    else if ((allowed || tainted_) && actual.defined() &&
             error_between(expected.type, expected.value.bits, actual.bits) <=
                 (expected.type.is_float() ? close * std::max(std::fabs(number), 1.0) : 0))
      ++result_.agreed;
    else
      ++result_.tainted;
  }

  void compare_invocation(size_t index) {
    const InvocationRecord &expected = expected_.invocations[index];
    const InvocationRecord &actual = actual_.invocations[index];
    tainted_ = expected.tainted || (expected_.tainted && shares_outputs(stage_));
    const auto of_invocation = [&](std::string_view what) {
      return join({what, " of invocation ", index});
    };
    if (expected.stopped)
      return;
    check_property(flag(false, {}), exact(actual.stopped ? 1 : 0), [&] {
      return join({"whether invocation ", index, " stops at something undefined"});
    });
    check_property(flag(expected.discarded_by != Value{}, expected.discarded_by),
                   exact(actual.discarded_by ? 1 : 0),
                   [&] { return join({"whether invocation ", index, " is discarded"}); });
    for (const auto &output : expected.outputs) {
      const auto found = actual.outputs.find(output.first);
      check(output.second, found == actual.outputs.end() ? BoundedValue{} : found->second.value,
            [&] { return of_invocation(output.first.name()); });
    }
    const Value first_event = expected.events.empty() ? Value{} : expected.events[0].instruction;
    std::vector<const EventRecord *> events;
    for (const EventRecord &event : actual.events) {
      if (!is_new_intrinsic(event.op))
        events.push_back(&event);
    }
    check_property({types::u64, exact(expected.events.size()), first_event}, exact(events.size()),
                   [&] { return of_invocation("the number of events"); });
    for (size_t i = 0; i < std::min(expected.events.size(), events.size()); ++i)
      compare_event(expected.events[i], *events[i],
                    [&] { return of_invocation(join({"event ", i})); });
  }

  // A pass that brings in a driver's intrinsic has nothing to compare its effect with.
  bool is_new_intrinsic(Op op) {
    if (!is_driver_op(op))
      return false;
    if (!new_intrinsics_.contains(driver_op_number(op)))
      new_intrinsics_[driver_op_number(op)] = !shader_.contains(op);
    return new_intrinsics_[driver_op_number(op)];
  }

  template <class Place>
  void compare_event(const EventRecord &expected, const EventRecord &actual, Place place) {
    const bool alike = expected.op == actual.op && expected.text == actual.text &&
                       expected.values.size() == actual.values.size();
    const auto what = [&] {
      return join({"whether ", place(), " is the same ", shader_.info(expected.op).name});
    };
    if (expected.values.empty())
      check(flag(true, expected.instruction), exact(alike ? 1 : 0), what);
    else if (check_property(flag(true, expected.instruction), exact(alike ? 1 : 0), what)) {
      for (size_t i = 0; i < expected.values.size(); ++i)
        check(expected.values[i], actual.values[i].value,
              [&] { return join({"value ", i, " of ", place()}); });
    }
  }

  void compare_memory(const Region &region) {
    const Bytes nothing;
    const auto bytes_of = [&](const Recording &recording) -> const Bytes & {
      const auto found = recording.memory.find(region);
      return found == recording.memory.end() ? nothing : found->second;
    };
    const Bytes &expected = bytes_of(expected_);
    const Bytes &actual = bytes_of(actual_);
    const auto compare_at = [&](uint64_t offset, Type scalar, Value writer) {
      const BoundedValue before = exact(environment_.read(region, offset, scalar).value_or(0));
      const Written wanted{scalar, expected.read(offset, scalar, before), writer};
      const auto place = [&] {
        return region.storage == Storage::physical
                   ? join({"address ", offset})
                   : join({"byte ", offset, " of the buffer at ", region.binding.name()});
      };
      BoundedValue got = actual.read(offset, scalar, before);
      // A word that is packed with an undefined part is undefined as a whole, but not wrong.
      if (byte_size(scalar) < 4 && word_has_arbitrary_byte(expected, offset))
        got.error = 0;
      if (writer)
        check(wanted, got, place);
      else
        check_property(wanted, got, place);
    };
    uint64_t next = 0; // the end of the last scalar
    for (const uint64_t offset : expected.written_offsets()) {
      const Bytes::Byte &byte = *expected.find(offset);
      const Type scalar = byte.index == 0 ? byte.type : types::u8;
      if (offset >= next) {
        compare_at(offset, scalar, byte.writer);
        next = offset + byte_size(scalar);
      }
    }
    for (const uint64_t offset : actual.written_offsets()) {
      const Bytes::Byte &byte = *actual.find(offset);
      if (expected.find(offset) == nullptr)
        compare_at(offset, byte.index == 0 ? byte.type : types::u8, {});
    }
  }

  // A channel as a shader would read it.
  static Written channel_of(const WrittenImage &written, const TexelAddress &address, uint32_t c) {
    const Image &image = written.image;
    const auto found = written.texels.find(image.texel_index(address));
    const WrittenTexel texel = found == written.texels.end() ? WrittenTexel{} : found->second;
    const uint64_t channel =
        sampling::decode(image.format, &image.bytes[sampling::byte_offset(image, address)])[c];
    const Texel kind = texel_kind(image.format);
    if (kind != Texel::float_)
      return {
          kind == Texel::sint ? types::i64 : types::u64, {channel, texel.errors[c]}, texel.writer};
    return {types::f32,
            {float_bits(types::f32, sampling::real(channel)), texel.errors[c]},
            texel.writer};
  }

  void compare_image(const Binding &binding) {
    const WrittenImage untouched{*environment_.image(binding, {})};
    const auto image_of = [&](const Recording &recording) -> const WrittenImage & {
      const auto found = recording.images.find(binding);
      return found == recording.images.end() ? untouched : found->second;
    };
    const WrittenImage &expected = image_of(expected_);
    const WrittenImage &actual = image_of(actual_);
    std::map<size_t, WrittenTexel> texels = expected.texels;
    texels.insert(actual.texels.begin(), actual.texels.end());
    for (const auto &[index, texel] : texels) {
      const bool is_expected = expected.texels.contains(index);
      const TexelAddress &at = texel.address;
      for (uint32_t c = 0; c < channel_count(expected.image.format); ++c) {
        const auto place = [&] {
          return join({"channel ", c, " of texel (", at.x, ", ", at.y, ", ", at.z + at.layer,
                       ") of the image at ", binding.name()});
        };
        BoundedValue got = channel_of(actual, at, c).value;
        // A shader that packs an undefined channel leaves the whole word undefined, but not wrong.
        if (is_expected && std::ranges::max(texel.errors) >= unbounded)
          got.error = 0;
        if (is_expected)
          check(channel_of(expected, at, c), got, place);
        else
          check_property(channel_of(expected, at, c), got, place);
      }
    }
  }

  const Shader &shader_;
  std::map<uint32_t, bool> new_intrinsics_;
  Stage stage_;
  uint32_t signed_zero_widths_;
  Environment &environment_;
  const Recording &expected_;
  const Recording &actual_;
  bool tainted_ = false; // what is being compared may be anything
  Comparison result_;
};

} // namespace

bool is_allowed(Type scalar, BoundedValue expected, BoundedValue actual) {
  const bool must_be_flushed = expected.is_flushed != 0 && scalar.is(Kind::float_) &&
                               flush_denormal(scalar, actual.bits) != actual.bits;
  return expected.error >= unbounded ||
         (actual.defined() && !must_be_flushed &&
          error_between(scalar, expected.bits, actual.bits) <= expected.error);
}

Comparison compare_recordings(const Shader &shader, Environment &environment,
                              const Recording &expected, const Recording &actual) {
  return Comparer(shader, environment, expected, actual).run();
}

} // namespace weft::eval
