//! Entry points for the fuzzer, one for each parser that the project wrote. fuzz/samples holds seeds and finds.

use std::path::Path;

use crate::bazel::starlark::BuildFile;
use crate::bazel::{OutputPath, Place, Workspace};
use crate::binary::{self, Layout, LineTable, Selection};
use crate::diagnose::{Change, Value};
use crate::failure::log::Log;
use crate::label::{Label, Package, Repository, SourcePath};
use crate::link::{LinkLine, VersionScript, read_arguments, script_inputs};
use crate::source::Sources;
use crate::symbol::{Symbol, difference, identifiers};

/// `parser` is the name of a fuzz target.
pub fn run(parser: &str, bytes: &[u8]) {
    let text = &String::from_utf8_lossy(bytes);
    match parser {
        "names" => {
            let (left, right) = text.split_once('\n').unwrap_or((text, "f()"));
            let (left, right) = (Symbol::new(left), Symbol::new(right));
            let _ = (
                difference(&left, &right, &Default::default()),
                left.short(),
                left.name.key_word(),
                identifiers(bytes),
            );
        }
        "objects" => in_file(bytes, |path| {
            let _ = binary::read(
                path,
                Selection {
                    locals: true,
                    words: None,
                },
                |summary| summary.symbols().count(),
            );
            for blob in binary::objects(path)
                .unwrap_or_default()
                .iter()
                .filter_map(|file| file.open().ok())
            {
                let _ = (
                    Layout::read(&blob),
                    LineTable::read(&blob),
                    binary::debug_bytes(&blob),
                );
            }
        }),
        "lines" => in_file(bytes, |path| {
            // Every file that the text names is that text again.
            let locate = |_: &Path| path.to_owned();
            let _ = read_arguments(vec!["@params".into()], &locate)
                .and_then(|words| LinkLine::parse(words, &locate));
            let _ = (
                script_inputs(path, text),
                VersionScript::parse(text).exports("f"),
            );
        }),
        "logs" => drop(Log::read(bytes)),
        "builds" => {
            let (target, dep) = (
                Package::default().target("t"),
                Package::default().target("d"),
            );
            let _ = (
                BuildFile::parse("BUILD".into(), text.to_string()),
                Label::parse(text, &target.package),
                OutputPath::parse(&Place::parse(text).path),
            );
            for change in [
                Change::Add(Value::Label(dep.clone())),
                Change::Remove(dep),
                Change::SetTrue,
            ] {
                let _ = crate::fix::edit::apply(text, &target, "deps", &change, &Label::parse);
            }
        }
        "sources" => {
            let entities = Sources::new(&Workspace::default()).parse(
                &SourcePath {
                    repository: Repository::default(),
                    path: "a.cc".into(),
                },
                text,
            );
            for entity in entities.entities {
                entity.fit(&Symbol::new(&entity.signature()));
            }
        }
        _ => unreachable!("there is no fuzz target {parser}"),
    }
}

fn in_file(bytes: &[u8], read: impl Fn(&Path)) {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("a temporary file");
    read(file.path());
}

#[test]
fn no_sample_crashes_its_parser() {
    let finds: Vec<_> = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fuzz/samples")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!finds.is_empty());
    for path in finds {
        println!("{}", path.display());
        run(
            path.file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .split('-')
                .next()
                .unwrap(),
            &std::fs::read(&path).unwrap(),
        );
    }
}
