// A shader prepared for running: where each value and each variable lies.
//
// Every value is flattened to an array of scalars. So is memory without an explicit layout.
#pragma once

#include "eval/interpreter/recording.h"

namespace weft::eval {

// Where a variable's contents are.
enum class Space : uint8_t {
  nowhere,      // a null pointer
  lane,         // Lane::values
  workgroup,    // Workgroup::values
  shared_bytes, // the workgroup's memory with an explicit layout
  region,       // the environment's memory
  io,           // inputs and outputs
  descriptor,
  heap, // of descriptors, by byte offsets
};

// What a pointer points into.
struct Root {
  Space space = Space::nowhere;
  Storage storage = Storage::none;
  Value variable = {};
  Binding binding = {};
  uint64_t first_scalar = 0;
  uint64_t scalar_count = 0;
  std::vector<IoScalar> io = {}; // for each scalar

  bool has_layout() const {
    return space == Space::region || space == Space::shared_bytes || space == Space::heap;
  }
};

struct Pointer {
  static constexpr uint32_t scalar_count = 3;

  uint32_t root = 0;
  uint32_t element = 0; // of an array of buffers
  uint64_t offset = 0;  // in scalars, bytes or descriptors
  uint32_t matrix_stride = 0;
  bool row_major = false;
  bool outside = false;     // an index on the way was out of bounds
  bool non_uniform = false; // an index on the way was marked so
  float error = 0;

  static Pointer from(std::span<const BoundedValue> values);
  void to(std::span<BoundedValue> values) const;
  BufferPosition position() const { return {offset, matrix_stride, row_major}; }
  void step_into(const Shader &shader, Type whole, uint64_t index); // with an explicit layout
};

// A ray query keeps its flags, its origin, its least distance and its direction.
inline constexpr uint32_t ray_query_scalars = 8;

// A scalar of some value, and its place in memory with an explicit layout.
struct Leaf {
  Type type;
  uint64_t offset = 0;
};

// Appends the scalars of a sized type that lies at `start`, in order.
void list_leaves(const Shader &shader, Type type, const BufferPosition &start,
                 std::vector<Leaf> &leaves);

// Whether other invocations, or the application, can see what the instruction writes to memory.
bool writes_shared_memory(const Shader &shader, Value v);

// The size of a workgroup or a patch. It is (1, 1, 1) for the other stages.
std::array<uint32_t, 3> workgroup_size(const Shader &shader);
bool has_workgroups(Stage stage);

class Program {
public:
  // Indices into `roots`. Root 0 is that of the null pointer.
  static constexpr uint32_t physical_root = 1;
  static constexpr uint32_t heap_buffer_root = 2;
  static constexpr uint32_t first_variable_root = 3;
  // The limit on the scalars of one value, one variable or one lane.
  static constexpr uint64_t most_scalars = 1U << 24;

  struct Range {
    uint32_t first = 0;
    uint32_t count = 0;
    bool is_global = false; // it is in `globals`, and not in the lane
  };

  Program(const Shader &shader, uint32_t subgroup_size);

  uint64_t scalar_count(Type type) const;
  uint64_t scalar_offset(Type whole, uint64_t index) const;

  const Shader &shader;
  // The float controls: the widths that they apply to, or-ed together.
  const uint32_t truncated_widths = shader.mode(Mode::rounding_rtz).value_or(0);
  const uint32_t flushed_widths = shader.mode(Mode::denorm_flush_to_zero).value_or(0);
  std::vector<Range> ranges;         // by value
  std::vector<BoundedValue> globals; // constants, and pointers to variables
  std::vector<Root> roots;
  // The initial contents of the variables. In Lane::values, the instructions' results follow them.
  std::vector<BoundedValue> lane_variables;
  std::vector<BoundedValue> workgroup_variables;
  uint32_t lane_scalars = 0;
  // For each label and loop, by value: the index of its mask in Subgroup::waiting.
  std::vector<uint32_t> waiting_index;
  uint32_t waiting_count = 0;
  // For each instruction, by value: the label that ends its region.
  std::vector<Value> region_end;
  // By function: the roots of its local variables, which each call makes undefined.
  std::map<uint32_t, std::vector<uint32_t>> locals;
  bool has_shared_writes = false; // a buffer, an image or the workgroup's

  const Root &root_of(Value variable) const {
    return roots[first_variable_root + shader.variable_index(variable)];
  }
  std::span<const BoundedValue> global(Value v) const {
    return {globals.data() + ranges[v.id].first, ranges[v.id].count};
  }

private:
  void measure_types();
  uint32_t checked(uint64_t scalars) const;
  std::span<BoundedValue> add_global(Value v);
  void add_constants();
  void add_variable(const Variable &variable);
  void add_instructions();

  uint32_t subgroup_size_;
  uint64_t io_scalar_count_ = 0;
  std::vector<uint64_t> row_scalars_;    // by row of the type table
  std::vector<uint64_t> member_offsets_; // where each member starts
};

} // namespace weft::eval
