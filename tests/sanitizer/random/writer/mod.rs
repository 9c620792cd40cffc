//! Writes a random shader.
//!
//! The writer follows a [`Plan`] for each array, guards each index, and changes plans only at
//! barriers, so what it writes is clean. But it can be told to *slip* at a few of the points where
//! it takes such care. One fault in a shader is a harder test than many, which would hide a miss.
//! Whether a slip does harm is for the model to say.
//!
//! All that is loaded from writable memory goes into `sum`, which decides no index and no branch.
//! So every schedule makes the same accesses, whatever races or strays.

mod accesses;

use fastrand::Rng;

use super::arrays::{ARRAYS, Plan, Space};
use super::declarations::{GLOBALS, START_OF_MAIN};

/// Numbers that differ between invocations, and that no fault can change.
const SCATTERED: [&str; 5] = ["me", "lane", "order[me]", "(me * 7u + params.shift)", "(me / 3u)"];

struct Writer {
    rng: Rng,
    /// How many chances to slip have come, and which of them are taken.
    chances: usize,
    slips: Vec<usize>,
    /// The positions in `ARRAYS` of those that the shader uses. Few arrays make for many meetings.
    arrays: Vec<usize>,
    plans: Vec<Plan>,
    functions: Vec<String>,
}

pub(super) fn shader(rng: &mut Rng) -> String {
    let seed = rng.u64(..);
    let mut careful = Writer::new(seed, Vec::new());
    careful.shader();
    let count = rng.choice([0, 0, 0, 1, 1, 1, 1, 1, 2, 3]).unwrap();
    let slips = (0..count).map(|_| rng.usize(..careful.chances.max(1)));
    Writer::new(seed, slips.collect()).shader()
}

impl Writer {
    fn new(seed: u64, slips: Vec<usize>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let arrays = (0..rng.usize(1..5)).map(|_| rng.usize(..ARRAYS.len())).collect();
        let plans = ARRAYS.map(|array| {
            let is_by_workgroup = array.space == Space::Workgroup || rng.u32(..3) > 0;
            Plan::random(&mut rng, is_by_workgroup)
        });
        Self { rng, chances: 0, slips, arrays, plans: plans.into(), functions: Vec::new() }
    }

    fn slips(&mut self) -> bool {
        self.chances += 1;
        self.slips.contains(&(self.chances - 1))
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        self.rng.choice(choices).unwrap()
    }

    fn shader(&mut self) -> String {
        let sizes = [
            [1, 1, 1],
            [2, 1, 1],
            [7, 1, 1],
            [32, 1, 1],
            [64, 1, 1],
            [100, 1, 1],
            [4, 3, 1],
            [8, 8, 1],
            [2, 3, 2],
        ];
        let [width, height, depth] = self.pick(sizes);
        let mut body = self.together(2);
        if self.rng.bool() {
            body += &format!("if {} {{ sums[me] = sum; return; }}\n", self.condition());
            body += &self.apart(1);
        }
        let sides =
            format!("const WIDTH = {width}u; const HEIGHT = {height}u; const DEPTH = {depth}u;");
        let functions = self.functions.concat();
        format!("{sides}\n{GLOBALS}{functions}{START_OF_MAIN}{body}sums[me] = sum;\n}}\n")
    }

    /// Statements in uniform control flow, which can have barriers.
    fn together(&mut self, depth: u32) -> String {
        let mut code = self.apart(1);
        for _ in 0..self.rng.u32(1..=depth.max(1)) {
            code += &match self.rng.u32(..if depth > 0 { 9 } else { 6 }) {
                0..4 => {
                    let array = self.rng.usize(..self.arrays.len());
                    self.change_plans(ARRAYS[self.arrays[array]].space)
                }
                4 => self.broadcast(),
                5 => self.histogram(),
                _ => self.uniform_block(depth - 1),
            };
            code += &self.apart(1);
        }
        code
    }

