// Random control-flow graphs, valid or not. The reader must take each one that spirv-val takes, and
// the IR of each one that it takes must visit the same blocks as the graph, whatever the branches
// do.
#include "tests/common/support.h"

#include <weft/spirv.h>
#include <weft/spirv_writer.h>

#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <random>

namespace weft::test {
namespace {

using Words = std::vector<uint32_t>;
constexpr size_t longest_path = 40;

// It stores its number, and branches to target 0, 1 or 2 as an input says. With none it returns.
struct Block {
  Words targets;
  Words merge; // nothing, a selection's merge block, or a loop's and its continue target
  bool is_switch = false;
};
using Graph = std::vector<Block>;

class Dice {
public:
  explicit Dice(uint32_t seed) : random_(seed) {}
  uint32_t below(size_t count) { return static_cast<uint32_t>(random_() % count); }

private:
  std::minstd_rand random_;
};

// Starts from a straight line, nests constructs in it, and then points some branches elsewhere.
Graph random_graph(Dice &dice) {
  Graph graph = {{{1}, {}}, {}};
  const auto add = [&](Words targets) {
    graph.push_back({std::move(targets), {}});
    return static_cast<uint32_t>(graph.size() - 1);
  };
  for (uint32_t count = 1 + dice.below(4); count != 0; --count) {
    const uint32_t at = dice.below(graph.size());
    if (graph[at].targets.size() != 1 || !graph[at].merge.empty())
      continue;
    const uint32_t merge = add(graph[at].targets);
    const uint32_t shape = dice.below(3);
    const uint32_t first = add({merge});
    const uint32_t second = add({merge});
    if (shape == 0) {
      graph[at] = {{first, second}, {merge}};
    } else if (shape == 1) {
      const uint32_t third = add({merge});
      graph[at] = {{first, second, third}, {merge}, true};
    } else {
      const uint32_t header = add({first});
      graph[header].merge = {merge, second};
      graph[at].targets = {header};
      graph[first].targets = {second};
      graph[second].targets = {header, merge};
    }
  }
  for (uint32_t count = dice.below(5); count != 0; --count) {
    Block &block = graph[dice.below(graph.size())];
    const uint32_t target = 1 + dice.below(graph.size() - 1);
    if (block.targets.empty() || (block.targets.size() == 1 && dice.below(2) == 0))
      block.targets.push_back(target);
    else if (block.merge.empty() && dice.below(6) == 0)
      block.targets.clear();
    else
      block.targets[dice.below(block.targets.size())] = target;
  }
  return graph;
}

// Dominators first, as SPIR-V wants them: the reverse of a postorder that takes merges early.
Words block_order(const Graph &graph) {
  Words order;
  std::vector<bool> seen(graph.size());
  const auto visit = [&](uint32_t at, const auto &self) -> void {
    if (seen[at])
      return;
    seen[at] = true;
    for (const Words &successors : {graph[at].merge, graph[at].targets}) {
      for (const uint32_t next : successors)
        self(next, self);
    }
    order.push_back(at);
  };
  visit(0, visit);
  std::ranges::reverse(order);
  return order;
}

// The assembler would take most of this test's time.
Words module_of(const Graph &graph) {
  // NOLINTNEXTLINE(performance-enum-size): these are words
  enum : uint32_t { main = 1, void_, procedure, boolean, word, pointer, in, out, zero, first_free };
  Words words = {spv::MagicNumber, 0x10300, 0, 1000, 0};
  const auto add = [&](spv::Op opcode, const Words &operands) {
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | opcode);
    words.insert(words.end(), operands.begin(), operands.end());
  };
  const auto label = [](uint32_t block) { return first_free + block * 4; };
  add(spv::OpCapability, {spv::CapabilityShader});
  add(spv::OpMemoryModel, {spv::AddressingModelLogical, spv::MemoryModelGLSL450});
  add(spv::OpEntryPoint, {spv::ExecutionModelVertex, main, 'm'});
  add(spv::OpTypeVoid, {void_});
  add(spv::OpTypeFunction, {procedure, void_});
  add(spv::OpTypeBool, {boolean});
  add(spv::OpTypeInt, {word, 32, 0});
  add(spv::OpTypePointer, {pointer, spv::StorageClassPrivate, word});
  add(spv::OpVariable, {pointer, in, spv::StorageClassPrivate});
  add(spv::OpVariable, {pointer, out, spv::StorageClassPrivate});
  add(spv::OpConstant, {word, zero, 0});
  for (uint32_t at = 0; at < graph.size(); ++at)
    add(spv::OpConstant, {word, label(at) + 1, at});
  add(spv::OpFunction, {void_, main, 0, procedure});
  for (const uint32_t at : block_order(graph)) {
    const auto &[targets, merge, is_switch] = graph[at];
    const uint32_t choice = label(at) + 2;
    const uint32_t is_zero = label(at) + 3;
    add(spv::OpLabel, {label(at)});
    add(spv::OpStore, {out, label(at) + 1});
    add(spv::OpLoad, {word, choice, in});
    add(spv::OpIEqual, {boolean, is_zero, choice, zero});
    if (merge.size() == 1)
      add(spv::OpSelectionMerge, {label(merge[0]), 0});
    else if (merge.size() == 2)
      add(spv::OpLoopMerge, {label(merge[0]), label(merge[1]), 0});
    if (is_switch)
      add(spv::OpSwitch, {choice, label(targets[0]), 1, label(targets[1]), 2, label(targets[2])});
    else if (targets.size() == 2)
      add(spv::OpBranchConditional, {is_zero, label(targets[0]), label(targets[1])});
    else if (targets.size() == 1)
      add(spv::OpBranch, {label(targets[0])});
    else
      add(spv::OpReturn, {});
  }
  add(spv::OpFunctionEnd, {});
  return words;
}

Words path_through(const Graph &graph, Dice dice) {
  Words path = {0};
  while (path.size() < longest_path && !graph[path.back()].targets.empty()) {
    const Words &targets = graph[path.back()].targets;
    path.push_back(targets[std::min<size_t>(dice.below(3), targets.size() - 1)]);
  }
  return path;
}

Value chosen_case(const Shader &shader, Value construct, uint32_t choice) {
  Value fallback;
  for (Value v = shader.next_label(construct); shader.op(v) == Op::case_;
       v = shader.next_label(v)) {
    for (const Value literal : shader.operands(v).from(1)) {
      if (shader.constant_bits(literal) == choice)
        return v;
    }
    fallback = shader.get(v, attr::is_default) ? v : fallback;
  }
  return fallback;
}

Words path_through(const Shader &shader, Dice dice) {
  Words path;
  uint32_t choice = 0;
  for (Value v = shader.first(); path.size() < longest_path; v = shader.next(v)) {
    const Op op = shader.op(v);
    if (op == Op::store) {
      path.push_back(static_cast<uint32_t>(shader.attrs(shader.operand(v, 1)).bits));
      choice = dice.below(3);
    } else if (op == Op::if_ && choice != 0) {
      v = shader.next_label(v);
    } else if (op == Op::switch_) {
      v = chosen_case(shader, v, choice);
    } else if (shader.is(v, Trait::jump)) {
      v = shader.target_of(v);
    } else if (shader.is(v, Trait::terminator)) {
      EXPECT_EQ(op, Op::return_);
      break;
    }
  }
  return path;
}

TEST(Reader, FollowsRandomGraphs) {
  constexpr uint32_t graphs = 600;
  uint32_t valid = 0;
  Context context;
  Dice dice(1);
  for (uint32_t number = 0; number < graphs && !HasFailure(); ++number) {
    const Graph graph = random_graph(dice);
    const Words words = module_of(graph);
    SCOPED_TRACE(number);
    const bool is_valid = validation_fault(words).empty();
    valid += is_valid ? 1 : 0;
    const Result<Shader> shader = read_spirv(context, words);
    if (!shader) {
      ASSERT_FALSE(is_valid) << shader.error().message() << disassemble(words);
      continue;
    }
    must(verify(*shader));
    ASSERT_EQ(validation_fault(must(write_spirv(*shader))), "") << print(*shader);
    for (uint32_t seed = 1; seed <= 6; ++seed) {
      ASSERT_EQ(path_through(*shader, Dice(number * 7 + seed)),
                path_through(graph, Dice(number * 7 + seed)))
          << disassemble(words) << print(*shader);
    }
  }
  EXPECT_GT(valid, graphs / 4);
}

} // namespace
} // namespace weft::test
