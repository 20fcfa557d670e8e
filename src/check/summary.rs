//! The names that one target's files define and need.

use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::binary::{self, Derivation, NameTable, read_text};
use crate::link::script_inputs;

pub fn summarize(path: &Path, origin: Derivation) -> Result<Vec<NameTable>> {
    tables(path, origin).with_context(|| format!("cannot read {}", path.display()))
}

fn tables(path: &Path, origin: Derivation) -> Result<Vec<NameTable>> {
    let mut objects = Vec::new();
    if binary::is_script(path)? {
        for input in script_inputs(path, &read_text(path)?) {
            objects.extend(binary::objects(&input)?);
        }
    } else {
        objects = binary::objects(path)?;
    }
    objects
        .par_iter()
        .map(|file| NameTable::of(file, origin))
        .collect()
}
