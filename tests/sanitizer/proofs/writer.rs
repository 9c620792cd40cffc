//! Writes small shaders of the kinds that the prover reasons about, with no care to make them right.

use fastrand::Rng;

const START: &str = "\
struct Params { x: u32, y: u32, z: u32, w: i32 }
@group(0) @binding(0) var<uniform> p: Params;
@group(0) @binding(1) var<storage, read> a: array<u32>;
@group(0) @binding(2) var<storage, read_write> o: array<u32>;
@group(0) @binding(3) var<storage, read_write> sum: atomic<u32>;
override SIDE = 2u;
override STEP = 7u;
override AREA = vec4u(Pair().both, SIDE * STEP, 1u).z;
struct Pair { both: vec2u }
const NONE = vec2u();
var<workgroup> s: array<u32, 16>;
var<workgroup> k: u32;
var<private> kept: u32;
fn show(x: u32) { atomicAdd(&sum, (x ^ (x >> 15u)) * 0x9e3779b1u + 1u); }
fn advance(x: ptr<function, u32>, by: u32) { *x += by; kept += 1u; }
fn pick(x: u32, y: u32) -> u32 { if x < y { return x; } kept = y; return y - 1u; }
fn find(x: u32) -> u32 { for (var i = 0u; i < 3u; i++) { if i * 2u >= x { return i; } } return 3u; }
";

const BUILT_INS: &str =
    "@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_index) t: u32,
@builtin(workgroup_id) w: vec3u, @builtin(num_workgroups) n: vec3u";

/// naga works these out when it compiles a pipeline.
const OF_OVERRIDES: [&str; 12] = [
    "STEP",
    "AREA",
    "(SIDE * STEP + C)",
    "(STEP / SIDE + STEP % SIDE)",
    "(C << SIDE)",
    "u32(i32(SIDE) - i32(STEP) >> 1u)",
    "min(SIDE, STEP)",
    "vec4u(vec2u(), SIDE, STEP).z",
    "vec4u(STEP, NONE, SIDE)[SIDE - 1u]",
    "(vec3u(Pair().both, STEP) + vec3(SIDE)).z",
    "vec4u(array<vec2u, 4>()[SIDE - 1u], SIDE, STEP).wzyx.y",
    "select(vec4u(vec2u(), SIDE, STEP), vec4u(SIDE, vec3u()), vec4(STEP) > vec4u(1, 2, 3, 4)).z",
];

/// A loop that counts in such steps wraps around within a few turns.
const LONG_STEPS: [&str; 3] = ["0x10000000u", "0x30000000u", "0x40000000u"];

pub(super) struct Writer {
    rng: Rng,
    /// Whether each loop that ends at all ends within a few dozen turns.
    pub(super) has_short_loops: bool,
    /// Whether to write nothing that could race or stray, and to show more values instead.
    pub(super) only_computes: bool,
    pub(super) workgroup_sizes: &'static [&'static str],
    /// The names in scope, of which those that start with `v` can be assigned.
    names: Vec<String>,
    declared: usize,
    /// Indices that have been used, which are used again so that accesses meet.
    indices: Vec<(usize, String)>,
    loops: usize,
}

