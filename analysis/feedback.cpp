// Lists the scalars of the outputs that transform feedback captures, or that name a stream.
//
// By Vulkan's "Transform Feedback" rules, a variable or a member of a block is captured if it has
// an Offset. Its scalars follow one another from there, each aligned to its own size. A member
// inherits the buffer, the stride and the stream of its variable, and an array of blocks takes one
// buffer for each element.
#include "analysis/info.h"

#include "support/fail.h"

#include <weft/locations.h>
#include <weft/type_layout.h>

#include <algorithm>
#include <tuple>

namespace weft {

namespace {

class FeedbackGatherer {
public:
  FeedbackGatherer(const Shader &shader, Vec<FeedbackInfo> &outputs)
      : shader_(shader), outputs_(outputs), locations_(shader), sizes_(shader) {}

  void add_variable(const Variable &variable) {
    FeedbackInfo place;
    place.location = variable.decorations.get(Decoration::location);
    adopt(place, variable.decorations);
    add(shader_.pointee(shader_.type(variable.value)), place);
  }

private:
  void adopt(FeedbackInfo &place, const Decorations &decorations) const {
    const auto take = [&](Decoration key, uint32_t &field) {
      if (decorations.has(key))
        field = decorations.get(key);
    };
    take(Decoration::component, place.component);
    take(Decoration::stream, place.stream);
    take(Decoration::xfb_stride, place.stride);
    if (decorations.builtin()) {
      place.builtin = decorations.builtin();
      place.location = 0;
    }
    take(Decoration::xfb_buffer, place.buffer);
    take(Decoration::offset, place.offset);
    place.captured |= decorations.has(Decoration::offset) && shader_.has(Mode::xfb);
  }

  // The depth of types bounds the recursion.
  void add(Type type, FeedbackInfo place) {
    if (++steps_ > 32 * Locations::limit)
      fail(ErrorKind::limit, {"more than ", Locations::limit, " locations"});
    if (type.is_plain())
      return add_vector(type, place);
    if (type.is(Kind::struct_))
      return add_members(type, place);
    if (!type.is_aggregate())
      return;
    const Type element = shader_.child_type(type, 0);
    for (uint32_t i = 0; i < shader_.child_count(type); ++i) {
      add(element, place);
      place.location += place.builtin ? 1 : locations_.count(element);
      if (const uint32_t blocks = blocks_in(element); blocks != 0)
        place.buffer += blocks;
      else
        place.offset += static_cast<uint32_t>(sizes_.natural_size(element));
    }
  }

  uint32_t blocks_in(Type type) const {
    uint32_t count = 1;
    for (; type.is(Kind::array); type = shader_.info(type).element)
      count *= shader_.info(type).length;
    return type.is(Kind::struct_) && shader_.info(type).block ? count : 0;
  }

  void add_members(Type structure, const FeedbackInfo &outer) {
    for (uint32_t i = 0; i < shader_.child_count(structure); ++i) {
      const Locations::MemberPlace member = locations_.place(structure, i);
      FeedbackInfo place = outer;
      place.location = member.location + (member.absolute ? 0 : outer.location);
      adopt(place, shader_.members(structure)[i].decorations);
      if (outer.captured && !shader_.info(structure).block)
        place.offset = outer.offset + static_cast<uint32_t>(sizes_.natural_offset(structure, i));
      add(shader_.members(structure)[i].type, place);
    }
  }

  void add_vector(Type type, FeedbackInfo place) {
    if (!place.captured && place.stream == 0)
      return;
    place.type = type.component();
    for (uint32_t i = 0; i < std::min(type.components(), 4U); ++i) {
      outputs_.push_back(place);
      place.offset += component_bytes(type);
      place.component += type.width() == 64 ? 2 : 1;
      if (place.component >= 4) {
        place.component -= 4;
        ++place.location;
      }
    }
  }

  const Shader &shader_;
  Vec<FeedbackInfo> &outputs_;
  const Locations locations_;
  const Sizes sizes_;
  uint32_t steps_ = 0;
};

} // namespace

void gather_feedback(const Shader &shader, Vec<FeedbackInfo> &outputs) {
  if (!shader.has(Mode::xfb) && shader.stage() != Stage::geometry)
    return;
  FeedbackGatherer gatherer(shader, outputs);
  for (const Variable &variable : shader.variables()) {
    if (shader.type(variable.value).storage() == Storage::output)
      gatherer.add_variable(variable);
  }
  std::ranges::sort(outputs, {}, [](const FeedbackInfo &it) {
    return std::tuple(it.builtin, it.location, it.component);
  });
}

} // namespace weft
