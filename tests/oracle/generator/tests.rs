//! Holds the generator to writing what the other tests count on.

use std::collections::BTreeSet;

use super::statements::idioms;
use super::{Mix, Options, generate};
use crate::model::Model;

#[test]
fn each_idiom_comes_both_clean_and_faulty() {
    let all = [idioms(false, false), idioms(false, true)].concat();
    let names = Vec::from_iter(all.iter().filter_map(|idiom| idiom.lines().next()));
    let mut unseen =
        BTreeSet::from_iter(names.iter().flat_map(|&name| [(name, true), (name, false)]));
    for seed in 0..2000 {
        let mut generated = generate(seed, Options { mixes: &[Mix::IDIOM], is_for_device: false });
        let text = &generated.program.text;
        let Some(&(name, _)) = unseen.iter().find(|(name, _)| text.contains(name)) else {
            continue;
        };
        let model = Model::new(&generated.program);
        for _ in 0..4 {
            if let Ok(verdict) = model.run(&generated.call(model.workgroup_size())) {
                unseen.remove(&(name, verdict.is_clean() && verdict.lost_updates.is_empty()));
            }
        }
    }
    assert!(unseen.is_empty(), "these are missing, with whether they are clean: {unseen:?}");
}
