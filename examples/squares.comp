#version 450
// Squares each number of a buffer, and adds a specialization constant.

layout(local_size_x = 4) in;
layout(constant_id = 0) const uint offset = 0;
layout(binding = 0) buffer Numbers { uint numbers[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  numbers[i] = numbers[i] * numbers[i] + offset;
}
