//! What an ELF object's static initialisers do beyond setting up the object's own variables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolKind,
};
use serde::{Deserialize, Serialize};

use super::Blob;
use super::layout::is_initialiser_list;

/// The compiler's own parts of an initialiser.
const GENERATED: [&str; 4] = [
    "_GLOBAL__sub_I",
    "__static_initialization_and_destruction",
    "__cxx_global_",
    "__tcf_",
];
const X86_CALL: u8 = 0xe8;
const X86_JUMP: u8 = 0xe9;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Startup {
    /// It has an initialiser, whatever that does.
    pub runs: bool,
    /// The functions that it calls in other objects, and the inline variables that it shares with them.
    pub touched: BTreeSet<String>,
    /// The global variables that it sets, if it sets no other. A use of them elsewhere shows that it only sets those up.
    pub variables: BTreeSet<String>,
}

type Address = (usize, u64);

struct Stretch {
    name: String,
    extent: Range<u64>,
    is_function: bool,
    is_local: bool,
    /// An inline function's static variable, of which a program has one.
    is_shared: bool,
}

#[derive(Clone)]
enum Mention {
    Call(Address),
    CallOut(String),
    Variable(Address),
}

struct Image {
    items: BTreeMap<Address, Stretch>,
    /// By where each is made.
    mentions: BTreeMap<Address, Mention>,
    entries: BTreeSet<Address>,
}

impl Startup {
    /// `None` for a processor whose calls are not read.
    pub fn read(blob: &Blob) -> Result<Option<Self>> {
        let bytes = blob.all()?;
        let file = object::File::parse(&*bytes)?;
        if !file
            .sections()
            .any(|section| section.name_bytes().is_ok_and(is_initialiser_list))
        {
            return Ok(Some(Self::default()));
        }
        let is_known = matches!(
            file.architecture(),
            Architecture::X86_64 | Architecture::Aarch64
        );
        if !is_known || file.format() != object::BinaryFormat::Elf {
            return Ok(None);
        }
        Ok(Some(Image::read(&file)?.startup()))
    }
}

