#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x_id = 7, local_size_y = 2) in;
layout(constant_id = 1) const int count = 3;
layout(constant_id = 2) const float gain = 0.1;
layout(constant_id = 3) const bool wide = false;

struct Light { vec3 color; float reach; };
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { uint key; Node next; };

layout(set = 1, binding = 2, std140) uniform Scene {
  float time;
  layout(row_major) mat2x3 basis;
  Light lights[2];
  float weights[wide ? 16 : 2 * count + 1];
} scene;
layout(binding = 0, std430) writeonly buffer Results { uint total; vec2 values[]; } results;
layout(binding = 1) uniform sampler2DArrayShadow shadows[count][2];
layout(binding = 3, rg16f) readonly uniform image3D volumes[];
layout(binding = 4) uniform usamplerBuffer table;
layout(push_constant) uniform Push { layout(offset = 16) Node list; uint pick; };

float light() { return scene.lights[1].reach; }

void main() {
  vec4 texel = imageLoad(volumes[pick], ivec3(0));
  results.values[gl_LocalInvocationIndex] = vec2(light() * gain, texel.x + list.next.key);
}
