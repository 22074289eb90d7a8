// Names each descriptor in a heap by its byte offset.
//
//   tex texture_deref=&heap.images[i]    ->    tex texture_handle=i * stride + offset  in_heap
//   deref_buffer &heap.buffers[i]        ->    buffer_at i * stride + offset  in_heap
//
// The offset stands where a handle or a buffer's slot would, so lower_memory() gives a buffer from
// a heap the same accesses and checks as any other. An acceleration structure's address is loaded
// with `load_descriptor table=heap`.
#include "lower/index_sum.h"
#include "support/fail.h"

#include <weft/edit.h>
#include <weft/passes.h>
#include <weft/pointers.h>
#include <weft/resources.h>

namespace weft {

namespace {

struct HeapPlace {
  bool is_known;
  bool non_uniform;
  Sum offset;
};

class HeapLowerer {
public:
  explicit HeapLowerer(Shader &shader) : shader_(shader), b_(shader), places_(shader) {}

  bool run(Value &at) {
    const uint32_t old_bound = shader_.value_bound();
    for (const Variable &variable : shader_.variables())
      places_[variable.value].is_known = is_heap(variable);
    bool changed = false;
    for (const Value v : shader_.walk()) {
      at = v;
      b_.before(v);
      if (is_texture_op(shader_.op(v)))
        changed |= lower_texture(v);
      else if (!shader_.operands(v).empty() && places_[shader_.operand(v, 0)].is_known)
        changed |= lower_user(v, places_[shader_.operand(v, 0)]);
    }
    return changed || shader_.value_bound() != old_bound;
  }

private:
  Value offset_of(const HeapPlace &place) { return place.offset.value(b_, types::u32); }

  bool lower_texture(Value v) {
    Texture texture(shader_, v);
    bool changed = false;
    for (const auto &[sources, in_heap] : {std::pair(texture_sources, attr::in_heap),
                                           std::pair(sampler_sources, attr::sampler_in_heap)}) {
      const HeapPlace place = places_[texture.find(sources.deref)];
      if (!place.is_known)
        continue;
      texture.remove(sources.deref);
      texture.set(sources.handle, offset_of(place));
      texture.attrs |= in_heap(true) | sources.non_uniform(place.non_uniform);
      changed = true;
    }
    if (changed)
      texture.write_to(shader_, v);
    return changed;
  }

  bool lower_user(Value v, HeapPlace place) {
    const Op op = shader_.op(v);
    const Type type = shader_.type(v);
    if (op == Op::deref_buffer) {
      const Attrs attrs =
          attr::non_uniform(place.non_uniform || shader_.get(v, attr::non_uniform)) |
          attr::access(shader_.get(v, attr::access)) | attr::in_heap(true);
      shader_.replace(v, b_.emit(Op::buffer_at, type, {offset_of(place)}, attrs));
    } else if (is_image_op(op)) {
      rewrite_image(shader_, v, ImageForm::bindless, offset_of(place));
      shader_.set_attrs(v, shader_.attrs(v) | attr::in_heap(true) |
                               attr::non_uniform(place.non_uniform));
    } else if (op == Op::load && type.is(Kind::acceleration_structure)) {
      const Value address =
          b_.emit(Op::load_descriptor, types::u32.vector(2), {offset_of(place)},
                  attr::table(Table::heap) |
                      attr::non_uniform(place.non_uniform || shader_.get(v, attr::non_uniform)));
      shader_.replace(v, b_.emit(Op::acceleration_structure_at, type, {address}));
    } else {
      if (shader_.is(v, Trait::deref))
        follow(v, place);
      return false;
    }
    return true;
  }

  void follow(Value v, HeapPlace place) {
    const Op op = shader_.op(v);
    const Type whole = shader_.pointee(shader_.type(shader_.operand(v, 0)));
    if (op == Op::deref_member) {
      place.offset.constant +=
          shader_.members(whole)[shader_.get(v, attr::index)].decorations.get(Decoration::offset);
    } else if (op == Op::deref_element || op == Op::deref_step) {
      if (op == Op::deref_element && !whole.is(Kind::array))
        return; // plain data in a heap keeps its pointer
      const uint32_t stride =
          op == Op::deref_step ? shader_.get(v, attr::stride) : shader_.info(whole).stride;
      if (stride == 0)
        malformed("an array in a descriptor heap has no stride");
      place.offset.add(b_, types::u32, shader_.operand(v, 1), stride);
      place.non_uniform |= shader_.get(v, attr::non_uniform);
    }
    places_[v] = place;
  }

  Shader &shader_;
  Builder b_;
  ValueMap<HeapPlace> places_;
};

} // namespace

Result<bool> pass::lower_descriptor_heaps(Shader &shader, const PipelineOptions &) {
  if (std::ranges::none_of(shader.variables(), is_heap))
    return false;
  return with_error_location(shader, [&](Value &at) { return HeapLowerer(shader).run(at); });
}

} // namespace weft
