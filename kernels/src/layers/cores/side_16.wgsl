// Cooperative matrices of 16 x 16, with `f16` operands and `f32` sums.

enable f16;
enable wgpu_cooperative_matrix;

const SIDE = 16u;
const SUBGROUP = 32u;

alias OfA = coop_mat16x16<f16, A>;
alias OfB = coop_mat16x16<f16, B>;
alias Sums = coop_mat16x16<f32, C>;
