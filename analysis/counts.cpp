// Counts instructions by kind, and measures register pressure.
//
// A value is live from its definition to its last use in program order, as it is when the lanes of
// a subgroup take both arms of a branch. A use in a loop that the value was defined outside of
// keeps it live until that loop ends. Constants take no register.
#include <weft/counts.h>
#include <weft/op_properties.h>
#include <weft/pointers.h>

#include <algorithm>

namespace weft {

namespace {

// The storage that a load or a store names.
Storage storage_accessed(const Shader &shader, Value v) {
  const OpMemory memory = shader.info(shader.op(v)).memory;
  if (memory == OpMemory::address)
    return shader.get(v, attr::storage);
  return memory == OpMemory::pointer ? shader.type(shader.operand(v, 0)).storage() : Storage::none;
}

void count_access(const Shader &shader, Value v, CodeCounts &counts) {
  using enum Storage;
  constexpr Set<Storage> counted(uniform, storage, physical, push_constant, constant, workgroup);
  const Storage accessed = storage_accessed(shader, v);
  if (is_local(accessed))
    ++counts[Count::scratch];
  else if (counted.has(accessed) && shader.is(v, Trait::load))
    ++counts[Count::loads];
}

uint32_t registers_for(Type type) {
  return type.is_plain() ? type.components() * (type.width() == 64 ? 2 : 1) : 0;
}

struct LiveRange {
  uint32_t start;
  uint32_t end;
  bool is_used_whole; // by anything but an `extract`, which only names one of its registers
};

uint32_t peak_pressure(const Shader &shader) {
  ValueMap<LiveRange> ranges(shader);
  uint32_t length = 0;
  for (const Value v : shader.walk())
    ranges[v].start = ++length;

  Vec<Value> loops(shader.context()); // around the walk, the outermost first
  const auto start_of = [&](Value v) { return ranges[v].start; };
  for (const Value v : shader.walk()) {
    for (const Value operand : shader.operands(v)) {
      const Value *const loop = std::ranges::upper_bound(loops, start_of(operand), {}, start_of);
      LiveRange &range = ranges[operand];
      range.end = std::max(range.end, start_of(loop != loops.end() ? shader.end_of(*loop) : v));
      range.is_used_whole |= shader.op(v) != Op::extract;
    }
    if (shader.op(v) == Op::loop)
      loops.push_back(v);
    else if (!loops.empty() && v == shader.end_of(loops.back()))
      loops.pop_back();
  }

  Vec<uint32_t> freed(shader.context(), length + 1); // by position
  uint32_t live = 0;
  uint32_t peak = 0;
  for (const Value v : shader.walk()) {
    const LiveRange range = ranges[v];
    live -= freed[range.start];
    if (range.is_used_whole && shader.op(v) != Op::function) {
      live += registers_for(shader.type(v));
      freed[range.end] += registers_for(shader.type(v));
    }
    peak = std::max(peak, live);
  }
  return peak;
}

} // namespace

CodeCounts count_code(const Shader &shader) {
  CodeCounts counts;
  for (const Value v : shader.walk()) {
    const Op op = shader.op(v);
    counts[Count::alu] += alu_cost(shader, v);
    if (op == Op::if_ || (op == Op::case_ && shader.op(shader.previous(v)) != Op::switch_))
      ++counts[Count::branches];
    else if (op == Op::loop)
      ++counts[Count::loops];
    else if (shader.is(v, Trait::load) || shader.is(v, Trait::store))
      count_access(shader, v, counts);
  }
  counts[Count::pressure] = peak_pressure(shader);
  return counts;
}

} // namespace weft
