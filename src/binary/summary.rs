//! One object's symbol table, in the same shape for every format.

use std::fmt;
use std::ops::Range;

use aho_corasick::AhoCorasick;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Elf,
    MachO,
    Coff,
    /// This and the next have symbols, but no code to follow references in.
    Bitcode,
    GccIntermediate,
}

impl Format {
    pub fn is_intermediate(self) -> bool {
        matches!(self, Self::Bitcode | Self::GccIntermediate)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Machine {
    X86_64,
    X86,
    Aarch64,
    Arm,
    Riscv,
    PowerPc64,
    S390,
    #[default]
    Unknown,
}

impl Machine {
    pub fn from_triple(triple: &str) -> Self {
        match triple.split('-').next().unwrap_or_default() {
            "x86_64" => Self::X86_64,
            "x86" | "i386" | "i486" | "i586" | "i686" => Self::X86,
            "aarch64" | "arm64" => Self::Aarch64,
            "riscv32" | "riscv64" => Self::Riscv,
            "powerpc64" | "powerpc64le" | "ppc64le" => Self::PowerPc64,
            "s390x" => Self::S390,
            other if other.starts_with("arm") => Self::Arm,
            _ => Self::Unknown,
        }
    }

    pub fn clashes_with(self, other: Self) -> bool {
        self != other && self != Self::Unknown && other != Self::Unknown
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::X86_64 => "x86-64",
            Self::X86 => "32-bit x86",
            Self::Aarch64 => "AArch64",
            Self::Arm => "32-bit Arm",
            Self::Riscv => "RISC-V",
            Self::PowerPc64 => "PowerPC 64",
            Self::S390 => "s390x",
            Self::Unknown => "an unknown machine",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Undefined,
    Defined,
    Common,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Strong,
    Weak,
    Local,
}

/// What the loader reads from a shared library.
#[derive(Clone, Debug, Default)]
pub struct Dynamic {
    pub soname: Option<String>,
    pub needed: Vec<String>,
    pub runpath: Vec<String>,
}

/// What to read. `words` is a hint: a symbol whose name holds none of them may be left out.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub locals: bool,
    pub words: Option<&'a AhoCorasick>,
}

/// Names are as the source language mangles them, without the `_` that Mach-O adds or COFF's
/// `__imp_`.
#[derive(Clone, Copy, Debug)]
pub struct TableSymbol<'a> {
    pub name: &'a [u8],
    pub role: Role,
    pub binding: Binding,
    pub hidden: bool,
    /// Empty if it has none.
    pub version: &'a [u8],
    /// `name@V` and not `name@@V`: a plain reference does not bind to it.
    pub needs_version: bool,
}

impl<'a> TableSymbol<'a> {
    pub fn new(name: &'a [u8], role: Role, binding: Binding) -> Self {
        Self {
            name,
            role,
            binding,
            hidden: false,
            version: b"",
            needs_version: false,
        }
    }

    pub fn is_global_definition(&self) -> bool {
        self.role != Role::Undefined && self.binding != Binding::Local
    }

    pub fn is_weak(&self) -> bool {
        self.binding == Binding::Weak
    }

    pub fn is_strong_reference(&self) -> bool {
        self.role == Role::Undefined && self.binding == Binding::Strong
    }
}

#[derive(Debug)]
struct StoredSymbol {
    name: Range<u32>,
    version: Range<u32>,
    role: Role,
    binding: Binding,
    hidden: bool,
    needs_version: bool,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub format: Format,
    pub machine: Machine,
    /// Set for a shared library.
    pub dynamic: Option<Dynamic>,
    /// Linker options that a COFF object carries.
    pub directives: String,
    names: Vec<u8>,
    /// Apart, since adding to the names would copy a whole adopted table.
    versions: Vec<u8>,
    entries: Vec<StoredSymbol>,
}

impl Summary {
    pub(super) fn new(format: Format, machine: Machine) -> Self {
        Self {
            format,
            machine,
            ..Self::default()
        }
    }

    /// Takes over a string table, so that its names need no copy. Returns where it starts.
    pub(super) fn adopt(&mut self, strings: Vec<u8>) -> usize {
        let start = self.names.len();
        if start == 0 {
            self.names = strings;
        } else {
            self.names.extend(strings);
        }
        start
    }

    pub(super) fn push(&mut self, symbol: TableSymbol<'_>) {
        let name = store(&mut self.names, symbol.name);
        let version = store(&mut self.versions, symbol.version);
        self.push_entry(name, version, symbol);
    }

    /// Adds a symbol whose name is in an adopted table. The name may end in `@V` or `@@V`.
    pub(super) fn push_at(&mut self, offset: usize, mut symbol: TableSymbol<'_>) {
        let rest = self.names.get(offset..).unwrap_or_default();
        let end = offset + memchr::memchr2(0, b'@', rest).unwrap_or(0);
        let version = if end > offset && self.names[end] == b'@' {
            symbol.needs_version = self.names.get(end + 1) != Some(&b'@');
            let start = end + if symbol.needs_version { 1 } else { 2 };
            let length = memchr::memchr(0, &self.names[start..]).unwrap_or(0);
            store(&mut self.versions, &self.names[start..start + length])
        } else {
            store(&mut self.versions, symbol.version)
        };
        self.push_entry(offset as u32..end as u32, version, symbol);
    }

    fn push_entry(&mut self, name: Range<u32>, version: Range<u32>, symbol: TableSymbol<'_>) {
        if name.is_empty() {
            return;
        }
        self.entries.push(StoredSymbol {
            name,
            version,
            role: symbol.role,
            binding: symbol.binding,
            hidden: symbol.hidden,
            needs_version: symbol.needs_version,
        });
    }

    pub(super) fn reserve(&mut self, symbols: usize) {
        self.entries.reserve(symbols);
    }

    pub fn symbols(&self) -> impl DoubleEndedIterator<Item = TableSymbol<'_>> + ExactSizeIterator {
        self.entries.iter().map(|entry| TableSymbol {
            name: stored(&self.names, &entry.name),
            role: entry.role,
            binding: entry.binding,
            hidden: entry.hidden,
            version: stored(&self.versions, &entry.version),
            needs_version: entry.needs_version,
        })
    }
}

fn store(text: &mut Vec<u8>, bytes: &[u8]) -> Range<u32> {
    let start = text.len() as u32;
    text.extend_from_slice(bytes);
    start..text.len() as u32
}

fn stored<'t>(text: &'t [u8], range: &Range<u32>) -> &'t [u8] {
    let range = range.start as usize..range.end as usize;
    text.get(range).unwrap_or_default()
}
