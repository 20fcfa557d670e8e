//! Debug information: source lines, and how much of an object it takes up.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, DebugLineStr, EndianSlice, LineProgramHeader,
    LittleEndian,
};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::{Blob, SectionId};

/// A compressed section can claim any size.
const MAX_TABLE_BYTES: u64 = 1 << 30;
const ADDRESS_BYTES: u8 = 8;

type DwarfBytes<'a> = EndianSlice<'a, LittleEndian>;

struct LineRow {
    address: u64,
    /// The file's index and the line. `None` at the end of a sequence.
    place: Option<(u64, u64)>,
}

pub struct LineTable {
    rows: Vec<LineRow>,
    files: Vec<Option<PathBuf>>,
}

/// In an object every section starts at zero, so each gets a made-up address of its own.
fn address(section: SectionId, offset: u64) -> u64 {
    ((section as u64) << 32).wrapping_add(offset)
}

impl LineTable {
    /// For 64-bit little-endian ELF objects.
    pub fn read(blob: &Blob) -> Result<Self> {
        const NO_TABLE: &str = "no line table";
        let data = blob.lazy();
        let file = object::File::parse(&data)?;
        ensure!(file.is_64(), NO_TABLE);
        let section = file.section_by_name(".debug_line").context(NO_TABLE)?;
        ensure!(
            section.compressed_file_range()?.uncompressed_size < MAX_TABLE_BYTES,
            "the line table is damaged"
        );
        let mut table = section.uncompressed_data()?.into_owned();
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else {
                continue;
            };
            let symbol = file.symbol_by_index(symbol)?;
            let home = symbol.section_index().map_or(0, |index| index.0);
            let value = address(home, symbol.address()).wrapping_add_signed(relocation.addend());
            // A 32-bit field is an offset into the strings, and drops the made-up half.
            let width = usize::from(ADDRESS_BYTES.min(relocation.size() / 8));
            if let Some(rest) = table.get_mut(offset as usize..)
                && let Some(field) = rest.get_mut(..width)
            {
                field.copy_from_slice(&value.to_le_bytes()[..width]);
            }
        }
        let strings = match file.section_by_name(".debug_line_str") {
            Some(section) => section.uncompressed_data()?,
            None => Cow::default(),
        };
        Self::run(&table, &strings)
    }

    fn run(table: &[u8], strings: &[u8]) -> Result<Self> {
        let mut program = DebugLine::new(table, LittleEndian)
            .program(DebugLineOffset(0), ADDRESS_BYTES, None, None)?
            .rows();
        let mut rows = Vec::new();
        while let Some((_, row)) = program.next_row()? {
            let place = match row.line() {
                Some(line) if !row.end_sequence() => Some((row.file_index(), line.get())),
                _ => None,
            };
            rows.push(LineRow {
                address: row.address(),
                place,
            });
        }
        rows.sort_by_key(|row| (row.address, row.place.is_some()));
        let header = program.header();
        let files = (0..=header.file_names().len() as u64)
            .map(|index| file_path(header, index, strings))
            .collect();
        Ok(Self { rows, files })
    }

    pub fn find(&self, section: SectionId, offset: u64) -> Option<(PathBuf, usize)> {
        let wanted = address(section, offset);
        let after = self.rows.partition_point(|row| row.address <= wanted);
        let (file, line) = self.rows[..after].last()?.place?;
        let path = self.files.get(file as usize)?.as_ref()?;
        let path = path.strip_prefix(".").unwrap_or(path);
        Some((path.to_owned(), line as usize))
    }
}

fn file_path(
    header: &LineProgramHeader<DwarfBytes<'_>>,
    index: u64,
    strings: &[u8],
) -> Option<PathBuf> {
    let file = header.file(index)?;
    let name = attribute_path(file.path_name(), strings)?;
    // Directory zero is the compiler's working directory, which is gone.
    if file.directory_index() != 0
        && let Some(directory) = file.directory(header)
        && let Some(directory) = attribute_path(directory, strings)
    {
        return Some(directory.join(name));
    }
    Some(name)
}

fn attribute_path(value: AttributeValue<DwarfBytes<'_>>, strings: &[u8]) -> Option<PathBuf> {
    let strings = DebugLineStr::new(strings, LittleEndian);
    let bytes = match value {
        AttributeValue::String(text) => text.slice(),
        AttributeValue::DebugLineStrRef(offset) => strings.get_str(offset).ok()?.slice(),
        _ => return None,
    };
    Some(bytes.to_path_lossy().into_owned())
}

/// The bytes of debug sections and of their relocations.
pub fn debug_bytes(blob: &Blob) -> Result<u64> {
    let data = blob.lazy();
    let file = object::File::parse(&data)?;
    let mut total: u64 = 0;
    for section in file.sections() {
        if section.name_bytes().is_ok_and(is_debug_section)
            && let Some((_, size)) = section.file_range()
        {
            total = total.saturating_add(size);
        }
    }
    Ok(total.min(blob.size()))
}

fn is_debug_section(name: &[u8]) -> bool {
    name.contains_str(".debug") || name.starts_with(b".zdebug") || name.starts_with(b"__debug")
}
