//! ELF symbol tables. This is the hot path, so it fetches the header, the symbols and their names
//! and little else.

use std::cell::RefCell;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use object::read::elf::{Dyn, FileHeader, SectionHeader, Sym, VersionTable};
use object::{Endianness, SymbolIndex, elf, pod};

use super::{Binding, Blob, Dynamic, Format, Machine, Role, Selection, Summary, TableSymbol};

/// The byte of the header that tells 32 bits from 64.
const CLASS_OFFSET: usize = 4;
const CLASS_32: u8 = 1;
const CLASS_64: u8 = 2;
/// Compilers put the symbol table's header last, behind thousands of others.
const TRAILING_HEADERS: u64 = 8;
/// The only symbol that an object of `gcc -flto` shows in its ELF table.
const SLIM_LTO_MARK: &[u8] = b"__gnu_lto_slim";
/// A larger string table holds real symbols, so it is not searched for that mark.
const MAX_SLIM_LTO_STRING_BYTES: usize = 4096;

pub fn summarize(head: &[u8], blob: &Blob, selection: Selection<'_>) -> Result<Summary> {
    match head.get(CLASS_OFFSET) {
        Some(&CLASS_32) => {
            ElfReader::<elf::FileHeader32<Endianness>>::new(head, blob)?.summarize(selection)
        }
        Some(&CLASS_64) => {
            ElfReader::<elf::FileHeader64<Endianness>>::new(head, blob)?.summarize(selection)
        }
        _ => bail!("the ELF header is damaged"),
    }
}

struct ElfReader<'a, Elf: FileHeader> {
    blob: &'a Blob,
    header: &'a Elf,
    endian: Endianness,
    /// The section headers that were read last, with the number of the first.
    recent: RefCell<(u64, Vec<Elf::SectionHeader>)>,
}

impl<'a, Elf: FileHeader<Endian = Endianness>> ElfReader<'a, Elf> {
    fn new(head: &'a [u8], blob: &'a Blob) -> Result<Self> {
        let header = Elf::parse(head)?;
        Ok(Self {
            blob,
            header,
            endian: header.endian()?,
            recent: RefCell::default(),
        })
    }

    fn summarize(&self, selection: Selection<'_>) -> Result<Summary> {
        let mut summary = Summary::new(Format::Elf, machine(self.header.e_machine(self.endian)));
        if self.header.e_type(self.endian) != elf::ET_REL {
            self.read_shared(&mut summary, selection)?;
        } else if let Some(table) = self.find(elf::SHT_SYMTAB)? {
            let strings = self.strings(&table)?;
            if strings.len() < MAX_SLIM_LTO_STRING_BYTES && strings.contains_str(SLIM_LTO_MARK) {
                return self.read_gcc_lto(summary.machine);
            }
            if let Some(names) = StringTable::select(strings, selection) {
                self.read_table(&mut summary, &table, names, selection.locals, None)?;
            }
        }
        Ok(summary)
    }

    fn headers(&self, first: u64, count: u64) -> Result<Vec<Elf::SectionHeader>> {
        let mut recent = self.recent.borrow_mut();
        if let Some(start) = first.checked_sub(recent.0)
            && let Some(known) = recent
                .1
                .get(start as usize..start.saturating_add(count) as usize)
        {
            return Ok(known.to_vec());
        }
        let size = size_of::<Elf::SectionHeader>() as u64;
        let start: u64 = self.header.e_shoff(self.endian).into();
        let offset = start.saturating_add(first.saturating_mul(size));
        let bytes = self.blob.read(offset, count.saturating_mul(size))?;
        let headers = pod::slice_from_all_bytes(&bytes)
            .map_err(|()| anyhow!("the section headers are damaged"))?;
        *recent = (first, headers.to_vec());
        Ok(headers.to_vec())
    }

