//! ELF symbol tables. This is the hot path, so it fetches the header, the symbols and their names and little else.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, SymbolIndex, elf, pod};

use super::{Binding, Blob, Dynamic, Format, Machine, Role, Selection, Summary, TableSymbol};

/// Compilers put the symbol table's header last, behind thousands of others.
const TRAILING_HEADERS: u64 = 8;
/// The only symbol that an object of `gcc -flto` shows in its ELF table.
const SLIM_LTO_MARK: &[u8] = b"__gnu_lto_slim";

pub fn summarize(head: &[u8], blob: &Blob, selection: Selection<'_>) -> Result<Summary> {
    match head.get(4) {
        Some(1) => {
            ElfReader::<elf::FileHeader32<Endianness>>::new(head, blob)?.summarize(selection)
        }
        Some(2) => {
            ElfReader::<elf::FileHeader64<Endianness>>::new(head, blob)?.summarize(selection)
        }
        _ => bail!("the ELF header is damaged"),
    }
}

struct ElfReader<'a, Elf: FileHeader> {
    blob: &'a Blob,
    header: &'a Elf,
    endian: Endianness,
}

/// A symbol's version, and whether a reference must name it.
type Versions<'a> = dyn Fn(usize) -> (&'a [u8], bool) + 'a;

impl<'a, Elf: FileHeader<Endian = Endianness>> ElfReader<'a, Elf> {
    fn new(head: &'a [u8], blob: &'a Blob) -> Result<Self> {
        let header = Elf::parse(head)?;
        Ok(Self {
            blob,
            header,
            endian: header.endian()?,
        })
    }

    fn summarize(&self, selection: Selection<'_>) -> Result<Summary> {
        let mut summary = Summary::new(Format::Elf, machine(self.header.e_machine(self.endian)));
        if self.header.e_type(self.endian) != elf::ET_REL {
            self.read_shared(&mut summary, selection)?;
        } else if let Some(table) = self.find(elf::SHT_SYMTAB)? {
            let strings = self.strings(&table)?;
            if strings.len() < 4096 && strings.contains_str(SLIM_LTO_MARK) {
                return self.read_gcc_lto(summary.machine);
            }
            self.read_table(&mut summary, &table, strings, selection, &|_| (b"", false))?;
        }
        Ok(summary)
    }

    fn headers(&self, first: u64, count: u64) -> Result<Vec<Elf::SectionHeader>> {
        let size = size_of::<Elf::SectionHeader>() as u64;
        let offset = self
            .header
            .e_shoff(self.endian)
            .into()
            .saturating_add(first.saturating_mul(size));
        let bytes = self.blob.read(offset, count.saturating_mul(size))?;
        Ok(pod::slice_from_all_bytes(&bytes)
            .map_err(|()| anyhow!("the section headers are damaged"))?
            .to_vec())
    }

