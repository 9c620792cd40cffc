// Cooperative matrices of 8 x 8, with `f16` operands and `f32` sums.

enable f16;
enable wgpu_cooperative_matrix;

const SIDE = 8u;
const SUBGROUP = 32u;

alias OfA = coop_mat8x8<f16, A>;
alias OfB = coop_mat8x8<f16, B>;
alias Sums = coop_mat8x8<f32, C>;