    fn find(&self, kind: elf::SectionType) -> Result<Option<Elf::SectionHeader>> {
        ensure!(
            self.header.e_shoff(self.endian).into() != 0,
            "it has no section headers"
        );
        let count = match self.header.e_shnum(self.endian) {
            // A count that is too large for its field is kept in the first section header.
            0 => self.headers(0, 1)?[0].sh_size(self.endian).into(),
            count => count.into(),
        };
        let split = count.saturating_sub(TRAILING_HEADERS);
        for (first, count) in [(split, count - split), (0, split)] {
            let headers = self.headers(first, count)?;
            // Only the very first header is empty in a sound file. A crash can leave zeros at the end.
            let ends_in_zeros = first + count > 1
                && headers
                    .last()
                    .is_some_and(|last| last.sh_type(self.endian) == elf::SHT_NULL);
            ensure!(!ends_in_zeros, "the section headers are damaged");
            for header in headers {
                if header.sh_type(self.endian) == kind {
                    return Ok(Some(header));
                }
            }
        }
        Ok(None)
    }

    fn strings(&self, table: &Elf::SectionHeader) -> Result<Vec<u8>> {
        let header = self.headers(table.sh_link(self.endian).into(), 1)?[0];
        self.blob.read(
            header.sh_offset(self.endian).into(),
            header.sh_size(self.endian).into(),
        )
    }

    fn read_table(
        &self,
        summary: &mut Summary,
        table: &Elf::SectionHeader,
        StringTable { strings, selected }: StringTable,
        with_locals: bool,
        versions: Option<&VersionTable<'_, Elf>>,
    ) -> Result<()> {
        let endian = self.endian;
        let first = if with_locals {
            0
        } else {
            table.sh_info(endian) as usize
        };
        let skipped = (first * size_of::<Elf::Sym>()) as u64;
        let bytes = self.blob.read(
            table.sh_offset(endian).into().saturating_add(skipped),
            table.sh_size(endian).into().saturating_sub(skipped),
        )?;
        let symbols: &[Elf::Sym] = pod::slice_from_all_bytes(&bytes)
            .map_err(|()| anyhow!("the symbol table is damaged"))?;
        let strings_size = strings.len();
        let base = summary.adopt(strings);
        // A shared library's full table repeats its exports. Only what it keeps to itself is new.
        let only_locals = summary.dynamic.is_some() && table.sh_type(endian) == elf::SHT_SYMTAB;
        summary.reserve(selected.as_ref().map_or(symbols.len(), Vec::len));
        for (index, symbol) in (first..).zip(symbols) {
            let name_offset = symbol.st_name(endian) as usize;
            ensure!(name_offset <= strings_size, "the symbol table is damaged");
            if selected
                .as_ref()
                .is_some_and(|ranges| !is_within(ranges, name_offset))
            {
                continue;
            }
            let binding = match symbol.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_GLOBAL => Binding::Strong,
                _ => Binding::Weak,
            };
            if matches!(symbol.st_type(), elf::STT_SECTION | elf::STT_FILE)
                || (only_locals && binding != Binding::Local)
            {
                continue;
            }
            let role = if symbol.is_undefined(endian) {
                Role::Undefined
            } else if symbol.is_common(endian) {
                Role::Common
            } else {
                Role::Defined
            };
            let mut entry = TableSymbol::new(b"", role, binding);
            entry.hidden = matches!(symbol.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL);
            if let Some(versions) = versions {
                let index = versions.version_index(endian, SymbolIndex(index));
                if let Ok(Some(version)) = versions.version(index.index()) {
                    entry.version = version.name();
                    entry.needs_version = index.is_hidden() || version.file().is_some();
                }
            }
            summary.push_at(base + name_offset, entry);
        }
        Ok(())
    }

    fn read_shared(&self, summary: &mut Summary, selection: Selection<'_>) -> Result<()> {
        summary.dynamic = Some(Dynamic::default());
        if let Some(table) = self.find(elf::SHT_DYNSYM)?
            && let Some(names) = StringTable::select(self.strings(&table)?, selection)
        {
            self.read_exports(summary, &table, names)?;
        }
        if selection.locals
            && let Some(table) = self.find(elf::SHT_SYMTAB)?
            && let Some(names) = StringTable::select(self.strings(&table)?, selection)
        {
            self.read_table(summary, &table, names, true, None)?;
        }
        Ok(())
    }

    fn read_exports(
        &self,
        summary: &mut Summary,
        table: &Elf::SectionHeader,
        names: StringTable,
    ) -> Result<()> {
        let data = self.blob.lazy();
        let sections = self.header.sections(self.endian, &data)?;
        let mut dynamic = Dynamic::default();
        // The loader has one table of strings, and a large library's is too long to read twice.
        let strings = object::StringTable::<&[u8]>::new(&names.strings);
        let entries = sections.dynamic(self.endian, &data)?;
        for entry in entries.map_or(&[][..], |(entries, _)| entries) {
            let text = || entry.string(self.endian, strings).map(lossy);
            match entry.tag(self.endian) {
                elf::DT_NULL => break,
                elf::DT_SONAME => dynamic.soname = Some(text()?),
                elf::DT_NEEDED => dynamic.needed.push(text()?),
                elf::DT_RUNPATH | elf::DT_RPATH => {
                    dynamic
                        .runpath
                        .extend(text()?.split(':').map(str::to_owned));
                }
                _ => {}
            }
        }
        summary.dynamic = Some(dynamic);
        let versions = sections.versions(self.endian, &data)?;
        self.read_table(summary, table, names, false, versions.as_ref())
    }

    fn read_gcc_lto(&self, machine: Machine) -> Result<Summary> {
        let data = self.blob.lazy();
        let sections = self.header.sections(self.endian, &data)?;
        let mut summary = Summary::new(Format::GccIntermediate, machine);
        for section in sections.iter() {
            let name = sections.section_name(self.endian, section)?;
            if name.starts_with(b".gnu.lto_.symtab") {
                read_gcc_lto_table(&mut summary, section.data(self.endian, &data)?)?;
            }
        }
        Ok(summary)
    }
}

