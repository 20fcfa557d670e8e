//! LLVM bitcode. The compiler appends a plain symbol table for linkers, so the module itself is
//! skipped.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::{Binding, Blob, Format, Machine, Role, Summary, TableSymbol};

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's toolchains put a header in front.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const DAMAGED: &str = "the bitcode is damaged";

// Positions in Apple's header, in words.
const WRAPPED_OFFSET_FIELD: usize = 2;
const WRAPPED_SIZE_FIELD: usize = 3;

/// A block opens with a word that holds its id and one with its length.
const BLOCK_OPENING_BYTES: u64 = 8;
const ENTER_BLOCK: usize = 1;
const STRTAB_BLOCK: usize = 23;
const SYMTAB_BLOCK: usize = 25;

// Positions in the table's header, in words.
const VERSION_FIELD: usize = 0;
const SYMBOLS_FIELD: usize = 7;
const SYMBOL_COUNT_FIELD: usize = 8;
const TRIPLE_FIELD: usize = 11;
const KNOWN_VERSIONS: RangeInclusive<usize> = 1..=4;

// Positions in a symbol, in words.
const NAME_FIELD: usize = 0;
const FLAGS_FIELD: usize = 5;
const WORDS_PER_SYMBOL: usize = 6;

const VISIBILITY_MASK: usize = 3;
const HIDDEN: usize = 1;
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

/// A string is two words: its offset in `strings` and its length.
fn string<'a>(bytes: &[u8], index: usize, strings: &'a [u8]) -> Result<&'a [u8]> {
    let start = word(bytes, index)?;
    let length = word(bytes, index + 1)?;
    strings.get(start..start + length).context(DAMAGED)
}

pub fn summarize(blob: &Blob) -> Result<Summary> {
    let blob = without_wrapper(blob)?;
    let table = block_payload(&blob, SYMTAB_BLOCK)?;
    let strings = block_payload(&blob, STRTAB_BLOCK)?;
    let version = word(&table, VERSION_FIELD)?;
    ensure!(
        KNOWN_VERSIONS.contains(&version),
        "its bitcode symbol table has version {version}, which linkdoc does not know"
    );
    let triple = string(&table, TRIPLE_FIELD, &strings)?.to_str_lossy();
    let has_underscores = triple.contains("-apple-");
    let mut summary = Summary::new(Format::Bitcode, Machine::from_triple(&triple));
    let records = table.get(word(&table, SYMBOLS_FIELD)?..).context(DAMAGED)?;
    let count = word(&table, SYMBOL_COUNT_FIELD)?;
    let mut name_bytes = 0;
    for record in records.chunks_exact(WORDS_PER_SYMBOL * 4).take(count) {
        let mut name = string(record, NAME_FIELD, &strings)?;
        let flags = word(record, FLAGS_FIELD)?;
        // Names do not overlap in a sound table, so they cannot add up to much more than it holds.
        name_bytes += name.len();
        ensure!(name_bytes <= 2 * strings.len(), DAMAGED);
        if flags & INTRINSIC != 0 {
            continue;
        }
        if has_underscores {
            name = name.strip_prefix(b"_").unwrap_or(name);
        }
        summary.push(TableSymbol {
            hidden: flags & VISIBILITY_MASK == HIDDEN,
            ..TableSymbol::new(name, role(flags), binding(flags))
        });
    }
    Ok(summary)
}

fn without_wrapper(blob: &Blob) -> Result<Blob> {
    let head = blob.head()?;
    if !head.starts_with(WRAPPER_MAGIC) {
        return Ok(blob.clone());
    }
    let offset = word(&head, WRAPPED_OFFSET_FIELD)?;
    let size = word(&head, WRAPPED_SIZE_FIELD)?;
    blob.slice(offset as u64, size as u64)
}

fn role(flags: usize) -> Role {
    if flags & UNDEFINED != 0 {
        Role::Undefined
    } else if flags & COMMON != 0 {
        Role::Common
    } else {
        Role::Defined
    }
}

fn binding(flags: usize) -> Binding {
    if flags & GLOBAL == 0 {
        Binding::Local
    } else if flags & WEAK != 0 {
        Binding::Weak
    } else {
        Binding::Strong
    }
}

/// The bytes of the one record in a top-level block.
fn block_payload(blob: &Blob, id: usize) -> Result<Vec<u8>> {
    let mut at = MAGIC.len() as u64;
    while at + BLOCK_OPENING_BYTES <= blob.size() {
        let opening = blob.read(at, BLOCK_OPENING_BYTES)?;
        at += BLOCK_OPENING_BYTES;
        // Two bits say what comes, and the next eight are the block's id.
        let bits = word(&opening, 0)?;
        ensure!(bits & 0b11 == ENTER_BLOCK, DAMAGED);
        let size = word(&opening, 1)? as u64 * 4;
        if (bits >> 2) & 0xff == id {
            let block = blob.read(at, size)?;
            return Ok(only_record(&block)?.to_vec());
        }
        at += size;
    }
    bail!("the bitcode has no symbol table")
}

/// The block defines its abbreviation and names it in 24 bits. The record's length follows in
/// chunks, and its bytes start at the next whole word.
fn only_record(block: &[u8]) -> Result<&[u8]> {
    const LENGTH_BIT: usize = 24;
    const MAX_CHUNKS: usize = 6;
    // A chunk is five bits of the value, and one that says whether more follow.
    const CHUNK_BITS: usize = 6;
    const VALUE_BITS: usize = 5;
    const MORE: u64 = 1 << VALUE_BITS;

    let bits = u64::from_le_bytes(*block.first_chunk().context(DAMAGED)?);
    let mut position = LENGTH_BIT;
    let mut length = 0;
    for index in 0..MAX_CHUNKS {
        let chunk = bits >> position;
        position += CHUNK_BITS;
        length += (chunk & (MORE - 1)) << (VALUE_BITS * index);
        if chunk & MORE == 0 {
            break;
        }
    }
    let start = position.div_ceil(32) * 4;
    block.get(start..start + length as usize).context(DAMAGED)
}
