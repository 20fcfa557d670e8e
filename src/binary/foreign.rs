//! Mach-O and COFF symbol tables.

use anyhow::{Result, anyhow, bail};
use bstr::ByteSlice;
use object::read::coff::ImportFile;
use object::{
    Architecture, BinaryFormat, FileKind, Object, ObjectKind, ObjectSection, ObjectSymbol,
    SectionFlags, SymbolKind, SymbolScope, SymbolSection, pe,
};

use super::{Binding, Dynamic, Format, Machine, Role, Selection, Summary, TableSymbol};

pub fn summarize(bytes: &[u8], selection: Selection<'_>) -> Result<Summary> {
    match FileKind::parse(bytes).map_err(|_| anyhow!("it is not an object file or an archive"))? {
        FileKind::CoffImport => {
            let import = ImportFile::parse(bytes)?;
            let mut summary = Summary::new(Format::Coff, machine(import.architecture()));
            summary.push(TableSymbol::new(
                plain_name(import.symbol(), BinaryFormat::Coff, import.architecture()),
                Role::Defined,
                Binding::Weak,
            ));
            Ok(summary)
        }
        FileKind::Coff | FileKind::CoffBig => {
            table(&object::File::parse(bytes)?, Format::Coff, selection)
        }
        FileKind::MachO32 | FileKind::MachO64 => {
            table(&object::File::parse(bytes)?, Format::MachO, selection)
        }
        FileKind::MachOFat32 | FileKind::MachOFat64 => {
            bail!("it is a universal binary, which linkdoc does not read")
        }
        other => bail!("its format ({other:?}) is not one that linkdoc reads"),
    }
}

/// The name without what the format adds to it.
pub fn plain_name(name: &[u8], format: BinaryFormat, architecture: Architecture) -> &[u8] {
    let name = name
        .strip_prefix(b"__imp_")
        .filter(|_| format == BinaryFormat::Coff)
        .unwrap_or(name);
    let has_underscore = format == BinaryFormat::MachO
        || (format == BinaryFormat::Coff && architecture == Architecture::I386);
    name.strip_prefix(b"_")
        .filter(|_| has_underscore)
        .unwrap_or(name)
}

fn table(file: &object::File<'_>, format: Format, selection: Selection<'_>) -> Result<Summary> {
    let mut summary = Summary::new(format, machine(file.architecture()));
    summary.dynamic = (file.kind() != ObjectKind::Relocatable).then(Dynamic::default);
    if let Some(section) = file.section_by_name(".drectve") {
        summary.directives = section.data()?.to_str_lossy().into_owned();
    }
    for symbol in file.symbols() {
        if matches!(symbol.kind(), SymbolKind::Section | SymbolKind::File)
            || symbol.section() == SymbolSection::None
        {
            continue;
        }
        let section = symbol
            .section_index()
            .and_then(|index| file.section_by_index(index).ok());
        let is_comdat = section.is_some_and(|section| matches!(section.flags(), SectionFlags::Coff { characteristics } if characteristics.contains(pe::IMAGE_SCN_LNK_COMDAT)));
        let binding = if symbol.is_local() && !symbol.is_undefined() {
            Binding::Local
        } else if symbol.is_weak() || is_comdat {
            Binding::Weak
        } else {
            Binding::Strong
        };
        // A COFF weak external always has a fallback, so it acts as a definition.
        let is_reference = symbol.is_undefined() && !(format == Format::Coff && symbol.is_weak());
        let role = if symbol.is_common() {
            Role::Common
        } else if is_reference {
            Role::Undefined
        } else {
            Role::Defined
        };
        if binding != Binding::Local || selection.locals {
            let name = plain_name(symbol.name_bytes()?, file.format(), file.architecture());
            let hidden = format == Format::MachO && symbol.scope() == SymbolScope::Linkage;
            summary.push(TableSymbol {
                hidden,
                ..TableSymbol::new(name, role, binding)
            });
        }
    }
    Ok(summary)
}

fn machine(architecture: Architecture) -> Machine {
    match architecture {
        Architecture::X86_64 => Machine::X86_64,
        Architecture::I386 => Machine::X86,
        Architecture::Aarch64 => Machine::Aarch64,
        Architecture::Arm => Machine::Arm,
        _ => Machine::Unknown,
    }
}
