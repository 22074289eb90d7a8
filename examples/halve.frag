#version 450
// The smallest loop with a result, for docs/guides/driver.md.

layout(location = 0) in float start;
layout(location = 0) out float result;

void main() {
  float x = start;
  while (x > 1.0)
    x *= 0.5;
  result = x;
}
