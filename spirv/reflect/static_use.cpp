// Finds the variables that each entry point uses, and the members that are accessed.
//
// Variables and functions are the nodes of a graph. A function has an edge to each one that its
// instructions name, and a variable to the one that initializes it. Entry points are taken 64 at a
// time: a search orders the nodes that any of them reaches, and a mask with a bit for each entry
// point then flows along the edges. So entry points that share little cost what they reach, and
// those that share much also share the cost.
#include "spirv/reflect/steps.h"

namespace weft::spirv::reflection {

namespace {

// Marks the members that access chains select. Any other use of a variable may access them all.
class MemberAccesses {
public:
  MemberAccesses(ModuleScan &scan, const ConstantTable &constants)
      : constants_(constants), result_(scan.result()), pointers_(scan.context()),
        first_member_(scan.context()), is_whole_(scan.context(), result_.variables.size()) {
    for (const ReflectedVariable &variable : result_.variables) {
      const size_t count = variable.type->without_arrays().members.size();
      scan.charge(count / 16);
      if (count != 0)
        pointers_[variable.id] = {first_member_.size(), variable.type};
      first_member_.push_back(result_.accessed_members.size());
      result_.accessed_members.resize(result_.accessed_members.size() + count);
    }
  }

  // `word` of the instruction is an id.
  void add(const RawInstruction &inst, uint32_t word) {
    Pointer pointer = pointers_.get(inst[word]);
    if (pointer.type == nullptr)
      return;
    const uint32_t opcode = word == 3 ? inst.opcode() : 0;
    if (opcode == spv::OpArrayLength)
      return mark(pointer, inst[4]);
    if (opcode != spv::OpAccessChain && opcode != spv::OpInBoundsAccessChain)
      return mark(pointer, std::nullopt);
    for (const uint32_t id : inst.from(4)) {
      if (!pointer.type->is_array())
        return mark(pointer, constants_.value(id).value);
      pointer.type = pointer.type->element;
    }
    pointers_[inst[2]] = pointer;
  }

  void finish() {
    for (uint32_t i = 0; i < result_.variables.size(); ++i) {
      ReflectedVariable &variable = result_.variables[i];
      const std::span<bool> flags(result_.accessed_members.data() + first_member_[i],
                                  variable.type->without_arrays().members.size());
      if (is_whole_[i])
        std::ranges::fill(flags, true);
      variable.accessed_members = flags;
    }
  }

private:
  // To a variable's structure, or to an array of it.
  struct Pointer {
    uint32_t variable;
    const ReflectedType *type;
  };

  void mark(const Pointer &pointer, std::optional<uint64_t> member) {
    if (member && *member < pointer.type->members.size())
      result_.accessed_members[first_member_[pointer.variable] + *member] = true;
    else
      is_whole_[pointer.variable] = true;
  }

  const ConstantTable &constants_;
  Reflection &result_;
  HashMap<uint32_t, Pointer> pointers_;
  Vec<uint32_t> first_member_;
  Vec<bool> is_whole_;
};

// The function that OpCooperativeMatrixLoadTensorNV calls is the last of its optional operands.
bool has_decode_function(const RawInstruction &inst) {
  constexpr uint32_t memory_word = 6;
  const uint32_t with_operand =
      spv::MemoryAccessAlignedMask | spv::MemoryAccessMakePointerAvailableMask |
      spv::MemoryAccessMakePointerVisibleMask | spv::MemoryAccessAliasScopeINTELMaskMask |
      spv::MemoryAccessNoAliasINTELMaskMask;
  return inst.opcode() == spv::OpCooperativeMatrixLoadTensorNV &&
         (inst[memory_word + 1 + std::popcount(inst[memory_word] & with_operand)] &
          spv::TensorAddressingOperandsDecodeFuncMask) != 0;
}

// The variables are numbered first, and then the functions.
class UseGraph {
public:
  UseGraph(ModuleScan &scan, const ConstantTable &constants)
      : scan_(scan), variable_count_(scan.result().variables.size()),
        last_user_(scan.context(), variable_count_ + scan.functions().size(), UINT32_MAX),
        first_edge_(scan.context(), 1), edges_(scan.context()) {
    MemberAccesses members(scan, constants);
    for (const ReflectedVariable &variable : scan.result().variables) {
      add_operands(scan.instruction_at(scan.definition(variable.id).at), members);
      first_edge_.push_back(edges_.size());
    }
    for (const uint32_t at : scan.functions()) {
      add_function(at, members);
      first_edge_.push_back(edges_.size());
    }
    members.finish();
  }

  uint32_t size() const { return last_user_.size(); }
  bool is_variable(uint32_t node) const { return node < variable_count_; }
  std::optional<uint32_t> node_of(uint32_t id) const {
    const Definition found = scan_.definition(id);
    if (found.kind == Definition::function)
      return variable_count_ + found.index;
    return found.kind == Definition::variable ? std::optional(found.index) : std::nullopt;
  }
  std::span<const uint32_t> edges(uint32_t node) const {
    return {edges_.data() + first_edge_[node], first_edge_[node + 1] - first_edge_[node]};
  }

private:
  // A phi may name a pointer that is defined after it, so phis come last.
  void add_function(uint32_t start, MemberAccesses &members) {
    for (const bool takes_phis : {false, true}) {
      for (RawInstruction inst = scan_.instruction_at(start); inst.opcode() != spv::OpFunctionEnd;
           inst = scan_.instruction_at(inst.at + inst.size())) {
        if ((inst.opcode() == spv::OpPhi) == takes_phis)
          scan_.visit_at(inst.at, [&](const RawInstruction &it) { add_operands(it, members); });
      }
    }
  }

