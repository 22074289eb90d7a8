// A module's functions and blocks, and what the reader works out about their edges.
#pragma once

#include <weft/shader.h>

namespace weft::spirv {

inline constexpr uint32_t no_block = UINT32_MAX;

struct Block {
  // Word offsets; `merge_at` is 0 where the block heads no construct.
  uint32_t label_at;
  uint32_t merge_at;
  uint32_t terminator_at;
  uint32_t phi_inputs; // the head of its list in Reader::phi_inputs_, or 0

  uint32_t first_edge;
  uint32_t edge_count;
  uint32_t predecessors; // distinct, reachable, and not by a back edge
  uint32_t counted_from; // the last block that listed it as a successor, plus 1
  uint32_t finished;     // its place in postorder, from 1; 0 if it cannot be reached
  uint32_t dominator;    // its node in the tree that find_joins() builds
  // Blocks where arms join before their merge, listed at their dominator; each plus 1.
  uint32_t first_join;
  uint32_t next_join;
  bool entered;  // by the search
  bool declared; // a merge block, a continue target or a case
  bool emitted;

  // While a construct that leads here is open, a branch here is this jump naming that construct.
  Op jump;
  Value construct;
  uint32_t frame;      // of a case: its switch's frame
  uint32_t case_index; // scratch, while a switch's targets are grouped
};

struct Function {
  uint32_t at;
  uint32_t first_block;
  uint32_t end_block;
  uint32_t first_call; // into Reader::calls_
  uint32_t end_call;
  uint32_t first_phi; // into Reader::phis_
  uint32_t end_phi;
  bool entered;
  Value value; // once it has been read
};

struct PhiInput {
  uint32_t phi_at;
  uint32_t id;
  Value variable;
  uint32_t next;
};

} // namespace weft::spirv
