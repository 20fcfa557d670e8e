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
    let mut entities = Vec::new();
    for found in definition.captures_iter(text) {
        let Some(name) = found.get(1) else {
            continue;
        };
        let line = text[..name.end()].lines().count();
        entities.push(Entity {
            context: Context::default(),
            name: Name::parse(name.as_str()),
            shape: Shape::Plain,
            is_definition: true,
            linkage: Linkage::External,
            file: file.clone(),
            line,
            last_line: line,
            conditions: Vec::new(),
        });
    }
    Some(entities)
}

/// What a `.proto` file declares.
pub struct Proto {
    pub file: SourcePath,
    package: Vec<String>,
    /// The outermost ones. The name of a nested one starts with one of these.
    types: Vec<String>,
}

impl Proto {
    pub fn read(file: SourcePath, text: &str) -> Self {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{}]|(?-u:\b)(package|message|enum)\s+([0-9A-Za-z_.]+)"#,
            )
        });
        let mut proto = Self {
            file,
            package: Vec::new(),
            types: Vec::new(),
        };
        let mut depth = 0_usize;
        for found in PART.captures_iter(text) {
            match (&found[0], found.get(1).map(|keyword| keyword.as_str())) {
                ("{", _) => depth += 1,
                ("}", _) => depth = depth.saturating_sub(1),
                _ if depth > 0 => {}
                (_, Some("package")) => {
                    proto.package = found[2].split('.').map(str::to_owned).collect()
                }
                (_, Some(_)) => proto.types.push(found[2].to_owned()),
                _ => {}
            }
        }
        proto
    }

    /// Whether protoc generates this name for the file.
    pub fn generates(&self, name: &Name) -> bool {
        if let Some(escaped) = name.leaf.word.strip_prefix("descriptor_table_") {
            return self.escaped_path().ends_with(escaped);
        }
        // The library's own templates are specialised for each message:
        // `Arena::CreateMaybeMessage<M>`.
        if let Some([message, ..]) = name.leaf.arguments.as_deref()
            && name.words().starts_with(&["google", "protobuf"])
        {
            return self.is_of_own_type(&Name::parse(message));
        }
        self.is_of_own_type(name)
    }

    /// The path as protoc writes it in an identifier.
    fn escaped_path(&self) -> String {
        let mut escaped = String::new();
        for letter in self.file.path.to_string_lossy().chars() {
            if letter.is_ascii_alphanumeric() {
                escaped.push(letter);
            } else {
                escaped += &format!("_{:x}", u32::from(letter));
            }
        }
        escaped
    }

    /// For a type `User`, protoc also makes `User_Role` and `_User_default_instance_`.
    fn is_of_own_type(&self, name: &Name) -> bool {
        let words = name.words();
        let Some((package, [word, ..])) = words.split_at_checked(self.package.len()) else {
            return false;
        };
        if package != self.package {
            return false;
        }
        let word = word.trim_start_matches('_');
        self.types
            .iter()
            .filter_map(|own| word.strip_prefix(own.as_str()))
            .any(|rest| rest.is_empty() || rest.starts_with('_'))
    }
}
