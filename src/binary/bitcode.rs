//! LLVM bitcode. The compiler appends a plain symbol table for linkers, so the module itself is skipped.

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::{Binding, Blob, Format, Machine, Role, Summary, TableSymbol};

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's toolchains put a header in front.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const STRTAB_BLOCK: u32 = 23;
const SYMTAB_BLOCK: u32 = 25;
const DAMAGED: &str = "the bitcode is damaged";

// Positions in the table's header, in words.
const SYMBOLS_FIELD: usize = 7;
const TRIPLE_FIELD: usize = 11;
const WORDS_PER_SYMBOL: usize = 6;

const VISIBILITY_MASK: usize = 3;
const UNDEFINED: usize = 1 << 3;
const WEAK: usize = 1 << 4;
const COMMON: usize = 1 << 5;
const GLOBAL: usize = 1 << 10;
const INTRINSIC: usize = 1 << 11;

pub fn is_bitcode(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || head.starts_with(WRAPPER_MAGIC)
}

fn word(bytes: &[u8], index: usize) -> Result<usize> {
    let word = bytes
        .get(index * 4..)
        .and_then(<[u8]>::first_chunk)
        .context(DAMAGED)?;
    Ok(u32::from_le_bytes(*word) as usize)
}

pub fn summarize(blob: &Blob) -> Result<Summary> {
    let head = blob.head()?;
    let blob = if head.starts_with(WRAPPER_MAGIC) {
        blob.slice(word(&head, 2)? as u64, word(&head, 3)? as u64)?
    } else {
        blob.clone()
    };
    let table = block_payload(&blob, SYMTAB_BLOCK)?;
    let strings = block_payload(&blob, STRTAB_BLOCK)?;
    let version = word(&table, 0)?;
    ensure!(
        (1..=4).contains(&version),
        "its bitcode symbol table has version {version}, which linkdoc does not know"
    );
    let string = |bytes: &[u8], index| {
        let start = word(bytes, index)?;
        strings
            .get(start..start + word(bytes, index + 1)?)
            .context(DAMAGED)
    };
    let triple = string(&table, TRIPLE_FIELD)?.to_str_lossy();
    let mut summary = Summary::new(Format::Intermediate, Machine::from_triple(&triple));
    let records = table
        .get(word(&table, SYMBOLS_FIELD)?..)
        .context(DAMAGED)?
        .chunks_exact(WORDS_PER_SYMBOL * 4);
    let mut name_bytes = 0;
    for record in records.take(word(&table, SYMBOLS_FIELD + 1)?) {
        let (name, flags) = (string(record, 0)?, word(record, 5)?);
        // Names do not overlap in a sound table, so they cannot add up to much more than it holds.
        name_bytes += name.len();
        ensure!(name_bytes <= 2 * strings.len(), DAMAGED);
        let name = name
            .strip_prefix(b"_")
            .filter(|_| triple.contains("-apple-"))
            .unwrap_or(name);
        let has = |flag| flags & flag != 0;
        let role = if has(UNDEFINED) {
            Role::Undefined
        } else if has(COMMON) {
            Role::Common
        } else {
            Role::Defined
        };
        let binding = if !has(GLOBAL) {
            Binding::Local
        } else if has(WEAK) {
            Binding::Weak
        } else {
            Binding::Strong
        };
        if !has(INTRINSIC) {
            summary.push(TableSymbol {
                hidden: flags & VISIBILITY_MASK == 1,
                ..TableSymbol::new(name, role, binding)
            });
        }
    }
    Ok(summary)
}

/// The bytes of the one record in a top-level block. Each block opens with a word that holds its id and one with its length.
fn block_payload(blob: &Blob, id: u32) -> Result<Vec<u8>> {
    // The block defines its abbreviation and names it in 24 bits. The payload's length follows in 6-bit chunks.
    const LENGTH_BIT: usize = 24;
    let mut at = MAGIC.len() as u64;
    while at + 8 <= blob.size() {
        let opening = blob.read(at, 8)?;
        let size = word(&opening, 1)? as u64 * 4;
        ensure!(word(&opening, 0)? & 3 == 1, DAMAGED);
        if (word(&opening, 0)? >> 2) as u32 & 0xff == id {
            let block = blob.read(at + 8, size)?;
            let bits = u64::from_le_bytes(*block.first_chunk().context(DAMAGED)?) >> LENGTH_BIT;
            let chunks = 1
                + (0..5)
                    .take_while(|chunk| bits >> (6 * chunk) & 0x20 != 0)
                    .count();
            let length: u64 = (0..chunks)
                .map(|chunk| (bits >> (6 * chunk) & 0x1f) << (5 * chunk))
                .sum();
            let start = (LENGTH_BIT + 6 * chunks).div_ceil(32) * 4;
            return Ok(block
                .get(start..start + length as usize)
                .context(DAMAGED)?
                .to_vec());
        }
        at += 8 + size;
    }
    anyhow::bail!("the bitcode has no symbol table")
}
