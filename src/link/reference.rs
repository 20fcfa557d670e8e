//! Where an object uses a symbol.

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::binary::{Layout, LineTable, ObjectFile, SectionId, Selection};

#[derive(Clone, Debug)]
pub struct Reference {
    pub file: ObjectFile,
    /// The raw name of the function or variable that holds it.
    pub holder: Option<String>,
    /// The holder is a template or inline function, so its code may come from a header.
    pub holder_is_inline: bool,
    /// The compiled file's name, as the object records it.
    pub source: Option<String>,
    pub line: Option<(PathBuf, usize)>,
}

impl Reference {
    pub fn somewhere_in(file: &ObjectFile) -> Self {
        Self {
            file: file.clone(),
            holder: None,
            holder_is_inline: false,
            source: None,
            line: None,
        }
    }
}

/// A relocation against a symbol in question.
pub(super) struct CallSite {
    pub name: String,
    pub section: SectionId,
    pub reference: Reference,
}

/// The first relocation in each function against each undefined symbol that `wanted` accepts.
pub(super) fn sites(
    file: &ObjectFile,
    layout: &Layout,
    wanted: impl Fn(&[u8]) -> bool,
) -> Vec<CallSite> {
    let is_wanted: Vec<_> = layout
        .symbols
        .iter()
        .map(|symbol| symbol.global && symbol.section.is_none() && wanted(&symbol.name))
        .collect();
    // Most objects have no line table, and a reference does without one.
    let lines = LazyCell::new(|| file.open().and_then(|blob| LineTable::read(&blob)));
    let mut seen = HashSet::default();
    let mut sites = Vec::new();
    for (section, uses) in layout
        .sections
        .iter()
        .map(|section| &section.uses)
        .enumerate()
    {
        for used in uses.iter().filter(|used| is_wanted[used.symbol]) {
            let holder = layout.enclosing(section, used.offset);
            if !seen.insert((used.symbol, section, holder.map(|holder| &holder.name))) {
                continue;
            }
            let reference = Reference {
                file: file.clone(),
                holder: holder.map(|holder| holder.name.to_str_lossy().into_owned()),
                holder_is_inline: holder.is_some_and(|holder| holder.weak),
                source: layout.source.clone(),
                line: lines
                    .iter()
                    .find_map(|lines| lines.find(section, used.offset)),
            };
            sites.push(CallSite {
                name: layout.symbols[used.symbol].name.to_str_lossy().into_owned(),
                section,
                reference,
            });
        }
    }
    sites
}

/// An object's references to the undefined symbols that `wanted` accepts, live or not.
pub fn references_in(
    file: &ObjectFile,
    wanted: impl Fn(&[u8]) -> bool,
) -> Result<HashMap<String, Vec<Reference>>> {
    let mut found = HashMap::<_, Vec<_>>::default();
    // Bitcode has no relocations to read.
    if file.summary(Selection::default())?.format.is_intermediate() {
        return Ok(found);
    }
    for site in sites(file, &file.layout()?, wanted) {
        found.entry(site.name).or_default().push(site.reference);
    }
    Ok(found)
}
