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
            let name = plain_name(import.symbol(), BinaryFormat::Coff, import.architecture());
            summary.push(TableSymbol::new(name, Role::Defined, Binding::Weak));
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
pub fn plain_name(mut name: &[u8], format: BinaryFormat, architecture: Architecture) -> &[u8] {
    if format == BinaryFormat::Coff {
        name = name.strip_prefix(b"__imp_").unwrap_or(name);
    }
    let has_underscore = format == BinaryFormat::MachO
        || (format == BinaryFormat::Coff && architecture == Architecture::I386);
    if has_underscore {
        name = name.strip_prefix(b"_").unwrap_or(name);
    }
    name
}

fn table(file: &object::File<'_>, format: Format, selection: Selection<'_>) -> Result<Summary> {
    let mut summary = Summary::new(format, machine(file.architecture()));
    if file.kind() != ObjectKind::Relocatable {
        summary.dynamic = Some(Dynamic::default());
    }
    if let Some(section) = file.section_by_name(".drectve") {
        summary.directives = section.data()?.to_str_lossy().into_owned();
    }
    for symbol in file.symbols() {
        if matches!(symbol.kind(), SymbolKind::Section | SymbolKind::File)
            || symbol.section() == SymbolSection::None
        {
            continue;
        }
        let binding = binding(file, &symbol);
        if binding == Binding::Local && !selection.locals {
            continue;
        }
        let name = plain_name(symbol.name_bytes()?, file.format(), file.architecture());
        summary.push(TableSymbol {
            hidden: format == Format::MachO && symbol.scope() == SymbolScope::Linkage,
            ..TableSymbol::new(name, role(&symbol, format), binding)
        });
    }
    Ok(summary)
}

fn binding(file: &object::File<'_>, symbol: &object::Symbol<'_, '_>) -> Binding {
    if symbol.is_local() && !symbol.is_undefined() {
        Binding::Local
    } else if symbol.is_weak() || is_in_comdat(file, symbol) {
        Binding::Weak
    } else {
        Binding::Strong
    }
}

fn is_in_comdat(file: &object::File<'_>, symbol: &object::Symbol<'_, '_>) -> bool {
    if let Some(index) = symbol.section_index()
        && let Ok(section) = file.section_by_index(index)
        && let SectionFlags::Coff { characteristics } = section.flags()
    {
        return characteristics.contains(pe::IMAGE_SCN_LNK_COMDAT);
    }
    false
}

fn role(symbol: &object::Symbol<'_, '_>, format: Format) -> Role {
    // A COFF weak external always has a fallback, so it acts as a definition.
    let has_fallback = format == Format::Coff && symbol.is_weak();
    if symbol.is_common() {
        Role::Common
    } else if symbol.is_undefined() && !has_fallback {
        Role::Undefined
    } else {
        Role::Defined
    }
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