  void add_operands(const RawInstruction &inst, MemberAccesses &members) {
    const uint32_t opcode = inst.opcode();
    if ((opcode == spv::OpExtInst || opcode == spv::OpExtInstWithForwardRefsKHR) &&
        scan_.definition(inst[3]).kind == Definition::debug_set)
      return;
    if (opcode == spv::OpFunctionCall && scan_.definition(inst[3]).kind != Definition::function)
      malformed("id ", inst[3], " is not a function");
    const Shape shape = shape_of(opcode);
    for (uint32_t word = 1; word < inst.size(); ++word) {
      if (shape.is_id(word)) {
        add_edge(inst[word]);
        members.add(inst, word);
      }
    }
    if (has_decode_function(inst))
      add_edge(inst.words.back());
  }

  void add_edge(uint32_t id) {
    const uint32_t user = first_edge_.size() - 1;
    if (const std::optional<uint32_t> node = node_of(id);
        node && std::exchange(last_user_[*node], user) != user)
      edges_.push_back(*node);
  }

  ModuleScan &scan_;
  uint32_t variable_count_;
  Vec<uint32_t> last_user_; // of each node, to leave out repeated edges
  Vec<uint32_t> first_edge_;
  Vec<uint32_t> edges_;
};

class UseFinder {
public:
  static constexpr uint32_t batch_size = 64;

  UseFinder(ModuleScan &scan, const UseGraph &graph)
      : scan_(scan), graph_(graph), result_(scan.result()), nodes_(scan.context(), graph.size()),
        postorder_(scan.context()), stack_(scan.context()), variables_(scan.context()) {}

  // Appends the uses of each entry point to the result, and the new size of that list to `ends`.
  void add_batch(std::span<const ReflectedEntryPoint> entries,
                 std::span<const std::span<const uint32_t>> interfaces, Vec<uint32_t> &ends) {
    for (uint32_t bit = 0; bit < entries.size(); ++bit) {
      if (const std::optional<uint32_t> root = graph_.node_of(entries[bit].id))
        search(*root).accessed_by |= uint64_t{1} << bit;
      // A data graph has no functions, and all that it lists is its input or output.
      for (const uint32_t id : interfaces[bit]) {
        if (const std::optional<uint32_t> listed = graph_.node_of(id))
          search(*listed).*(entries[bit].execution_model ? &Node::listed_by : &Node::accessed_by) |=
              uint64_t{1} << bit;
      }
    }
    for (uint32_t i = postorder_.size(); i-- != 0;) {
      for (const uint32_t next : graph_.edges(postorder_[i]))
        nodes_[next].accessed_by |= nodes_[postorder_[i]].accessed_by;
      if (graph_.is_variable(postorder_[i]))
        variables_.push_back(postorder_[i]);
    }
    std::ranges::sort(variables_);
    for (uint32_t bit = 0; bit < entries.size(); ++bit) {
      add_uses(bit);
      ends.push_back(result_.uses.size());
    }
    variables_.clear();
    while (!postorder_.empty())
      nodes_[postorder_.pop_back()] = {};
  }

private:
  struct Node {
    uint64_t accessed_by = 0;
    uint64_t listed_by = 0;
    uint32_t next_edge = 0;
    enum : uint8_t { unseen, open, finished } state = unseen;
  };

  // Adds the nodes that `root` reaches to the postorder.
  Node &search(uint32_t root) {
    const auto enter = [&](uint32_t node) {
      if (nodes_[node].state == Node::open)
        malformed("a function calls itself, directly or through others");
      if (nodes_[node].state == Node::finished)
        return;
      scan_.charge(1 + graph_.edges(node).size());
      nodes_[node].state = Node::open;
      stack_.push_back(node);
    };
    for (enter(root); !stack_.empty();) {
      Node &node = nodes_[stack_.back()];
      if (node.next_edge < graph_.edges(stack_.back()).size()) {
        enter(graph_.edges(stack_.back())[node.next_edge++]);
      } else {
        node.state = Node::finished;
        postorder_.push_back(stack_.pop_back());
      }
    }
    return nodes_[root];
  }

  void add_uses(uint32_t bit) {
    for (const uint32_t variable : variables_) {
      const bool is_accessed = (nodes_[variable].accessed_by >> bit & 1) != 0;
      if (!is_accessed && (nodes_[variable].listed_by >> bit & 1) == 0)
        continue;
      scan_.charge_for<ReflectedUse>(1);
      result_.variables[variable].is_accessed |= is_accessed;
      result_.uses.push_back({&result_.variables[variable], is_accessed});
    }
  }

  ModuleScan &scan_;
  const UseGraph &graph_;
  Reflection &result_;
  Vec<Node> nodes_;
  Vec<uint32_t> postorder_;
  Vec<uint32_t> stack_;
  Vec<uint32_t> variables_; // those in the postorder
};

} // namespace

void find_static_use(ModuleScan &scan, const ConstantTable &constants,
                     const Interfaces &interfaces) {
  Reflection &result = scan.result();
  const UseGraph graph(scan, constants);
  UseFinder finder(scan, graph);
  Vec<uint32_t> ends(scan.context(), 1);
  for (uint32_t first = 0; first < interfaces.size(); first += UseFinder::batch_size) {
    const uint32_t count = std::min(UseFinder::batch_size, interfaces.size() - first);
    finder.add_batch(result.entry_points.from(first).first(count), interfaces.from(first), ends);
  }
  for (uint32_t i = 0; i < interfaces.size(); ++i)
    result.entry_points[i].uses = result.uses.from(ends[i]).first(ends[i + 1] - ends[i]);
}

} // namespace weft::spirv::reflection
