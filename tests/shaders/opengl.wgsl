struct Spaced {
    first: f32,
    @align(16) second: f32,
}

@group(0) @binding(0) var<storage, read_write> out: f32;
@group(0) @binding(1) var<uniform> square: mat2x2f;
@group(0) @binding(2) var<uniform> wide: mat3x2f;
@group(0) @binding(3) var<uniform> tall: mat3x3f;
@group(0) @binding(4) var<storage, read> stored: mat2x2f;
@group(0) @binding(5) var<storage, read> spaced: Spaced;
@group(0) @binding(6) var layers: texture_2d_array<f32>;

@compute @workgroup_size(1) fn read_square() { out = square[1].y; }
@compute @workgroup_size(1) fn read_wide() { out = wide[2].y; }
@compute @workgroup_size(1) fn read_tall() { out = tall[2].z; }
@compute @workgroup_size(1) fn read_stored() { out = stored[1].y; }
@compute @workgroup_size(1) fn read_spaced() { out = spaced.second; }
@compute @workgroup_size(1) fn read_layers() { out = textureLoad(layers, vec2(1, 0), 0, 0).y; }
