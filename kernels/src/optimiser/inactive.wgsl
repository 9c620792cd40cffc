// In place of a tensor's group, if it is frozen or has no gradient.
const INACTIVE = 0xffffffffu;