/// A string table, and the places of the strings that are asked for.
struct StringTable {
    strings: Vec<u8>,
    /// In order. `None` for all of them.
    selected: Option<Vec<Range<usize>>>,
}

impl StringTable {
    /// `None` if it has no such string.
    fn select(strings: Vec<u8>, selection: Selection<'_>) -> Option<Self> {
        let Some(words) = selection.words else {
            return Some(Self {
                strings,
                selected: None,
            });
        };
        let (mut ranges, mut end) = (Vec::new(), 0);
        while let Some(found) = words.find(&strings[end..]) {
            let (before, rest) = strings.split_at(end + found.start());
            let start = before.rfind_byte(0).map_or(0, |at| at + 1);
            end = rest
                .find_byte(0)
                .map_or(strings.len(), |at| before.len() + at + 1);
            ranges.push(start..end);
        }
        (!ranges.is_empty()).then_some(Self {
            strings,
            selected: Some(ranges),
        })
    }
}

fn is_within(ranges: &[Range<usize>], offset: usize) -> bool {
    let next = ranges.partition_point(|range| range.end <= offset);
    ranges.get(next).is_some_and(|range| range.start <= offset)
}

fn lossy(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

/// Each record is a name, a COMDAT name, then kind, visibility, size and slot.
fn read_gcc_lto_table(summary: &mut Summary, mut rest: &[u8]) -> Result<()> {
    const DAMAGED: &str = "the LTO symbol table is damaged";
    const FIELD_BYTES: usize = 1 + 1 + 8 + 4;
    /// Only hidden visibility has a higher number.
    const INTERNAL_VISIBILITY: u8 = 2;

    while let Some((name, after)) = rest.split_once_str(b"\0") {
        let (_comdat, after) = after.split_once_str(b"\0").context(DAMAGED)?;
        let (fields, after) = after.split_first_chunk::<FIELD_BYTES>().context(DAMAGED)?;
        let [kind, visibility, ..] = *fields;
        let (role, binding) = match kind {
            0 => (Role::Defined, Binding::Strong),
            1 => (Role::Defined, Binding::Weak),
            2 => (Role::Undefined, Binding::Strong),
            3 => (Role::Undefined, Binding::Weak),
            _ => (Role::Common, Binding::Strong),
        };
        summary.push(TableSymbol {
            hidden: visibility >= INTERNAL_VISIBILITY,
            ..TableSymbol::new(name, role, binding)
        });
        rest = after;
    }
    Ok(())
}

fn machine(machine: elf::Machine) -> Machine {
    match machine {
        elf::EM_X86_64 => Machine::X86_64,
        elf::EM_386 => Machine::X86,
        elf::EM_AARCH64 => Machine::Aarch64,
        elf::EM_ARM => Machine::Arm,
        elf::EM_RISCV => Machine::Riscv,
        elf::EM_PPC64 => Machine::PowerPc64,
        elf::EM_S390 => Machine::S390,
        _ => Machine::Unknown,
    }
}
