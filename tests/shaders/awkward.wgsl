// Each word of `dx` comes of valid code that some back end's compiler would refuse, as naga writes it.

// DXC has a namespace of each of these names, and Metal's headers a macro.
@group(0) @binding(0) var<storage, read_write> dx: array<u32, 9>;
@group(0) @binding(1) var<uniform> M_PI_F: u32;
override vk = 3u;

struct Light { FLT_MAX: u32 }

// In HLSL, naga makes a `Light` with a function of this name.
fn ConstructLight(hlsl: u32) -> Light {
    return Light(hlsl);
}

alias Word = u32;
alias Pair = array<u32, 2>;

fn sum(pair: Pair) -> u32 {
    return pair[0] + pair[1];
}

fn names_and_aliases(zero: u32) {
    dx[0] = ConstructLight(vk + zero).FLT_MAX;
    var either = Pair(zero, 1u);
    dx[1] = sum(either);
    either = array(2u, zero + 3u);
    let words = array<Word, 2>(zero, Word());
    dx[2] = sum(either) + sum(Pair()) + words[zero] + u32();
}

override ROWS = 2;
var<workgroup> each_its_own: array<vec3u, ROWS>;

// No compiler can unroll these loops.
fn components_by_index(zero: u32) {
    var vector = vec4u();
    var matrix = mat2x3f();
    for (var i = 1; i < i32(zero) + 4; i++) {
        vector[i] = u32(i);
        matrix[i % 2][i - 1] = f32(i);
        each_its_own[i % 2][i - 1] = 2u * u32(i);
    }
    dx[3] = dot(vector, vec4(1000u, 100u, 10u, 1u));
    dx[4] = u32(dot(matrix[1], vec3(100.0, 10.0, 1.0)));
    for (var column = zero; column < zero + 1u; column++) { matrix[column] += vec3(1.0); }
    dx[5] = u32(dot(matrix[0], vec3(100.0, 10.0, 1.0)));
    dx[6] = dot(each_its_own[1], vec3(100u, 10u, 1u));
}

// It is longer than a chain is left, and each branch returns.
fn square(x: u32) -> u32 {
    if x == 0u { return 0u; } else if x == 1u { return 1u; } else if x == 2u { return 4u; }
    else if x == 3u { return 9u; } else if x == 4u { return 16u; } else if x == 5u { return 25u; }
    else if x == 6u { return 36u; } else if x == 7u { return 49u; } else if x == 8u { return 64u; }
    else if x == 9u { return 81u; } else if x == 10u { return 100u; } else if x == 11u { return 121u; }
    else if x == 12u { return 144u; } else if x == 13u { return 169u; } else if x == 14u { return 196u; }
    else if x == 15u { return 225u; } else if x == 16u { return 256u; } else if x == 17u { return 289u; }
    else if x == 18u { return 324u; } else { return x * x; }
}

// Both of these choose by a constant. The first returns early, and the second breaks and continues.
fn halve_or_triple(x: u32) -> u32 {
    switch ROWS {
        case 1: { return 0u; }
        case 2, 3: {
            if x % 2u == 0u { return x / 2u; }
            return 3u * x;
        }
        default: { return x; }
    }
}

fn switches_on_constants(zero: u32) {
    for (var x = zero; x < 6u; x++) {
        switch vk {
            case 0u: { dx[8] = 0u; }
            case default, 1u: {
                if x == 1u { break; }
                if x == 2u { continue; }
                dx[8] += halve_or_triple(x);
            }
        }
        dx[8] += 100u;
    }
}

struct BuiltIns {
    @builtin(local_invocation_index) lane: u32,
    @builtin(workgroup_id) group: vec3u,
}

@compute @workgroup_size(1)
fn PixelShader(@builtin(num_workgroups) groups: vec3u, ids: BuiltIns) {
    if ids.lane + ids.group.x + groups.x != 1u { return; }
    names_and_aliases(M_PI_F);
    components_by_index(M_PI_F);
    switches_on_constants(M_PI_F);
    for (var x = 20u; x > M_PI_F; x--) { dx[7] += square(x); }
}
