//! Relocations that fix code to an address, which a shared object or a PIE cannot allow.

use anyhow::Result;
use bstr::ByteSlice;
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionFlags, SymbolKind, SymbolScope, SymbolSection, elf,
};

use super::{Blob, SectionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// An address in fewer bits than a pointer has, so the loader cannot move it.
    Narrow,
    /// A fixed distance, so the symbol has to stay in the same output.
    Relative,
    /// A thread-local's offset in the main program.
    ProgramThreadLocal,
}

#[derive(Clone, Debug)]
pub struct FixedRelocation {
    pub addressing: Addressing,
    /// Such as `R_X86_64_32`.
    pub name: &'static str,
    pub section: SectionId,
    /// `None` for a place in the object's own sections.
    pub symbol: Option<String>,
}

fn classify(
    architecture: Architecture,
    flags: RelocationFlags,
) -> Option<(Addressing, &'static str)> {
    let RelocationFlags::Elf { r_type } = flags else {
        return None;
    };
    Some(match (architecture, r_type) {
        (Architecture::X86_64, elf::R_X86_64_32) => (Addressing::Narrow, "R_X86_64_32"),
        (Architecture::X86_64, elf::R_X86_64_32S) => (Addressing::Narrow, "R_X86_64_32S"),
        (Architecture::X86_64, elf::R_X86_64_PC32) => (Addressing::Relative, "R_X86_64_PC32"),
        (Architecture::X86_64, elf::R_X86_64_TPOFF32) => {
            (Addressing::ProgramThreadLocal, "R_X86_64_TPOFF32")
        }
        (Architecture::Aarch64, elf::R_AARCH64_ABS32) => (Addressing::Narrow, "R_AARCH64_ABS32"),
        (Architecture::Aarch64, elf::R_AARCH64_ADR_PREL_PG_HI21) => {
            (Addressing::Relative, "R_AARCH64_ADR_PREL_PG_HI21")
        }
        _ => return None,
    })
}

/// Those in loaded sections of an ELF object for x86-64 or AArch64.
pub fn fixed_relocations(blob: &Blob) -> Result<Vec<FixedRelocation>> {
    let bytes = blob.all()?;
    let file = object::File::parse(&*bytes)?;
    let mut found = Vec::new();
    for section in file.sections() {
        let is_loaded = matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_ALLOC));
        if !is_loaded {
            continue;
        }
        for (_, relocation) in section.relocations() {
            let Some((addressing, name)) = classify(file.architecture(), relocation.flags()) else {
                continue;
            };
            let RelocationTarget::Symbol(index) = relocation.target() else {
                continue;
            };
            let symbol = file.symbol_by_index(index)?;
            let stays_inside = symbol.is_local() || symbol.scope() == SymbolScope::Linkage;
            if symbol.section() == SymbolSection::Absolute
                || (addressing == Addressing::Relative && stays_inside)
            {
                continue;
            }
            let symbol = match symbol.kind() {
                SymbolKind::Section => None,
                _ => Some(symbol.name_bytes()?.to_str_lossy().into_owned()),
            };
            found.push(FixedRelocation {
                addressing,
                name,
                section: section.index().0,
                symbol,
            });
        }
    }
    Ok(found)
}
