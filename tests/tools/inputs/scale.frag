#version 450
layout(constant_id = 1) const float scale = 2.0;
layout(constant_id = 2) const int bias = 5;
layout(constant_id = 4) const bool on = false;
layout(location = 0) out vec4 color;
layout(location = 1) out ivec2 code;
void main() {
  color = vec4(scale);
  code = ivec2(bias, on ? 111 : 222);
}
