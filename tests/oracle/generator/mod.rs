//! Writes a random shader from a seed, and random calls to match.
//!
//! Each shader draws its statements from a few [`Family`]s. Where the writer takes care to be right,
//! it can be told to *slip* at a few points. One fault in a shader is a harder test than many, which
//! would hide a miss. Whether a slip does harm is for the model to say.

mod arrays;
mod calls;
mod declarations;
mod plans;
mod statements;
mod template;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fastrand::Rng;

use crate::model::{Call, Program};
use arrays::{ARRAYS, Plan};
pub use calls::MOST_LANES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Accesses to data of many types, which plans and guards keep clean unless the writer slips.
    Planned,
    /// Variables, loops and arithmetic that may wrap or divide by zero. It cannot race or stray.
    Arithmetic,
    /// Accesses and barriers that are written with no care to make them right.
    Careless,
    /// What real kernels do, and the prover should know. The templates are in `idioms/`.
    Idiom,
}

/// A kind of shader: the families of its statements, how many it has, and how deep they nest.
#[derive(Debug)]
pub struct Mix {
    pub families: &'static [Family],
    pub statements: Range<u32>,
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub struct Options {
    /// Each shader is of one of these.
    pub mixes: &'static [Mix],
    /// Leaves out all that a device may do otherwise than the model: subgroups, atomics whose order
    /// matters, and any index or branch that a race or a stray load could change.
    pub is_for_device: bool,
}

pub struct Generated {
    seed: u64,
    pub program: Program,
    pub families: &'static [Family],
    /// Whether each loop that ends at all ends within a few dozen turns.
    pub has_short_loops: bool,
    rng: Rng,
}

#[derive(Clone, Default)]
struct Writer {
    rng: Rng,
    families: &'static [Family],
    is_for_device: bool,
    has_short_loops: bool,
    has_subgroups: bool,
    /// The workgroup's size along each axis, in WGSL.
    size: [String; 3],
    /// The variable that has the sizes of the problem: a uniform, or a read-only storage buffer.
    sizes: &'static str,
    /// How many chances to slip have come, and which of them are taken.
    chances: usize,
    slips: Vec<usize>,
    /// The positions in `ARRAYS` of those that the shader uses. Few arrays make for many meetings.
    arrays: Vec<usize>,
    plans: Vec<Plan>,
    functions: Vec<String>,
    variables: usize,
    scope: Scope,
}

/// What holds at one point of the shader, and is forgotten at the end of the block.
#[derive(Clone, Default)]
struct Scope {
    /// How much deeper blocks may nest.
    depth: u32,
    may_diverge: bool,
    is_in_loop: bool,
    /// Those that start with `v` can be assigned.
    names: Vec<String>,
    /// Indices that have been used, which are used again so that accesses meet.
    indices: Vec<String>,
}

impl Generated {
    /// Prints the shader, and fails the test.
    #[track_caller]
    pub fn fail(&self, call: &Call, problem: &str) -> ! {
        let lines = (1..).zip(self.program.text.lines());
        let text = String::from_iter(lines.map(|(number, line)| format!("{number:3} {line}\n")));
        panic!("seed {}: {problem}\n{text}{:?}, {call:?}", self.seed, self.program.overrides)
    }
}

impl Mix {
    pub const PLANNED: Self = Self::new(&[Family::Planned], 3..8, 2);
    pub const ARITHMETIC: Self = Self::new(&[Family::Arithmetic], 1..5, 3);
    pub const CARELESS: Self = Self::new(&[Family::Arithmetic, Family::Careless], 1..5, 3);
    pub const IDIOM: Self = Self::new(&[Family::Idiom], 1..2, 0);
    pub const IDIOMS: Self = Self::new(&[Family::Idiom, Family::Idiom, Family::Careless], 2..3, 1);
    pub const ALL: Self =
        Self::new(&[Family::Planned, Family::Arithmetic, Family::Careless, Family::Idiom], 2..5, 1);

    const fn new(families: &'static [Family], statements: Range<u32>, depth: u32) -> Self {
        Self { families, statements, depth }
    }
}

pub fn generate(seed: u64, options: Options) -> Generated {
    let mut rng = Rng::with_seed(seed);
    let mix = rng.choice(options.mixes).unwrap();
    let mut writer = Writer::new(rng.fork(), mix.families, options.is_for_device);

    // A first draft counts the chances to slip.
    let mut draft = writer.clone();
    draft.shader(mix);
    let slips = rng.choice([0, 0, 0, 1, 1, 1, 1, 2, 2, 3]).unwrap();
    writer.slips = (0..slips).map(|_| rng.usize(..draft.chances.max(1))).collect();

    let overrides = vec![("SIDE", rng.u32(1..5).into()), ("STEP", rng.u32(..9).into())];
    let program = Program { overrides, ..Program::new(writer.shader(mix)) };
    Generated {
        seed,
        program,
        families: mix.families,
        has_short_loops: writer.has_short_loops,
        rng,
    }
}

impl Writer {
    fn new(mut rng: Rng, families: &'static [Family], is_for_device: bool) -> Self {
        Self {
            families,
            is_for_device,
            has_short_loops: !families.contains(&Family::Idiom) && rng.bool(),
            has_subgroups: !is_for_device && rng.u32(..6) == 0,
            sizes: rng.choice(["p", "p", "p", "q"]).unwrap(),
            arrays: (0..rng.usize(1..5)).map(|_| rng.usize(..ARRAYS.len())).collect(),
            plans: ARRAYS.iter().map(|array| Plan::first(&mut rng, array.space)).collect(),
            rng,
            ..Self::default()
        }
    }

    fn has(&self, family: Family) -> bool {
        self.families.contains(&family)
    }

    fn slips(&mut self) -> bool {
        self.chances += 1;
        self.slips.contains(&(self.chances - 1))
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
        self.rng.choice(choices).unwrap()
    }

    fn workgroup_size(&mut self) -> [String; 3] {
        let sizes = match self.is_for_device {
            // naga gives subgroup ids only to a workgroup with one axis.
            false if self.has_subgroups => "‹4¦6¦8¦10¦12›",
            false => "‹4¦4¦4¦2¦3¦1¦SIDE¦8¦2 2¦2 SIDE›",
            true if self.families == [Family::Planned] => "‹1¦2¦7¦32¦64¦100¦4 3¦8 8¦2 3 2›",
            // lavapipe runs eight lanes at once. The spare ones of a narrower workgroup go round
            // loops too, and one that never ends for those uses up the turns of all.
            true => "‹8¦8¦8 2¦8 SIDE›",
        };
        // The planned arrays are as long as the workgroup, and need a constant for that.
        let side = if self.has(Family::Planned) { "2" } else { "SIDE" };
        let size = self.fill(sizes).replace("SIDE", side);
        [0, 1, 2].map(|axis| size.split(' ').nth(axis).unwrap_or("1").into())
    }

    fn shader(&mut self, mix: &Mix) -> String {
        self.size = self.workgroup_size();
        // Three short loops, one inside another, could take more turns than the model allows.
        self.scope.depth = if self.has_short_loops { mix.depth.min(2) } else { mix.depth };
        let mut body = self.statements(mix.statements.clone());
        if self.has(Family::Planned) {
            self.scope.may_diverge = true;
            body += &self.fill("‹¦if B { show(sum); return; }\nS›");
        }
        self.with_declarations(&body)
    }
}
