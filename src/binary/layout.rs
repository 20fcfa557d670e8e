//! An object's sections and the relocations between them. Costly, so read only for the objects in question.

use anyhow::Result;
use bstr::{BString, ByteSlice};
use object::{
    Endian, Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags,
    SymbolKind, elf,
};

use super::Blob;
use super::foreign::plain_name;

pub type SectionId = usize;

/// Why a linker that collects garbage might keep a section that nothing refers to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    #[default]
    IfUsed,
    /// Constructors, notes and `retain`.
    Always,
    ExceptionTable,
    /// The unwind table, left with its references to personality routines.
    Unwind,
    /// Named like a C identifier.
    Enumerable(BString),
    /// Debug information and the like, which is not in the program's memory.
    NotLoaded,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// An index into `Layout::symbols`.
    pub symbol: usize,
    pub offset: u64,
}

#[derive(Debug, Default)]
pub struct Section {
    pub keep: Keep,
    /// Its name, if that is a C identifier, so that code can reach it through `__start_NAME`.
    pub identifier: Option<BString>,
    /// An index into `Layout::groups`.
    pub group: Option<usize>,
    pub uses: Vec<Relocation>,
}

#[derive(Debug, Default)]
pub struct PlacedSymbol {
    /// With its `@VERSION`, if it has one.
    pub name: BString,
    pub global: bool,
    pub weak: bool,
    pub section: Option<SectionId>,
    offset: u64,
    /// Zero where the format records none.
    size: u64,
    is_entity: bool,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub sections: Vec<Section>,
    pub symbols: Vec<PlacedSymbol>,
    /// The sections of each COMDAT group.
    pub groups: Vec<Vec<SectionId>>,
    /// The name of the source file, as the compiler recorded it.
    pub source: Option<String>,
    pub has_initialiser: bool,
    /// Functions and variables, by section and offset.
    entities: Vec<usize>,
}

impl Layout {
    /// The global names whose copies a linker folds into one, even if they are strong: those in a COMDAT group, and absolute ones.
    pub fn folded_names(&self) -> impl Iterator<Item = &[u8]> {
        let is_folded = |section: Option<SectionId>| {
            section.is_none_or(|section| self.sections[section].group.is_some())
        };
        let folded = self
            .symbols
            .iter()
            .filter(move |symbol| symbol.global && is_folded(symbol.section));
        folded.map(|symbol| &symbol.name[..])
    }

    /// The names that it refers to outside any inline function or template.
    pub fn names_used_plainly(&self) -> impl Iterator<Item = &[u8]> {
        let plain = self
            .sections
            .iter()
            .filter(|section| section.group.is_none());
        plain
            .flat_map(|section| &section.uses)
            .map(|used| &self.symbols[used.symbol].name[..])
    }

    pub fn read(blob: &Blob) -> Result<Self> {
        let bytes = blob.all()?;
        let file = object::File::parse(&*bytes)?;
        let mut layout = Self::default();
        layout.read_symbols(&file)?;
        layout
            .sections
            .resize_with(file.sections().count() + 1, Section::default);
        let mut unwind = Vec::new();
        for section in file.sections() {
            let (id, keep) = (
                section.index().0,
                keep(section.name_bytes()?, section.flags()),
            );
            if keep != Keep::NotLoaded {
                let uses =
                    section.relocations().filter_map(|(offset, relocation)| {
                        match relocation.target() {
                            RelocationTarget::Symbol(symbol) if symbol.0 < layout.symbols.len() => {
                                Some(Relocation {
                                    symbol: symbol.0,
                                    offset,
                                })
                            }
                            _ => None,
                        }
                    });
                layout.sections[id].uses = uses.collect();
            }
            if keep == Keep::Unwind {
                unwind.push((id, section.data()?));
            }
            let name = section.name_bytes()?;
            layout.has_initialiser |= is_initialiser_list(name);
            if is_identifier(name) {
                layout.sections[id].identifier = Some(name.into());
            }
            layout.sections[id].keep = keep;
        }
        for comdat in file.comdats() {
            let members: Vec<_> = comdat
                .sections()
                .map(|index| index.0)
                .filter(|id| *id < layout.sections.len())
                .collect();
            for &id in &members {
                layout.sections[id].group = Some(layout.groups.len());
            }
            layout.groups.push(members);
        }
        for (id, data) in unwind {
            layout.share_out_unwind_table(id, data, file.endianness());
        }
        Ok(layout)
    }