    /// A block that ends with the plans that it began with, so that it can run any number of times.
    fn uniform_block(&mut self, depth: u32) -> String {
        let plans = self.plans.clone();
        let mut body = self.together(depth);
        for space in [Space::Storage, Space::Workgroup] {
            let has_changed =
                |&array: &usize| ARRAYS[array].space == space && plans[array] != self.plans[array];
            if self.arrays.iter().any(has_changed) {
                body += self.barrier(space);
            }
        }
        self.plans = plans;
        match self.rng.u32(..4) {
            0 => format!("for (var turn = 0u; turn < params.turns; turn++) {{\n{body}}}\n"),
            1 => format!("for (var half = 4u; half > 0u; half /= 2u) {{\n{body}}}\n"),
            // Only `main` has `group`, and only the outermost block is sure to be in `main`.
            2 if depth == 1 => format!("if group.x % 2u == 0u {{\n{body}}}\n"),
            _ => format!("{}();\n", self.function("()", &body)),
        }
    }

    fn barrier(&mut self, space: Space) -> &'static str {
        let (right, wrong) = match space {
            Space::Storage => ("storageBarrier();\n", "workgroupBarrier();\n"),
            Space::Workgroup => ("workgroupBarrier();\n", "storageBarrier();\n"),
        };
        if self.slips() { self.pick([wrong, wrong, ""]) } else { right }
    }

    fn change_plans(&mut self, space: Space) -> String {
        self.draw_plans(space);
        self.barrier(space).into()
    }

    fn draw_plans(&mut self, space: Space) {
        for (array, plan) in ARRAYS.iter().zip(&mut self.plans) {
            if array.space == space && plan.is_by_workgroup {
                *plan = Plan::random(&mut self.rng, true);
            }
        }
    }

    /// One invocation tells the others a value.
    fn broadcast(&mut self) -> String {
        self.draw_plans(Space::Workgroup);
        let mut store = "if lane == params.shift % LANES { chosen.y = sum; }";
        let mut load = "workgroupUniformLoad(&chosen)";
        if self.slips() {
            match self.rng.u32(..3) {
                0 => store = "chosen.y = 1u;",
                1 => store = "if lane < 2u { chosen[lane] = sum; }",
                _ => load = "chosen",
            }
        }
        format!("{store}\nsum += {load}.y;\n")
    }

    fn histogram(&mut self) -> String {
        let added = self.index_below(4);
        let loaded = self.index_below(4);
        self.draw_plans(Space::Workgroup);
        format!(
            "atomicAdd(&bins[{added}], sum);\nworkgroupBarrier();\n\
             sum += atomicLoad(&bins[{loaded}]);\nworkgroupBarrier();\n"
        )
    }

    /// Statements with no barrier, which only some invocations may run.
    fn apart(&mut self, depth: u32) -> String {
        let statements = (0..self.rng.u32(1..=depth + 1)).map(|_| {
            match self.rng.u32(..if depth > 0 { 12 } else { 10 }) {
                0..8 => self.access(),
                8..10 => self.unshared_access(),
                _ => self.divergent_block(depth - 1),
            }
        });
        statements.collect()
    }

    fn divergent_block(&mut self, depth: u32) -> String {
        let body = self.apart(depth);
        let condition = self.condition();
        let number = self.pick(SCATTERED);
        match self.rng.u32(..5) {
            0 => format!("if {condition} {{\n{body}}} else {{\n{}}}\n", self.apart(depth)),
            1 => format!("for (var k = 0u; k < {number} % 3u; k++) {{\n{body}}}\n"),
            2 => format!(
                "{{ var k = 0u; loop {{\nif {condition} {{ continue; }}\n\
                 continuing {{ k++;\n{body}break if k == 2u; }} }} }}\n"
            ),
            3 => format!("switch {number} % 4u {{ case 0u, 2u: {{\n{body}}} default: {{}} }}\n"),
            _ => {
                let body = format!("if {condition} {{ return; }}\n{body}");
                format!("{}();\n", self.function("()", &body))
            }
        }
    }

    fn condition(&mut self) -> String {
        let number = self.pick(SCATTERED);
        let test = self.pick([
            "% 2u == 0u",
            "% 3u != 1u",
            "== params.shift % LANES",
            "< params.count / 2u",
        ]);
        format!("{number} {test}")
    }

    /// Declares a function, and gives its name.
    fn function(&mut self, signature: &str, body: &str) -> String {
        let name = format!("helper_{}", self.functions.len());
        self.functions.push(format!("fn {name}{signature} {{\n{body}}}\n"));
        name
    }
}