    fn find(&self, kind: elf::SectionType) -> Result<Option<Elf::SectionHeader>> {
        ensure!(
            self.header.e_shoff(self.endian).into() != 0,
            "it has no section headers"
        );
        let count = match self.header.e_shnum(self.endian) {
            0 => self.headers(0, 1)?[0].sh_size(self.endian).into(),
            count => count.into(),
        };
        let split = count.saturating_sub(TRAILING_HEADERS);
        for (first, count) in [(split, count - split), (0, split)] {
            if let Some(found) = self
                .headers(first, count)?
                .into_iter()
                .find(|header| header.sh_type(self.endian) == kind)
            {
                return Ok(Some(found));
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
        strings: Vec<u8>,
        selection: Selection<'_>,
        versions: &Versions<'_>,
    ) -> Result<()> {
        if selection
            .words
            .is_some_and(|words| !words.is_match(&strings))
        {
            return Ok(());
        }
        let endian = self.endian;
        let first = if selection.locals {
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
        let (size, base) = (strings.len(), summary.adopt(strings));
        // A shared library's full table repeats its exports. Only what it keeps to itself is new.
        let only_locals = summary.dynamic.is_some() && table.sh_type(endian) == elf::SHT_SYMTAB;
        summary.reserve(symbols.len());
        for (index, symbol) in (first..).zip(symbols) {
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
            let role = match () {
                () if symbol.is_undefined(endian) => Role::Undefined,
                () if symbol.is_common(endian) => Role::Common,
                () => Role::Defined,
            };
            let hidden = matches!(symbol.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL);
            let (version, needs_version) = versions(index);
            let name = symbol.st_name(endian) as usize;
            ensure!(name <= size, "the symbol table is damaged");
            summary.push_at(
                base + name,
                TableSymbol {
                    name: b"",
                    role,
                    binding,
                    hidden,
                    version,
                    needs_version,
                },
            );
        }
        Ok(())
    }

    fn read_shared(&self, summary: &mut Summary, selection: Selection<'_>) -> Result<()> {
        summary.dynamic = Some(Dynamic::default());
        if let Some(table) = self.find(elf::SHT_DYNSYM)? {
            let strings = self.strings(&table)?;
            if selection.words.is_none_or(|words| words.is_match(&strings)) {
                self.read_exports(summary, &table, strings)?;
            }
        }
        if selection.locals
            && let Some(table) = self.find(elf::SHT_SYMTAB)?
        {
            self.read_table(summary, &table, self.strings(&table)?, selection, &|_| {
                (b"", false)
            })?;
        }
        Ok(())
    }

    fn read_exports(
        &self,
        summary: &mut Summary,
        table: &Elf::SectionHeader,
        strings: Vec<u8>,
    ) -> Result<()> {
        let (endian, data) = (self.endian, &self.blob.lazy());
        let sections = self.header.sections(endian, data)?;
        let mut dynamic = Dynamic::default();
        let entries = sections.dynamic_table(endian, data)?;
        for entry in entries.iter() {
            let text = || {
                entries
                    .string(entry)
                    .map(|text| text.to_str_lossy().into_owned())
            };
            match entry.tag {
                elf::DT_SONAME => dynamic.soname = Some(text()?),
                elf::DT_NEEDED => dynamic.needed.push(text()?),
                elf::DT_RUNPATH | elf::DT_RPATH => dynamic
                    .runpath
                    .extend(text()?.split(':').map(str::to_owned)),
                _ => {}
            }
        }
        summary.dynamic = Some(dynamic);
        let versions = sections.versions(endian, data)?.unwrap_or_default();
        let version_of = |index| {
            let index = versions.version_index(endian, SymbolIndex(index));
            let version = versions.version(index.index()).ok().flatten();
            version.map_or((&b""[..], false), |version| {
                (
                    version.name(),
                    index.is_hidden() || version.file().is_some(),
                )
            })
        };
        self.read_table(summary, table, strings, Selection::default(), &version_of)
    }

    /// Each record is a name, a COMDAT name, then kind, visibility, size and slot.
    fn read_gcc_lto(&self, machine: Machine) -> Result<Summary> {
        const FIELDS: usize = 1 + 1 + 8 + 4;
        let (endian, data) = (self.endian, &self.blob.lazy());
        let sections = self.header.sections(endian, data)?;
        let mut summary = Summary::new(Format::Intermediate, machine);
        for section in sections.iter() {
            if !sections
                .section_name(endian, section)?
                .starts_with(b".gnu.lto_.symtab")
            {
                continue;
            }
            let mut rest = section.data(endian, data)?;
            while let Some((name, after)) = rest.split_once_str(b"\0") {
                let (fields, after) = after
                    .split_once_str(b"\0")
                    .and_then(|(_, after)| after.split_at_checked(FIELDS))
                    .context("the LTO symbol table is damaged")?;
                let (role, binding) = match fields[0] {
                    0 => (Role::Defined, Binding::Strong),
                    1 => (Role::Defined, Binding::Weak),
                    2 => (Role::Undefined, Binding::Strong),
                    3 => (Role::Undefined, Binding::Weak),
                    _ => (Role::Common, Binding::Strong),
                };
                summary.push(TableSymbol {
                    hidden: fields[1] >= 2,
                    ..TableSymbol::new(name, role, binding)
                });
                rest = after;
            }
        }
        Ok(summary)
    }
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
