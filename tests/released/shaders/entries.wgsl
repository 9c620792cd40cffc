@compute @workgroup_size(1)
fn choose() { box = CHOICE; }

@compute @workgroup_size(1)
fn apply(@builtin(workgroup_id) id: vec3u) { outValues[id.x] = scaleFactor * in[id.x]; }
