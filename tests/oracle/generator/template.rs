//! Fills in templates of WGSL, and has the grammar of expressions.
//!
//! | in a template | becomes |
//! |---|---|
//! | `‹a¦b¦c›` | any of these |
//! | `«a¦b¦c»` | `a`, or one of the others if the writer slips |
//! | `?3` | an index below 3, unless the writer slips |
//! | a lone capital | what [`Writer::expand`] says |

use super::{Family, Writer};

const LEAF: &str = "‹I¦I¦I¦U¦U¦(C + p.z * 0u)¦(O + p.z * 0u)¦arrayLength(&o)¦arrayLength(&a)¦kept›";
const UNIFORM: &str = "‹P.x¦P.x¦P.y¦P.y¦p.z¦(SIDE + p.z * 0u)¦n.x¦u32(p.w)¦(p.x / 2u)›";

const COMMON: &str = "‹(E + E) ¦ (E + C) ¦ (E - C) ¦ (E - E) ¦ (E * C) ¦ (E * U) ¦ (E * U + E)
    ¦ (E / C) ¦ (E % C) ¦ (E / U) ¦ (E % U) ¦ min(E, E)›";

const RARE: &str = "‹(E * E) ¦ (E / E) ¦ (E % E) ¦ (E * 0x80000000u) ¦ (E + 0xfffffffeu)
    ¦ max(E, E) ¦ clamp(E, E, E) ¦ select(E, E, B) ¦ u32(B) ¦ (g.x - g.x / p.x * p.x)
    ¦ (E & C) ¦ (E | C) ¦ (E ^ C) ¦ (E & E) ¦ (E | E) ¦ (E ^ E) ¦ (~E) ¦ (E & 0xfffffffcu)
    ¦ (E >> C) ¦ (E << C) ¦ (E << E) ¦ (E >> E)
    ¦ u32(i32(E) >> C) ¦ u32(i32(E) << E) ¦ u32(i32(E) >> E)
    ¦ u32(i32(E) / p.w) ¦ u32((i32(E) - 2) % i32(U)) ¦ u32(abs(i32(E) - 3))
    ¦ u32(clamp(i32(E) + p.w, 0, i32(U) - 1)) ¦ u32(max(i32(E) - 1, 0))
    ¦ (vec2(E, E) << vec2(E, U)).y ¦ (vec2(E, E) % vec2(U, E) + E / vec2(E, U)).y
    ¦ (vec2(E, E) + g.xy).y ¦ vec4u(NONE, C, O)[E % 4u] ¦ vec4u(C, Pair().both, C)[E % 4u]
    ¦ array(E, E)[E % 2u] ¦ PRIMES[E % 4u] ¦ pick(E, E) ¦ find(E)›";

/// naga works these out when it compiles a pipeline.
const OF_OVERRIDES: &str = "‹STEP ¦ AREA ¦ (SIDE * STEP + C) ¦ (STEP / SIDE + STEP % SIDE)
    ¦ (C << SIDE) ¦ u32(i32(SIDE) - i32(STEP) >> 1u) ¦ min(SIDE, STEP)
    ¦ vec4u(vec2u(), SIDE, STEP).z ¦ vec4u(STEP, NONE, SIDE)[SIDE - 1u]
    ¦ (vec3u(Pair().both, STEP) + vec3(SIDE)).z
    ¦ vec4u(array<vec2u, 4>()[SIDE - 1u], SIDE, STEP).wzyx.y
    ¦ select(vec4u(vec2u(), SIDE, STEP), vec4u(SIDE, vec3u()), vec4(STEP) > vec4u(1, 2, 3, 4)).z›";

const COMPARISON: &str = "‹(I < U) ¦ (I < C) ¦ (E < U) ¦ (E < C) ¦ (E < E) ¦ (E >= E) ¦ (E <= E)
    ¦ (E == E) ¦ (E != E) ¦ (t == 0u) ¦ (U > C) ¦ (i32(E) < p.w) ¦ (E % 2u == 0u)›";
const LOGIC: &str = "‹(B && B) ¦ (B || B) ¦ (!B) ¦ (B == B) ¦ all(vec2(E, E) < vec2(U, U))›";
const PLANNED_CONDITION: &str =
    "(N ‹% 2u == 0u ¦ % 3u != 1u ¦ == params.shift % LANES ¦ < params.count / 2u›)";

const INDEX: &str =
    "‹I ¦ I ¦ (g.y * U + g.x) ¦ (I * C + C) ¦ (w.x * U + t) ¦ (g.x / p.x * p.y + g.x % p.x)›";