impl Writer {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let has_short_loops = rng.u32(..4) == 0;
        Self {
            rng,
            has_short_loops,
            only_computes: false,
            workgroup_sizes: &["4", "4", "2, 2", "3", "1", "SIDE", "8"],
            names: Vec::new(),
            declared: 0,
            indices: Vec::new(),
            loops: 0,
        }
    }

    pub(super) fn shader(&mut self) -> String {
        let size = self.pick(self.workgroup_sizes);
        let body = self.block(3);
        format!(
            "{START}@compute @workgroup_size({size}) fn main({BUILT_INS}) {{\n_ = SIDE;\n{body}}}\n"
        )
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        self.rng.choice(choices).unwrap().to_string()
    }

    /// Replaces each lone capital of a pattern: `E` by any expression, `U` by a uniform one, `C` by a
    /// constant, `O` by one of overrides, `I` by an id, `B` by a condition and `X` by an index.
    fn fill(&mut self, patterns: &[&str], depth: u32) -> String {
        let pattern = self.pick(patterns);
        let letters: Vec<_> = pattern.chars().collect();
        let is_letter =
            |at: usize| letters.get(at).is_some_and(|&other: &char| other.is_alphabetic());
        let part = |(position, &letter): (usize, &char)| match letter {
            _ if is_letter(position + 1) || is_letter(position.wrapping_sub(1)) => letter.into(),
            'E' => self.expression(depth.saturating_sub(1)),
            'U' => self.pick(&[
                "p.x",
                "p.x",
                "p.y",
                "p.y",
                "p.z",
                "(SIDE + p.z * 0u)",
                "n.x",
                "u32(p.w)",
                "(p.x / 2u)",
            ]),
            'C' => self.pick(&["1u", "1u", "2u", "2u", "3u", "4u", "4u", "8u", "15u", "16u"]),
            'O' => self.fill(&OF_OVERRIDES, 0),
            'I' => self.pick(&["g.x", "g.x", "g.x", "t", "t", "w.x", "g.y"]),
            'B' => self.condition(depth.saturating_sub(1)),
            'X' => self.index(),
            other => other.into(),
        };
        letters.iter().enumerate().map(part).collect()
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..4) == 0 {
            return match self.rng.choice(&self.names) {
                Some(name) if self.rng.bool() => name.clone(),
                _ => self.fill(
                    &[
                        "I",
                        "I",
                        "I",
                        "U",
                        "U",
                        "(C + p.z * 0u)",
                        "(O + p.z * 0u)",
                        "arrayLength(&o)",
                        "arrayLength(&a)",
                        "kept",
                    ],
                    0,
                ),
            };
        }
        let common = [
            "(E + E)",
            "(E + C)",
            "(E - C)",
            "(E - E)",
            "(E * C)",
            "(E * U)",
            "(E / C)",
            "(E % C)",
            "(E / U)",
            "(E % U)",
            "min(E, E)",
            "(E * U + E)",
        ];
        let rare = [
            "(E * E)",
            "(E / E)",
            "(E % E)",
            "max(E, E)",
            "clamp(E, E, E)",
            "select(E, E, B)",
            "u32(B)",
            "(E & C)",
            "(E | C)",
            "(E ^ C)",
            "(E & E)",
            "(E | E)",
            "(E ^ E)",
            "(~E)",
            "(E & 0xfffffffcu)",
            "(E >> C)",
            "(E << C)",
            "(E << E)",
            "(E >> E)",
            "(E * 0x80000000u)",
            "(E + 0xfffffffeu)",
            "u32(i32(E) / p.w)",
            "u32((i32(E) - 2) % i32(U))",
            "u32(i32(E) >> C)",
            "u32(abs(i32(E) - 3))",
            "u32(clamp(i32(E) + p.w, 0, i32(U) - 1))",
            "u32(max(i32(E) - 1, 0))",
            "(g.x - g.x / p.x * p.x)",
            "u32(i32(E) << E)",
            "u32(i32(E) >> E)",
            "(vec2(E, E) << vec2(E, U)).y",
            "(vec2(E, E) % vec2(U, E) + E / vec2(E, U)).y",
            "vec4u(NONE, C, O)[E % 4u]",
            "vec4u(C, Pair().both, C)[E % 4u]",
            "pick(E, E)",
            "find(E)",
            "(vec2(E, E) + g.xy).y",
            "array(E, E)[E % 2u]",
        ];
        match self.rng.u32(..30) {
            0 if self.only_computes => self.fill(&["a[E % arrayLength(&a)]"], depth),
            0 => self.fill(&["a[X]", "o[X]", "s[X]"], depth),
            1..10 => self.fill(&rare, depth),
            _ => self.fill(&common, depth),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let simple = [
            "(I < U)",
            "(I < C)",
            "(E < U)",
            "(E < C)",
            "(E < E)",
            "(E >= E)",
            "(E <= E)",
            "(E == E)",
            "(E != E)",
            "(t == 0u)",
            "(U > C)",
            "(i32(E) < p.w)",
            "(E % 2u == 0u)",
        ];
        if depth > 0 && self.rng.u32(..4) == 0 {
            return self.fill(
                &["(B && B)", "(B || B)", "(!B)", "(B == B)", "all(vec2(E, E) < vec2(U, U))"],
                depth,
            );
        }
        self.fill(&simple, depth + 1)
    }

    fn index(&mut self) -> String {
        let index = match self.rng.choice(&self.indices).cloned() {
            Some((_, index)) if self.rng.u32(..3) > 0 => self
                .fill(&["@", "@", "@", "(@ + C)", "(@ + U)", "(@ ^ 1u)"], 1)
                .replace('@', &index),
            _ if self.rng.bool() => self.fill(
                &[
                    "I",
                    "I",
                    "(g.y * U + g.x)",
                    "(I * C + C)",
                    "(w.x * U + t)",
                    "(g.x / p.x * p.y + g.x % p.x)",
                ],
                1,
            ),
            _ => self.expression(2),
        };
        self.indices.push((self.names.len(), index.clone()));
        index
    }

    fn declare(&mut self, kind: char) -> String {
        self.declared += 1;
        self.names.push_mut(format!("{kind}{}", self.declared)).clone()
    }

    /// Runs `write`, and then forgets the names that it declared.
    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let names = self.names.len();
        let text = write(self);
        self.names.truncate(names);
        self.indices.retain(|&(needed, _)| needed <= names);
        text
    }

    fn block(&mut self, depth: u32) -> String {
        self.scoped(|writer| {
            (0..writer.rng.usize(1..=depth as usize + 1))
                .map(|_| writer.statement(depth) + "\n")
                .collect()
        })
    }

    fn statement(&mut self, depth: u32) -> String {
        let variables =
            Vec::from_iter(self.names.iter().filter(|name| name.starts_with('v')).cloned());
        match self.rng.u32(..if depth == 0 { 10 } else { 17 }) {
            0..6 if self.only_computes => self.fill(&["show(E);"], 3),
            0..4 => self.fill(
                &[
                    "o[X] = 1u;",
                    "o[X] += 1u;",
                    "s[X] = t;",
                    "s[X] += s[X];",
                    "kept = s[X];",
                    "_ = o[X];",
                    "_ = a[X];",
                ],
                2,
            ),
            4 => {
                let index = self.index();
                let pattern = self
                    .pick(&["if @ < arrayLength(&o) { o[@] += 1u; }", "if @ < 16u { s[@] = 1u; }"]);
                pattern.replace('@', &index)
            }
            5 => self.fill(
                &[
                    "workgroupBarrier();",
                    "workgroupBarrier();",
                    "storageBarrier();",
                    "if t == 0u { k = w.x; }",
                ],
                0,
            ),
            6 | 7
                if let Some(variable) =
                    self.rng.choice(&variables).filter(|_| !self.has_short_loops) =>
            {
                self.fill(
                    &["@ = E;", "@ += C;", "@ += U;", "@ /= 2u;", "@ *= 2u;", "advance(&@, C);"],
                    2,
                )
                .replace('@', variable)
            }
            6..9 => {
                let values = ["workgroupUniformLoad(&k)", "E", "E", "E", "E", "(C + p.z * 0u)"];
                let value = self.fill(&values[self.only_computes.into()..], 3);
                let (keyword, kind) = if self.rng.bool() { ("var", 'v') } else { ("let", 'c') };
                format!("{keyword} {} = {value};", self.declare(kind))
            }
            9 if self.loops > 0 => {
                self.fill(&["if B { break; }", "if B { continue; }", "if B { return; }"], 2)
            }
            9 => self.fill(&["if B { return; }"], 2),
            10..13 => {
                let start = format!("if {} {{\n{}}}", self.condition(1), self.block(depth - 1));
                if self.rng.u32(..3) == 0 {
                    format!("{start} else {{\n{}}}", self.block(depth - 1))
                } else {
                    start
                }
            }
            13 => {
                let selector = self.expression(1);
                let [first, second] = [(); 2].map(|()| self.block(depth - 1));
                format!(
                    "switch {selector} {{\ncase 0u, 2u: {{\n{first}}}\ndefault: {{\n{second}}}\n}}"
                )
            }
            _ => self.scoped(|writer| writer.repetition(depth)),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let scaling = [
            "C; @ > 0u; @ >>= 1u",
            "1u; @ < C; @ *= 2u",
            "U; @ > 0u; @ /= 2u",
            "E; @ < U; @ *= 2u",
        ];
        let short = [
            "E; @ < U; @ += $",
            "E; @ <= U; @ += $",
            "U; @ >= E; @ -= $",
            "0u; @ != U; @ += $",
            "E; i32(@) < p.w; @ += $",
        ];
        let counting = [
            "0u; @ < C; @++",
            "0u; @ < U; @++",
            "I; @ < U; @ += C",
            "g.x; @ < U; @ += n.x * 4u",
            "E; @ <= E; @ += U",
            "U; @ > 0u; @--",
            "U - 1u; @ < U; @--",
        ];
        let header = match self.rng.u32(..3) {
            0 => self.fill(&scaling, 1),
            _ if self.has_short_loops => self.fill(&short, 1).replace('$', &self.pick(&LONG_STEPS)),
            _ => self.fill(&counting, 1),
        };
        let counter = self.declare('v');
        let header = header.replace('@', &counter);
        let [start, test, step] = header.split(';').collect::<Vec<_>>()[..] else { unreachable!() };
        if self.rng.u32(..4) > 0 {
            return format!("for (var {counter} = {header}) {{\n{}}}", self.loop_body(depth));
        }
        // A value from the start of a turn is used after the counter that it may come from has moved.
        let value = self.fill(&["E", "(@ + E)", "pick(@, E)"], 2).replace('@', &counter);
        let early = self.declare('c');
        let body = self.loop_body(depth);
        let uses = ["show(@);", "show(@ + E);", "if @ < 16u { s[@] = 1u; }"];
        let late = self.fill(&uses[..3 - usize::from(self.only_computes)], 1).replace('@', &early);
        format!(
            "var {counter} = {start};\nloop {{\nlet {early} = {value};\n{body}\
             continuing {{ {step}; {late} break if !({test}); }}\n}}"
        )
    }

    fn loop_body(&mut self, depth: u32) -> String {
        self.loops += 1;
        let body = self.block(depth - 1);
        self.loops -= 1;
        body
    }
}
