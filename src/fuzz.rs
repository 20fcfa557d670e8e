//! Entry points for the fuzzer, one for each parser that the project wrote. fuzz/samples holds seeds and finds.

use std::path::Path;

use aho_corasick::AhoCorasick;

use crate::bazel::edit::{Change, Draft, Value};
use crate::bazel::starlark::{Purpose, evaluate};
use crate::bazel::{Alone, OutputPath, Place, Workspace, events};
use crate::binary::{self, Layout, LineTable, Selection, Startup};
use crate::evidence::Gaps;
use crate::failure::log::Log;
use crate::label::{Label, Package, Repository, SourcePath};
use crate::link::{LinkLine, VersionScript, read_arguments, script_inputs};
use crate::source::{
    Sources, include_lines, may_name, one_always_holds, scan_bodies, without_parameter_names,
};
use crate::symbol::{Symbol, difference, identifiers, leading_words};

/// `parser` is the name of a fuzz target.
pub fn run(parser: &str, bytes: &[u8]) {
    let text = &String::from_utf8_lossy(bytes);
    match parser {
        "names" => names(text, bytes),
        "objects" => in_file(bytes, objects),
        "lines" => in_file(bytes, |path| lines(path, text)),
        "logs" => logs(bytes),
        "builds" => builds(text),
        "sources" => sources(text),
        _ => unreachable!("there is no fuzz target {parser}"),
    }
}

fn names(text: &str, bytes: &[u8]) {
    let (left, right) = text.split_once('\n').unwrap_or((text, "f()"));
    let (left, right) = (Symbol::new(left), Symbol::new(right));
    let _ = difference(&left, &right, &Default::default());
    without_parameter_names(text);
    let _ = (left.short(), left.name.key_word());
    let _ = (identifiers(bytes), leading_words(bytes));
}

fn logs(bytes: &[u8]) {
    let _ = Log::read(bytes);
    let _ = events::read(bytes, drop);
}

fn objects(path: &Path) {
    let selection = Selection {
        locals: true,
        words: None,
    };
    let words = AhoCorasick::new(["a", "_Z"]).expect("valid words");
    let narrow = Selection {
        words: Some(&words),
        ..selection
    };
    let _ = binary::read(path, narrow, |summary, _| summary.symbols().count());
    let _ = binary::indexed_names(path);
    let _ = binary::read(path, selection, |summary, _| summary.symbols().count());
    let Ok(files) = binary::objects(path) else {
        return;
    };
    for file in files {
        if let Ok(blob) = file.open() {
            let _ = (Layout::read(&blob), LineTable::read(&blob));
            let _ = (binary::debug_bytes(&blob), Startup::read(&blob));
        }
    }
}

fn lines(path: &Path, text: &str) {
    // Every file that the text names is that text again.
    let locate = |_: &Path| path.to_owned();
    if let Ok(words) = read_arguments(vec!["@params".into()], &locate) {
        let _ = LinkLine::parse(words, &locate);
    }
    let _ = script_inputs(path, text);
    let _ = VersionScript::parse(text).exports("f");
}

fn builds(text: &str) {
    let target = Package::default().target("t");
    let dep = Package::default().target("d");
    let gaps = Gaps::default();
    let surroundings = Alone::new(&gaps);
    let before = evaluate(
        &surroundings,
        &target.package.target("BUILD"),
        text,
        Purpose::Package,
    );
    let mut draft = Draft::new(&surroundings, &target.package, text, &before.calls);
    let _ = Label::parse(text, &target.package);
    let _ = OutputPath::parse(&Place::parse(text).path);
    for change in [
        Change::Add(Value::Label(dep.clone())),
        Change::Remove(dep),
        Change::SetTrue,
    ] {
        if let Some(position) = before.declarations.first().and_then(|first| first.call) {
            let _ = draft.apply(position, &target, "deps", &change);
        }
    }
    draft.is_sound(&before);
}

fn sources(text: &str) {
    let file = SourcePath {
        repository: Repository::default(),
        path: "a.cc".into(),
    };
    let workspace = Workspace::default();
    let sources = Sources::new(&workspace);
    include_lines(text);
    scan_bodies(&file, text);
    may_name(text, &["f"].into(), &|_| false);
    one_always_holds(&Vec::from_iter(text.lines().map(str::to_owned)));
    sources.parse(&file, text, &["f"]);
    for entity in sources.parse(&file, text, &[]).entities {
        let symbol = Symbol::new(&entity.signature());
        sources.fit(&entity, &file, &symbol);
        sources.instantiation_doubts(&entity, &file, &entity.name);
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
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let parser = stem.split('-').next().unwrap();
        run(parser, &std::fs::read(&path).unwrap());
    }
}
