// A shader prepared for running: where each value and each variable lies.
//
// A value is flattened to cells, one for each scalar. So is memory without an explicit layout.
#pragma once

#include "eval/interpreter/world.h"

namespace weft::eval {

// Where a variable's contents are.
enum class Space : uint8_t {
  nowhere,      // a null pointer
  lane,         // cells of the lane
  workgroup,    // cells of the workgroup
  shared_bytes, // the workgroup's memory with an explicit layout
  region,       // the world's memory
  ports,        // inputs and outputs
  descriptor,
  heap, // of descriptors, by byte offsets
};

// What a pointer points into.
struct Root {
  Space space = Space::nowhere;
  Storage storage = Storage::none;
  Value variable = {};
  Binding binding = {};
  uint64_t first_cell = 0;
  uint64_t cell_count = 0;
  std::vector<IoScalar> ports = {}; // for each cell

  bool has_layout() const {
    return space == Space::region || space == Space::shared_bytes || space == Space::heap;
  }
};

struct Pointer {
  static constexpr uint32_t cell_count = 3;

  uint32_t root = 0;
  uint32_t element = 0; // of an array of buffers
  uint64_t offset = 0;  // in cells, bytes or descriptors
  uint32_t matrix_stride = 0;
  bool row_major = false;
  bool outside = false; // an index on the way was out of bounds
  float error = 0;

  static Pointer from(std::span<const Cell> cells);
  void to(std::span<Cell> cells) const;
  BufferPosition position() const { return {offset, matrix_stride, row_major}; }
  void step_into(const Shader &shader, Type whole, uint64_t index); // with an explicit layout
};

// A ray query keeps its flags, its origin, its least distance and its direction.
inline constexpr uint32_t ray_query_cells = 8;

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

// Of a workgroup or a patch; else ones.
std::array<uint32_t, 3> workgroup_size(const Shader &shader);
bool has_workgroups(Stage stage);

class Program {
public:
  // After these, and the null pointer's 0, come the variables' roots.
  static constexpr uint32_t physical_root = 1;
  static constexpr uint32_t heap_buffer_root = 2;
  static constexpr uint32_t first_variable_root = 3;
  // Of one value or variable, and of all the lanes that are alive together.
  static constexpr uint64_t most_cells = 1U << 24;

  struct Slot {
    uint32_t first = 0;
    uint32_t count = 0;
    bool is_global = false; // it is in `globals`, and not in the lane
  };

  Program(const Shader &shader, uint32_t subgroup_size);

  uint64_t cell_count(Type type) const;
  uint64_t cell_offset(Type whole, uint64_t index) const;

  const Shader &shader;
  // The float controls: the widths that they apply to, or-ed together.
  const uint32_t truncated_widths = shader.mode(Mode::rounding_rtz).value_or(0);
  const uint32_t flushed_widths = shader.mode(Mode::denorm_flush_to_zero).value_or(0);
  std::vector<Slot> slots;   // by value
  std::vector<Cell> globals; // constants, and pointers to variables
  std::vector<Root> roots;
  // A lane's cells are its variables, which start as these, and then its values.
  std::vector<Cell> lane_variables;
  std::vector<Cell> workgroup_variables;
  uint32_t lane_cells = 0;
  // By value, for structure only. Where lanes wait for a label or a loop, counted from 0; and the
  // label that ends the region that holds a construct, or a call.
  std::vector<uint32_t> waiting_room;
  uint32_t waiting_rooms = 0;
  std::vector<Value> region_end;
  std::map<uint32_t, std::vector<uint32_t>> locals; // the roots that a call of a function forgets
  bool has_shared_writes = false;                   // a buffer, an image or the workgroup's

  const Root &root_of(Value variable) const {
    return roots[first_variable_root + shader.variable_index(variable)];
  }
  std::span<const Cell> global(Value v) const {
    return {globals.data() + slots[v.id].first, slots[v.id].count};
  }

private:
  void measure_types();
  uint32_t checked(uint64_t cells) const;
  std::span<Cell> add_global(Value v);
  void add_constants();
  void add_variable(const Variable &variable);
  void add_instructions();

  uint32_t subgroup_size_;
  uint64_t port_count_ = 0;
  std::vector<uint64_t> row_cells_;    // by row of the type table
  std::vector<uint64_t> member_cells_; // where each member starts
};

} // namespace weft::eval
