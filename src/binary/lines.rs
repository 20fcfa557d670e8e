//! Debug information: source lines, and how much of an object it takes up.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use gimli::{AttributeValue, DebugLine, DebugLineOffset, DebugLineStr, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::{Blob, SectionId};

struct LineRow {
    address: u64,
    /// `None` at the end of a sequence.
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
        let data = blob.lazy();
        let file = object::File::parse(&data)?;
        let section = file
            .section_by_name(".debug_line")
            .filter(|_| file.is_64())
            .context("no line table")?;
        anyhow::ensure!(
            section.compressed_file_range()?.uncompressed_size < 1 << 30,
            "the line table is damaged"
        );
        let mut table = section.uncompressed_data()?.into_owned();
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else {
                continue;
            };
            let symbol = file.symbol_by_index(symbol)?;
            let value = address(
                symbol.section_index().map_or(0, |index| index.0),
                symbol.address(),
            )
            .wrapping_add_signed(relocation.addend());
            // A 32-bit field is an offset into the strings, and drops the made-up half.
            let width = usize::from(relocation.size() / 8).min(8);
            if let Some(field) = table
                .get_mut(offset as usize..)
                .and_then(|rest| rest.get_mut(..width))
            {
                field.copy_from_slice(&value.to_le_bytes()[..width]);
            }
        }
        let strings = file
            .section_by_name(".debug_line_str")
            .map(|section| section.uncompressed_data())
            .transpose()?
            .unwrap_or_default();
        Self::run(&table, &strings)
    }

    fn run(table: &[u8], strings: &[u8]) -> Result<Self> {
        let mut program = DebugLine::new(table, LittleEndian)
            .program(DebugLineOffset(0), 8, None, None)?
            .rows();
        let mut rows = Vec::new();
        while let Some((_, row)) = program.next_row()? {
            rows.push(LineRow {
                address: row.address(),
                place: row
                    .line()
                    .filter(|_| !row.end_sequence())
                    .map(|line| (row.file_index(), line.get())),
            });
        }
        rows.sort_by_key(|row| (row.address, row.place.is_some()));
        let header = program.header();
        let text = |value| {
            let text = match value {
                AttributeValue::String(text) => text,
                AttributeValue::DebugLineStrRef(offset) => DebugLineStr::new(strings, LittleEndian)
                    .get_str(offset)
                    .ok()?,
                _ => return None,
            };
            Some(text.slice().to_path_lossy().into_owned())
        };
        let path = |index| {
            let file = header.file(index)?;
            // Directory zero is the compiler's working directory, which is gone.
            let directory = file
                .directory(header)
                .filter(|_| file.directory_index() != 0)
                .and_then(text);
            Some(directory.unwrap_or_default().join(text(file.path_name())?))
        };
        Ok(Self {
            rows,
            files: (0..=header.file_names().len() as u64).map(path).collect(),
        })
    }

    pub fn find(&self, section: SectionId, offset: u64) -> Option<(PathBuf, usize)> {
        let after = self
            .rows
            .partition_point(|row| row.address <= address(section, offset));
        let (file, line) = self.rows[after.checked_sub(1)?].place?;
        let path = self.files.get(file as usize)?.as_ref()?;
        Some((
            path.strip_prefix(".").unwrap_or(path).to_owned(),
            line as usize,
        ))
    }
}

/// The bytes of debug sections and of their relocations.
pub fn debug_bytes(blob: &Blob) -> Result<u64> {
    let data = blob.lazy();
    let file = object::File::parse(&data)?;
    let is_debug = |name: &[u8]| {
        name.contains_str(".debug") || name.starts_with(b".zdebug") || name.starts_with(b"__debug")
    };
    let sections = file
        .sections()
        .filter(|section| section.name_bytes().is_ok_and(is_debug));
    Ok(sections
        .filter_map(|section| section.file_range())
        .fold(0, |sum: u64, (_, size)| sum.saturating_add(size))
        .min(blob.size()))
}