    fn read_symbols(&mut self, file: &object::File<'_>) -> Result<()> {
        for symbol in file.symbols() {
            let name = plain_name(symbol.name_bytes()?, file.format(), file.architecture());
            if symbol.kind() == SymbolKind::File && self.source.is_none() {
                self.source = Some(name.to_str_lossy().into_owned());
            }
            let section = symbol
                .section_index()
                .and_then(|index| file.section_by_index(index).ok());
            let is_label = [&b".L"[..], b"$", b"ltmp", b"l_"]
                .iter()
                .any(|prefix| name.starts_with(prefix));
            self.symbols
                .resize_with(symbol.index().0, PlacedSymbol::default);
            self.symbols.push(PlacedSymbol {
                name: name.into(),
                global: symbol.is_global() || symbol.is_undefined(),
                weak: symbol.is_weak(),
                offset: symbol
                    .address()
                    .wrapping_sub(section.as_ref().map_or(0, ObjectSection::address)),
                section: section.map(|section| section.index().0),
                size: symbol.size(),
                is_entity: symbol.kind() != SymbolKind::Section
                    && !name.is_empty()
                    && (symbol.is_global() || !is_label),
            });
        }
        self.entities = (0..self.symbols.len())
            .filter(|&index| self.symbols[index].is_entity && self.symbols[index].section.is_some())
            .collect();
        self.entities.sort_by_key(|&index| {
            (
                self.symbols[index].section,
                self.symbols[index].offset,
                self.symbols[index].global,
            )
        });
        Ok(())
    }

    /// A record in `.eh_frame` lives and dies with its function, so its references move to that function's section.
    fn share_out_unwind_table(
        &mut self,
        table: SectionId,
        data: &[u8],
        endian: object::Endianness,
    ) {
        let mut uses = std::mem::take(&mut self.sections[table].uses);
        uses.sort_by_key(|used| used.offset);
        let word = |at: usize| {
            data.get(at..)?
                .first_chunk()
                .map(|bytes| endian.read_u32(*bytes) as usize)
        };
        let within = |start: usize| {
            let end = start + 4 + word(start).unwrap_or(0);
            &uses[uses.partition_point(|used| used.offset < start as u64)
                ..uses.partition_point(|used| used.offset < end as u64)]
        };
        let mut at = 0;
        while let (Some(length @ 1..), Some(distance_to_common)) = (word(at), word(at + 4)) {
            if distance_to_common == 0 {
                self.sections[table].uses.extend(within(at));
            } else if let [function, rest @ ..] = within(at)
                && let Some(section) = self.symbols[function.symbol].section
            {
                let common = within((at + 4).saturating_sub(distance_to_common))
                    .iter()
                    .take(1);
                let offset = self.symbols[function.symbol].offset;
                self.sections[section].uses.extend(
                    rest.iter()
                        .chain(common)
                        .map(|used| Relocation { offset, ..*used }),
                );
            }
            at += 4 + length;
        }
    }

    /// The function or variable that covers an offset.
    pub fn enclosing(&self, section: SectionId, offset: u64) -> Option<&PlacedSymbol> {
        let after = self.entities.partition_point(|&index| {
            (self.symbols[index].section, self.symbols[index].offset) <= (Some(section), offset)
        });
        let symbol = &self.symbols[self.entities[after.checked_sub(1)?]];
        (symbol.section == Some(section)
            && (symbol.size == 0 || offset - symbol.offset < symbol.size))
            .then_some(symbol)
    }
}

fn keep(name: &[u8], flags: SectionFlags) -> Keep {
    const RUN_BY_THE_LOADER: [&[u8]; 8] = [
        b".init_array",
        b".fini_array",
        b".preinit_array",
        b".ctors",
        b".dtors",
        b".jcr",
        b".init",
        b".fini",
    ];
    let SectionFlags::Elf { sh_type, sh_flags } = flags else {
        return if name.starts_with(b".debug") || name.starts_with(b"__debug") {
            Keep::NotLoaded
        } else {
            Keep::Always
        };
    };
    let runs_at_load = RUN_BY_THE_LOADER
        .iter()
        .any(|base| is_or_extends(name, base));
    if !sh_flags.contains(elf::SHF_ALLOC) {
        Keep::NotLoaded
    } else if name == b".eh_frame" {
        Keep::Unwind
    } else if sh_type == elf::SHT_NOTE || sh_flags.contains(elf::SHF_GNU_RETAIN) || runs_at_load {
        Keep::Always
    } else if is_or_extends(name, b".gcc_except_table") && !sh_flags.contains(elf::SHF_LINK_ORDER) {
        Keep::ExceptionTable
    } else if is_identifier(name) {
        Keep::Enumerable(name.into())
    } else {
        Keep::IfUsed
    }
}

/// `.init_array` or `.init_array.00100`.
fn is_or_extends(name: &[u8], base: &[u8]) -> bool {
    name.strip_prefix(base)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(b"."))
}

pub(super) fn is_initialiser_list(section: &[u8]) -> bool {
    const STARTS: [&str; 5] = [
        ".init_array",
        ".preinit_array",
        ".ctors",
        "__mod_init_func",
        ".CRT$XC",
    ];
    STARTS.iter().any(|start| section.starts_with_str(start))
}

fn is_identifier(name: &[u8]) -> bool {
    name.iter()
        .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}
