//! What a link's inputs weigh.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Link;
use crate::bazel::Targets;
use crate::binary::debug_bytes;
use crate::label::Label;
use crate::link::LinkInput;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub bytes: u64,
    pub debug_bytes: u64,
    pub files: usize,
}

impl std::ops::AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            bytes: self.bytes + other.bytes,
            debug_bytes: self.debug_bytes + other.debug_bytes,
            files: self.files + other.files,
        };
    }
}

#[derive(Debug, Default)]
pub struct Weight {
    /// The objects that the linker takes in.
    pub total: Share,
    /// Heaviest first. `None` stands for the toolchain and for files that no target owns.
    pub targets: Vec<(Option<Label>, Share)>,
    /// Archive members that nothing refers to.
    pub unused: Share,
    /// Only their symbol tables are read.
    pub shared_libraries: Share,
}

impl Weight {
    pub fn of(link: &Link, targets: &Targets<'_>) -> Self {
        let gaps = &targets.workspace.gaps;
        let shares: Vec<_> = link
            .replay
            .inputs
            .par_iter()
            .map(|input| {
                weigh(input).unwrap_or_else(|error| {
                    gaps.record_unread(&input.file.path, error);
                    Share::default()
                })
            })
            .collect();
        let mut weight = Self::default();
        let mut by_target = Vec::new();
        for (input, share) in link.replay.inputs.iter().zip(shares) {
            match (input.is_shared, input.is_taken) {
                (true, _) => weight.shared_libraries += share,
                (false, false) => weight.unused += share,
                (false, true) => {
                    weight.total += share;
                    by_target.push((
                        targets.label_of(&targets.workspace.place(&input.file)),
                        share,
                    ));
                }
            }
        }
        weight.targets = heaviest_first(by_target);
        weight
    }

    pub fn by<K: Ord>(&self, key: impl Fn(&Label) -> K) -> Vec<(Option<K>, Share)> {
        heaviest_first(
            self.targets
                .iter()
                .map(|(label, share)| (label.as_ref().map(&key), *share)),
        )
    }
}

fn weigh(input: &LinkInput) -> anyhow::Result<Share> {
    let blob = input.file.open()?;
    let mut share = Share {
        bytes: blob.size(),
        debug_bytes: 0,
        files: 1,
    };
    // Bitcode has no sections, so none of it counts as debug information.
    if input.is_taken
        && !input.is_shared
        && let Ok(bytes) = debug_bytes(&blob)
    {
        share.debug_bytes = bytes;
    }
    Ok(share)
}

fn heaviest_first<K: Ord>(shares: impl IntoIterator<Item = (K, Share)>) -> Vec<(K, Share)> {
    let mut sums = BTreeMap::<K, Share>::new();
    for (key, share) in shares {
        *sums.entry(key).or_default() += share;
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, share)| std::cmp::Reverse(share.bytes));
    sums
}
