//! 16-bit values, two of which share each word that WebGPU binds and copies.

use wgpu_barrier::{Grid, Kernel, Read, Variable, Write, f16};

use crate::support::*;

#[derive(Kernel)]
#[kernel(source = "
    enable f16;
    @group(0) @binding(0) var<storage, read> src: array<f16>;
    @group(0) @binding(1) var<storage, read_write> dst: array<f16>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&dst) { dst[id.x] = f16(arrayLength(&src)); }
    }
")]
struct FillWithLength<'p> {
    src: Read<'p, [f16]>,
    dst: Write<'p, [f16]>,
}

#[test]
fn with_f16_a_shader_sees_the_true_length_of_an_odd_buffer_or_view() -> Test {
    for (src_len, dst_len) in [(3, 3), (3, 4), (4, 1), (1, 127)] {
        let mut expected = [f16::ZERO; 256];
        expected[128..][..dst_len].fill(f16::from_f32(src_len as f32));

        let mut arena = gpu().zeros(256)?;
        let whole = gpu().zeros(src_len)?;
        let dst = arena.write().slice(128..128 + dst_len)?;
        run(gpu(), FillWithLength { src: whole.read(), dst }, Grid::threads(128))?;
        assert_eq!(fetch(gpu(), arena.read()), expected);

        let mut arena = gpu().zeros(256)?;
        let [src, dst] = arena.write().disjoint([0..src_len, 128..128 + dst_len])?;
        run(gpu(), FillWithLength { src: src.into_read(), dst }, Grid::threads(128))?;
        assert_eq!(fetch(gpu(), arena.read()), expected);
    }
    Ok(())
}

#[test]
fn every_range_is_written_exactly() -> Test {
    let old = [1u16, 2, 3, 4, 5, 6, 7];
    let new = [11u16, 12, 13, 14, 15, 16, 17];
    let source = gpu().buffer_from(&new)?;
    let mut encoder = gpu().encoder();
    let mut cases = Vec::new();
    for start in 0..old.len() {
        for len in 0..=old.len() - start {
            for from in 0..=(new.len() - len).min(1) {
                let mut uploaded = gpu().buffer_from(&old)?;
                let mut copied = gpu().buffer_from(&old)?;
                encoder.upload_at(uploaded.write(), start, &new[from..][..len])?;
                encoder.copy_range(source.read(), from..from + len, copied.write(), start)?;
                let mut expected = old;
                expected[start..][..len].copy_from_slice(&new[from..][..len]);
                cases.push((encoder.download(uploaded.read())?, expected));
                cases.push((encoder.download(copied.read())?, expected));
            }
        }
    }
    encoder.submit()?;
    for (download, expected) in cases {
        assert_eq!(download.wait()?, expected);
    }
    Ok(())
}

#[test]
fn a_plan_writes_one_half_and_keeps_what_the_other_holds_at_each_replay() -> Test {
    let mut pair = gpu().buffer_from(&[1u16, 2])?;
    let value = Variable::new(0);
    let mut recorder = gpu().encoder();
    recorder.upload_variable(pair.write().element(1)?, &value)?;
    let plan = recorder.into_plan()?;
    for (first, second) in [(5, 6), (7, 8)] {
        let mut encoder = gpu().encoder();
        encoder.upload(pair.write().element(0)?, &first)?;
        value.set(second);
        encoder.replay(&plan)?;
        encoder.submit()?;
        assert_eq!(fetch(gpu(), pair.read()), [first, second]);
    }
    Ok(())
}

#[test]
fn an_odd_range_larger_than_a_binding_or_a_grid_moves_within_its_buffer() -> Test {
    let mut values = Vec::from_iter(0..50_001u16);
    let shared = cramped().buffer_from(&values)?.into_shared();
    let mut encoder = cramped().encoder();
    encoder.copy_range(shared.read(), 2..49_001, shared.write(), 5)?;
    encoder.submit()?;
    values.copy_within(2..49_001, 5);
    assert!(fetch(cramped(), shared.read()) == values);
    Ok(())
}
