//! What a random shader declares around its statements.

use super::{Family, MOST_LANES, Writer};

/// `show` makes a value part of the output, whatever the order of the invocations.
const COMMON: &str = "\
struct Sizes { x: u32, y: u32, z: u32, w: i32 }
struct Given { x: u32, y: u32, z: u32, order: array<u32, MOST_LANES> }
struct Pair { both: vec2u }
@group(0) @binding(0) var<uniform> p: Sizes;
@group(0) @binding(1) var<storage, read> q: Given;
@group(0) @binding(2) var<storage, read> a: array<u32>;
@group(0) @binding(3) var<storage, read_write> o: array<u32>;
@group(0) @binding(4) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(5) var<storage, read_write> counters: array<atomic<u32>>;
override SIDE = 2u;
override STEP = 7u;
override AREA = vec4u(Pair().both, SIDE * STEP, 1u).z;
const NONE = vec2u();
const PRIMES = array(2u, 3u, 5u, 7u);
var<workgroup> s: array<u32, 16>;
var<workgroup> k: u32;
var<workgroup> next: atomic<u32>;
var<workgroup> bins: array<atomic<u32>, 4>;
var<private> kept: u32;
var<private> sum: u32;
fn show(x: u32) { atomicAdd(&total, (x ^ (x >> 15u)) * 0x9e3779b1u + 1u); }
fn advance(x: ptr<function, u32>, by: u32) { *x += by; kept += 1u; }
fn pick(x: u32, y: u32) -> u32 { if x < y { return x; } kept = y; return y - 1u; }
fn find(x: u32) -> u32 { for (var i = 0u; i < 3u; i++) { if i * 2u >= x { return i; } } return 3u; }
";

/// With these a shader can use all eight storage bindings that WebGPU's default limits allow.
const PLANNED: &str = "\
const WIDTH = SIZE.x;
const LANES = SIZE.x * SIZE.y * SIZE.z;
struct Params { count: u32, shift: u32, turns: u32, weights: array<vec4u, 3> }
struct Item { key: u32, pair: vec2u, triple: vec3u, tail: array<u32, 3> }
struct Table {
most: atomic<u32>, least: atomic<u32>, mask: atomic<u32>, parity: atomic<u32>, rows: array<vec3u> }
@group(1) @binding(0) var<uniform> params: Params;
@group(1) @binding(2) var<storage, read_write> matrices: array<mat2x2f>;
@group(1) @binding(3) var<storage, read_write> items: array<Item>;
@group(1) @binding(7) var<storage, read_write> table: Table;
var<workgroup> tile: array<u32, LANES>;
var<workgroup> tile_vectors: array<vec3u, LANES>;
var<workgroup> tile_items: array<Item, LANES>;
var<workgroup> square: array<array<u32, WIDTH>, LANES / WIDTH>;
var<workgroup> chosen: vec2u;
var<private> notes: array<u32, 4>;
var<private> lane: u32;
var<private> first: u32;
var<private> me: u32;
var<private> threads: u32;
fn bump(pair: ptr<function, array<u32, 2>>, i: u32) { (*pair)[i] += 1u; }
";

/// `lane` is an invocation's number in its workgroup, and `me` its number among all the `threads`.
/// `first` is the `me` of its workgroup's lane 0.
const PLANNED_START: &str = "\
lane = (l.z * SIZE.y + l.y) * WIDTH + g.x % WIDTH;
first = ((w.z * n.y + w.y) * n.x + w.x) * LANES;
me = first + lane;
threads = n.x * n.y * n.z * LANES;
";

/// The built-in, the name and the type of each. The last four are those of subgroups.
const BUILT_INS: [[&str; 3]; 9] = [
    ["global_invocation_id", "g", "vec3u"],
    ["local_invocation_id", "l", "vec3u"],
    ["local_invocation_index", "t", "u32"],
    ["workgroup_id", "w", "vec3u"],
    ["num_workgroups", "n", "vec3u"],
    ["subgroup_id", "sg_id", "u32"],
    ["num_subgroups", "sg_count", "u32"],
    ["subgroup_invocation_id", "sg_lane", "u32"],
    ["subgroup_size", "sg_size", "u32"],
];

impl Writer {
    fn built_ins(&self, write: impl Fn(&[&str; 3]) -> String) -> String {
        let count = BUILT_INS.len() - if self.has_subgroups { 0 } else { 4 };
        Vec::from_iter(BUILT_INS[..count].iter().map(write)).join(", ")
    }

    /// Declares a function that is given the built-ins, and gives a call to it.
    pub(super) fn declare_function(&mut self, body: &str) -> String {
        let function = format!("helper_{}", self.functions.len());
        let parameters = self.built_ins(|[_, name, ty]| format!("{name}: {ty}"));
        self.functions.push(format!("fn {function}({parameters}) {{\n{body}}}\n"));
        format!("{function}({});", self.built_ins(|[_, name, _]| name.to_string()))
    }

    pub(super) fn with_declarations(&self, body: &str) -> String {
        let size = self.size.join(", ");
        let parameters = self.built_ins(|[id, name, ty]| format!("@builtin({id}) {name}: {ty}"));
        let (planned, start) = match self.has(Family::Planned) {
            true => (format!("const SIZE = vec3u({size});\n{PLANNED}"), PLANNED_START),
            false => (String::new(), ""),
        };
        let functions = self.functions.concat();
        let end = if self.is_for_device { "show(sum * (2u * t + 1u));\n" } else { "" };
        format!(
            "const MOST_LANES = {MOST_LANES};\n{COMMON}{planned}{functions}\
             @compute @workgroup_size({size}) fn main({parameters}) {{\n\
             _ = SIDE;\n{start}{body}{end}}}\n"
        )
    }
}
