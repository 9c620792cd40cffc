// Each word of `out` comes of code that naga or FXC, left to itself, compiles to something else.

struct Pair { both: vec2u }
alias Two = vec2<u32>;

override WIDTH = 2u;
override HEIGHT = 7u;
const NONE: vec2u = Pair().both;
override DERIVED = select(vec4u(NONE, WIDTH, HEIGHT), vec4(vec3(1u), 2u), WIDTH == 0u).z;

@group(0) @binding(0) var<uniform> zero: u32;
@group(0) @binding(1) var<storage, read_write> out: array<u32, 29>;

var<private> seeded = vec4u(Pair().both, 5u, 6u);

fn twice(x: u32) -> u32 {
    return 2u * x;
}

fn vectors_of_zeros() {
    out[0] = vec4u(vec2u(), WIDTH, HEIGHT).z;
    out[1] = vec4u(Two(), 3u, 9u).z + select(vec2(), vec2(1u), false).x;
    out[2] = DERIVED;
    let whole = vec4u(vec2u( /* nothing */ ), WIDTH, HEIGHT);
    out[3] = whole[(3u + zero) % 4u];
    out[4] = select(whole, vec4u(HEIGHT, vec3()), vec4(vec2<bool>(), WIDTH > 1u, false)).w;
    var local = vec4u(Pair().both, 4u, 5u);
    out[5] = local[(2u + zero) % 4u] + seeded[(3u + zero) % 4u];
}

fn values_from_a_loops_body() {
    var turn = zero;
    var counts = array<u32, 4>();
    loop {
        let next = turn + 1u;
        let doubled = twice(turn);
        let count = &counts[turn % 4u];
        let is_last = turn == 2u;
        continuing {
            turn = next;
            out[6] = 10u * out[6] + next;
            out[7] += doubled;
            *count += next;
            break if is_last;
        }
    }
    out[8] = 100u * counts[0] + 10u * counts[2] + counts[3];
}

fn integers() {
    let least = i32(0x80000000u + zero);
    let minus_one = i32(zero) - 1;
    out[9] = (70u + zero) % zero;
    out[10] = (70u + zero) / zero;
    out[11] = u32(least / minus_one);
    out[12] = u32(least % minus_one);
    out[13] = (vec2(8u, 9u) / zero).y + (12u % vec2(5u, zero)).y;
    out[14] = u32((minus_one - 6) % 4);
    out[15] = 1u << (zero + 33u);
    out[16] = u32(least >> (zero + 62u));
    out[17] = (vec2(8u, 16u) >> vec2(zero + 34u)).y;
}

fn beside_an_infinity() {
    let infinity = bitcast<f32>(0x7f800000u + zero);
    var matrix = mat2x2f(infinity, 5.0, infinity, 6.0);
    let value = matrix;
    out[18] = u32(vec3(infinity, 4.0, infinity)[zero + 1u]);
    out[19] = u32(matrix[zero][zero + 1u]);
    out[20] = u32(value[zero + 1u][zero + 1u]);
}

var<workgroup> tall: mat2x3f;

fn products_beside_workgroup_memory() {
    tall = mat2x3f(1.0, 2.0, 3.0, 4.0, 5.0, 6.0 + f32(zero));
    let wide = mat3x2f(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    let digits = vec3(10000.0, 100.0, 1.0);
    out[21] = u32(dot(tall * vec2(2.0, 3.0), digits));
    out[22] = u32(dot(vec3(1.0, 10.0, 100.0) * tall, vec2(1000.0, 1.0)));
    out[23] = u32(dot((tall * wide)[1], digits));
    out[24] = u32(fma(tall[0], tall[1], digits).z) + dot(vec2(2u, 3u + zero), vec2(100u, 1000u));
    out[25] = u32(round(length(vec3(tall[0].y, tall[0].z, tall[1].z))));
    let away = faceForward(tall[0], tall[1], digits);
    out[26] = u32(dot(faceForward(tall[1], -tall[0], digits) + away, digits));
    out[27] = u32(round(determinant(mat3x3(tall[1], tall[0], digits))));
    let square = mat4x4(vec4(tall[0], 1.0), vec4(tall[1], 7.0), vec4(2.0, 0.0, 1.0, 8.0), vec4(3.0, 1.0, 0.0, 2.0));
    out[28] = u32(round(determinant(square)));
}

@compute @workgroup_size(1)
fn main() {
    vectors_of_zeros();
    values_from_a_loops_body();
    integers();
    beside_an_infinity();
    products_beside_workgroup_memory();
}
