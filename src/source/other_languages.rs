//! Symbols that come from assembly, Rust and protocol buffers.

use std::sync::LazyLock;

use regex::Regex;

use super::entity::{Context, Entity, Linkage, Shape};
use crate::label::SourcePath;
use crate::symbol::Name;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The C names that an assembly or Rust file defines. `None` for other languages.
pub fn plain_names(file: &SourcePath, text: &str) -> Option<Vec<Entity>> {
    static ASSEMBLY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:\.glob[a]?l|global)[ \t]+([0-9A-Za-z_]+)"));
    static RUST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"#\[(?:unsafe\()?no_mangle\)?\][^{;]*?(?:fn|static(?: mut)?) +([0-9A-Za-z_]+)")
    });
    let definition = match file.extension() {
        "S" | "s" | "asm" => &ASSEMBLY,
        "rs" => &RUST,
        _ => return None,
    };
    let entity = |name: regex::Match<'_>| {
        let line = text[..name.end()].lines().count();
        Entity {
            context: Context::default(),
            name: Name::parse(name.as_str()),
            shape: Shape::Plain,
            is_definition: true,
            linkage: Linkage::External,
            file: file.clone(),
            line,
            last_line: line,
            conditions: Vec::new(),
        }
    };
    Some(
        definition
            .captures_iter(text)
            .filter_map(|found| found.get(1))
            .map(entity)
            .collect(),
    )
}

/// What a `.proto` file declares.
pub struct Proto {
    pub file: SourcePath,
    package: Vec<String>,
    types: Vec<String>,
}

impl Proto {
    pub fn read(file: SourcePath, text: &str) -> Self {
        static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)(?:^|[;}])[ \t]*(package|message|enum)[ \t]+([0-9A-Za-z_.]+)")
        });
        let mut proto = Self {
            file,
            package: Vec::new(),
            types: Vec::new(),
        };
        for (_, [keyword, name]) in DECLARATION.captures_iter(text).map(|found| found.extract()) {
            if keyword == "package" {
                proto.package = name.split('.').map(str::to_owned).collect()
            } else {
                proto.types.push(name.to_owned())
            }
        }
        proto
    }

    /// Whether protoc generates this name for the file.
    pub fn generates(&self, name: &Name) -> bool {
        let escape = |letter: char| {
            if letter.is_ascii_alphanumeric() {
                letter.to_string()
            } else {
                format!("_{:x}", u32::from(letter))
            }
        };
        if let Some(escaped) = name.leaf.word.strip_prefix("descriptor_table_") {
            return self
                .file
                .path
                .to_string_lossy()
                .chars()
                .map(escape)
                .collect::<String>()
                .ends_with(escaped);
        }
        // The library's own templates are specialised for each message: `Arena::CreateMaybeMessage<M>`.
        let argument = name
            .leaf
            .arguments
            .iter()
            .flatten()
            .next()
            .filter(|_| name.words().starts_with(&["google", "protobuf"]))
            .map(|text| Name::parse(text));
        let name = argument.as_ref().unwrap_or(name);
        let words = name.words();
        let Some(word) = words.get(self.package.len()).filter(|_| {
            words
                .iter()
                .zip(&self.package)
                .all(|(word, own)| word == own)
        }) else {
            return false;
        };
        self.types.iter().any(|own| {
            word.trim_start_matches('_')
                .strip_prefix(own.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
        })
    }
}