impl Image {
    fn read(file: &object::File<'_>) -> Result<Self> {
        let mut image = Self {
            items: BTreeMap::new(),
            mentions: BTreeMap::new(),
            entries: BTreeSet::new(),
        };
        for symbol in file
            .symbols()
            .filter(|symbol| matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data))
        {
            let Some(index) = symbol.section_index() else {
                continue;
            };
            let (name, is_function) = (
                symbol.name_bytes()?.to_str_lossy().into_owned(),
                symbol.kind() == SymbolKind::Text,
            );
            let section = file.section_by_index(index)?;
            let is_written = matches!(
                section.kind(),
                SectionKind::Data | SectionKind::UninitializedData
            ) && !section.name_bytes()?.starts_with(b".data.rel.ro");
            // Guards and <iostream>'s helper are the compiler's, and no variable of the program's.
            if is_function
                || (is_written
                    && !["_ZGV", "DW.ref.", "_ZStL8__ioinit"]
                        .iter()
                        .any(|start| name.starts_with(start)))
            {
                let is_shared = !symbol.is_local()
                    && (symbol.is_weak()
                        || section.name_bytes()?.ends_with(name.as_bytes())
                            && name.starts_with("_ZZ"));
                let extent = symbol.address()..symbol.address().saturating_add(symbol.size());
                image.items.insert(
                    (index.0, extent.start),
                    Stretch {
                        name,
                        extent,
                        is_function,
                        is_local: symbol.is_local(),
                        is_shared,
                    },
                );
            }
        }
        for section in file.sections() {
            if section.kind() == SectionKind::Text || is_initialiser_list(section.name_bytes()?) {
                image.read_relocations(file, &section)?;
            }
            if section.kind() == SectionKind::Text {
                image.read_local_calls(file.architecture(), section.index().0, section.data()?);
            }
        }
        Ok(image)
    }

    fn read_relocations(
        &mut self,
        file: &object::File<'_>,
        section: &object::Section<'_, '_>,
    ) -> Result<()> {
        let (code, is_code) = (section.data()?, section.kind() == SectionKind::Text);
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                continue;
            };
            let symbol = file.symbol_by_index(index)?;
            let is_call = is_code && is_call(file.architecture(), code, offset as usize);
            let Some(home) = symbol.section_index() else {
                if is_call {
                    let name = symbol.name_bytes()?.to_str_lossy().into_owned();
                    self.mentions
                        .insert((section.index().0, offset), Mention::CallOut(name));
                }
                continue;
            };
            let addend = if symbol.kind() == SymbolKind::Section {
                relocation.addend()
            } else {
                0
            };
            let is_relative = is_code
                && symbol.kind() == SymbolKind::Section
                && file.architecture() == Architecture::X86_64
                && relocation.kind() != object::RelocationKind::Absolute;
            let Some(target) = self.item_at(
                home.0,
                symbol.address().wrapping_add_signed(addend),
                is_relative,
            ) else {
                continue;
            };
            let place = (section.index().0, offset);
            if !self.items[&target].is_function {
                self.mentions.insert(place, Mention::Variable(target));
            } else if is_call {
                self.mentions.insert(place, Mention::Call(target));
            } else if !is_code {
                self.entries.insert(target);
            }
        }
        Ok(())
    }

    /// An x86 operand counts from the end of its instruction, which a constant may follow.
    fn item_at(&self, section: usize, offset: u64, is_relative: bool) -> Option<Address> {
        let tails: &[u64] = if is_relative { &[4, 5, 8] } else { &[0] };
        let mut starts = tails
            .iter()
            .map(|tail| (section, offset.wrapping_add(*tail)));
        starts
            .find(|address| self.items.contains_key(address))
            .or_else(|| self.holder_of((section, offset.wrapping_add(tails[0]))))
    }

    fn holder_of(&self, address: Address) -> Option<Address> {
        let (start, item) = self.items.range(..=address).next_back()?;
        (start.0 == address.0 && item.extent.contains(&address.1)).then_some(*start)
    }

    /// The assembler leaves no relocation for a call within one section. Bytes that lead to the very start of a function are one.
    fn read_local_calls(&mut self, architecture: Architecture, section: usize, code: &[u8]) {
        for offset in 0..code.len() {
            if let Some((operand, distance)) = call_at(architecture, code, offset)
                && let target = (section, (offset as u64).wrapping_add_signed(distance))
                && self.items.get(&target).is_some_and(|item| item.is_function && item.is_local)
                // With a relocation the operand is zero, which leads to whatever follows.
                && distance != 0 && distance != 5
            {
                self.mentions
                    .entry((section, operand as u64))
                    .or_insert(Mention::Call(target));
            }
        }
    }

    fn mentions_in(&self, function: Address) -> Vec<&Mention> {
        let end = (function.0, self.items[&function].extent.end);
        self.mentions
            .range(function..end)
            .map(|(_, mention)| mention)
            .collect()
    }

    fn is_generated(&self, function: Address) -> bool {
        GENERATED
            .iter()
            .any(|word| self.items[&function].name.contains(word))
    }

    fn startup(&self) -> Startup {
        let generated = self
            .items
            .iter()
            .filter(|(address, item)| item.is_function && self.is_generated(**address));
        let roots: BTreeSet<_> = generated
            .map(|(address, _)| *address)
            .chain(self.entries.iter().copied())
            .collect();
        let (mut set, mut used) = (BTreeSet::new(), BTreeSet::new());
        for (place, mention) in &self.mentions {
            if let Mention::Variable(variable) = mention
                && !self.items[variable].is_shared
            {
                let is_in_root = self
                    .holder_of(*place)
                    .is_some_and(|function| roots.contains(&function));
                if is_in_root {
                    set.insert(*variable)
                } else {
                    used.insert(*variable)
                };
            }
        }
        // A registration leaves a variable that nothing reads, or none at all.
        let spare: BTreeSet<_> = set.difference(&used).copied().collect();
        let mut open = Vec::new();
        for root in &roots {
            let mentions = self.mentions_in(*root);
            // A constructor function is there for what it does, and sets up no variable.
            let is_selective = self.is_generated(*root) && mentions.iter().any(|mention| matches!(mention, Mention::Variable(variable) if set.contains(variable) && used.contains(variable)));
            let counts = |position: &usize| {
                !is_selective
                    || neighbours(&mentions, *position).any(|variable| spare.contains(&variable))
            };
            open.extend(
                (0..mentions.len())
                    .filter(counts)
                    .map(|position| mentions[position]),
            );
        }
        let mut startup = Startup {
            runs: true,
            touched: self.touched_from(open, &roots),
            variables: BTreeSet::new(),
        };
        if !startup.touched.is_empty()
            && spare.iter().all(|variable| !self.items[variable].is_local)
        {
            startup.variables.extend(
                spare
                    .iter()
                    .map(|variable| self.items[variable].name.clone()),
            );
        }
        startup
    }

    fn touched_from<'m>(
        &'m self,
        mut open: Vec<&'m Mention>,
        roots: &BTreeSet<Address>,
    ) -> BTreeSet<String> {
        let (mut touched, mut seen) = (BTreeSet::new(), roots.clone());
        while let Some(mention) = open.pop() {
            match mention {
                Mention::CallOut(name) => touched.extend([name.clone()]),
                Mention::Variable(variable) if self.items[variable].is_shared => {
                    touched.extend([self.items[variable].name.clone()])
                }
                Mention::Call(function) if seen.insert(*function) => {
                    open.extend(self.mentions_in(*function))
                }
                _ => {}
            }
        }
        touched
    }
}

/// The variables just before a mention and the next after it, which are those that it may be for.
fn neighbours<'m>(mentions: &'m [&Mention], position: usize) -> impl Iterator<Item = Address> + 'm {
    let variable = |mention: &&Mention| match mention {
        Mention::Variable(address) => Some(*address),
        _ => None,
    };
    let before = mentions[..position].iter().rev().map_while(variable);
    let after = mentions[position + 1..]
        .iter()
        .skip_while(move |mention| variable(mention).is_none());
    before.chain(after.map_while(variable))
}

/// For the operand of a relocation.
fn is_call(architecture: Architecture, code: &[u8], offset: usize) -> bool {
    if architecture == Architecture::Aarch64 {
        return call_at(architecture, code, offset).is_some();
    }
    matches!(
        code.get(..offset),
        Some([.., X86_CALL | X86_JUMP] | [.., 0xff, 0x15 | 0x25])
    )
}

/// Where the operand of a direct call or jump is, and how far it leads from `offset`.
fn call_at(architecture: Architecture, code: &[u8], offset: usize) -> Option<(usize, i64)> {
    let word = |at: usize| Some(i32::from_le_bytes(*code.get(at..)?.first_chunk()?));
    if architecture == Architecture::Aarch64 {
        let word = word(offset)
            .filter(|word| offset.is_multiple_of(4) && (word >> 26) & 0b11111 == 0b00101)?;
        return Some((offset, i64::from(word << 6 >> 4)));
    }
    matches!(code[offset], X86_CALL | X86_JUMP)
        .then_some((offset + 1, i64::from(word(offset + 1)?) + 5))
}