const INDEX_BELOW: &str = "«‹N % # ¦ min(N, # - 1u) ¦ i32(N % #)›
    ¦ N % (# + 1u) ¦ min(N, #) ¦ i32(N % #) - 1 ¦ select(0u, 1u << 30u, N == 1u)»";

impl Writer {
    pub(super) fn fill(&mut self, template: &str) -> String {
        self.fill_to(template, 2)
    }

    /// Each expression has fewer than `depth` levels of operators.
    pub(super) fn fill_to(&mut self, template: &str, depth: u32) -> String {
        let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut text = String::new();
        let mut rest = template.chars();
        while let Some(letter) = rest.next() {
            match letter {
                '‹' | '«' => {
                    let choices = take_choices(&mut rest);
                    let choice = match letter {
                        '‹' => self.pick(&choices),
                        _ if self.slips() => self.pick(&choices[1..]),
                        _ => &choices[0],
                    };
                    text += &self.fill_to(choice, depth);
                }
                '?' => {
                    let len = format!("{}u", rest.next().unwrap());
                    text += &self.fill(&INDEX_BELOW.replace('#', &len));
                }
                'A'..='Z'
                    if !text.ends_with(is_in_word) && !rest.as_str().starts_with(is_in_word) =>
                {
                    text += &self.expand(letter, depth.saturating_sub(1));
                }
                _ => text.push(letter),
            }
        }
        text
    }

    fn expand(&mut self, letter: char, depth: u32) -> String {
        let template = match letter {
            'S' => return self.block(),
            'X' => return self.index(),
            'E' => return self.expression(depth),
            'P' => self.sizes,
            // The workgroup's width and height.
            'W' => return format!("u32({})", self.size[0]),
            'H' => return format!("u32({})", self.size[1]),
            'B' if self.families == [Family::Planned] => PLANNED_CONDITION,
            'B' if depth > 0 && self.rng.u32(..4) == 0 => return self.fill_to(LOGIC, depth),
            'B' => return self.fill_to(COMPARISON, depth + 1),
            'C' => "‹1u¦1u¦2u¦2u¦3u¦4u¦4u¦8u¦15u¦16u›",
            'U' => UNIFORM,
            'O' => OF_OVERRIDES,
            'I' if self.has_subgroups && self.rng.bool() => "‹sg_id¦sg_lane¦sg_count¦sg_size›",
            'I' => "‹g.x¦g.x¦g.x¦t¦t¦w.x¦g.y›",
            // A number that differs between invocations, and that no fault can change.
            'N' => "‹me¦lane¦q.order[lane]¦(me * 7u + params.shift)¦(me / 3u)›",
            // An idiom ends with a write or a read at the index `i` that it has worked out.
            'T' => "‹o[i] = 1u; ¦ o[i] += t; ¦ if i < arrayLength(&o) { o[i] = 1u; }›",
            'R' => "sum += ‹a¦a¦s¦o›[i];",
            _ => panic!("no template may have `{letter}`"),
        };
        self.fill_to(template, depth)
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u32(..4) == 0 {
            return match self.rng.choice(&self.scope.names) {
                Some(name) if self.rng.bool() => name.clone(),
                _ => self.fill(LEAF),
            };
        }
        let template = match self.rng.u32(..30) {
            0 if self.is_for_device => "a[E % arrayLength(&a)]",
            0 => "‹a¦o¦s›[X]",
            1..3 if self.has_subgroups => "subgroup‹Add¦Min¦Max¦BroadcastFirst›(E)",
            1..10 => RARE,
            _ => COMMON,
        };
        self.fill_to(template, depth)
    }

    fn index(&mut self) -> String {
        let index = match self.rng.choice(&self.scope.indices).cloned() {
            Some(index) if self.rng.u32(..3) > 0 => {
                self.fill("‹# ¦ # ¦ # ¦ (# + C) ¦ (# + U) ¦ (# ^ 1u)›").replace('#', &index)
            }
            _ if self.rng.bool() => self.fill(INDEX),
            _ => self.expression(2),
        };
        self.scope.indices.push(index.clone());
        index
    }
}

/// Takes what follows an opening bracket, up to the one that closes it, and splits that at each `¦`.
fn take_choices<'a>(rest: &mut std::str::Chars<'a>) -> Vec<&'a str> {
    let mut choices = Vec::new();
    let mut start = rest.as_str();
    let mut open = 1;
    while open > 0 {
        let choice = &start[..start.len() - rest.as_str().len()];
        let letter = rest.next().expect("a bracket is never closed");
        open += i32::from(matches!(letter, '‹' | '«')) - i32::from(matches!(letter, '›' | '»'));
        if open == 0 || (open == 1 && letter == '¦') {
            choices.push(choice.trim());
            start = rest.as_str();
        }
    }
    choices
}
