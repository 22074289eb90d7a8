#version 450
// A running average whose first trip is a special case, for peel_loops.cpp.

layout(binding = 0) uniform Samples { vec4 samples[8]; };
layout(location = 0) flat in int count;
layout(location = 0) out vec4 color;

void main() {
  vec4 average = vec4(0.0);
  for (int i = 0; i < (count & 7); ++i) {
    if (samples[i].a < 0.0)
      continue;
    average = i == 0 ? samples[0] : mix(average, samples[i], 0.25);
    if (average.a > 4.0)
      break;
  }
  color = average;
}
