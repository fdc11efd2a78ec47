// A gl_table.

uniform sampler2D table;

vec4 table_entry(int index) {
    int width = textureSize(table, 0).x;
    return texelFetch(table, ivec2(index % width, index / width), 0);
}

// A colour goes into one float as 0xrrggbb.
vec3 unpack_color(float whole) {
    return vec3((ivec3(int(whole)) >> ivec3(16, 8, 0)) & 255) / 255.0;
}
