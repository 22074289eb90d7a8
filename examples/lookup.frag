#version 450
layout(binding = 0) uniform mediump sampler2DShadow map;
layout(location = 0) in vec4 position;
layout(location = 0) out float light;
void main() { light = textureProj(map, position); }
