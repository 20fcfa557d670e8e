//! Generated workspaces, laid out as Bazel leaves them.

use std::fs;
use std::path::Path;

use object::write::{Object, Relocation, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

pub const PARAMS: &str = "bazel-out/k8-opt/bin/app-2.params";
const BIN: &str = "bazel-out/k8-opt/bin";
const OBJECTS_PER_LIBRARY: usize = 10;
const LIBRARIES_PER_PACKAGE: usize = 5;

fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = root.join(path);
    fs::create_dir_all(path.with_file_name("")).unwrap();
    fs::write(path, content).unwrap();
}

/// `project::subsystem::Component<object>::Method<number>(std::string const&)`
fn function(object: usize, number: usize) -> String {
    let (class, method) = (format!("Component{object}"), format!("Method{number}"));
    format!(
        "_ZN7project9subsystem{}{class}{}{method}ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
        class.len(),
        method.len()
    )
}

/// An object with a section for each function, given with the names that it calls.
fn object(functions: Vec<(String, Vec<String>)>) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let symbol = |name: &str, section, size| Symbol {
        name: name.into(),
        value: 0,
        size,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section,
        flags: SymbolFlags::None,
    };
    file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Metadata);
    let mut calls = Vec::new();
    for (name, callees) in functions {
        let section = file.add_section(
            Vec::new(),
            format!(".text.{name}").into(),
            SectionKind::Text,
        );
        file.append_section_data(section, &[0x90; 200], 16);
        file.add_symbol(symbol(&name, SymbolSection::Section(section), 200));
        calls.extend(
            (0..)
                .zip(callees)
                .map(|(index, callee)| (section, 1 + 5 * index, callee)),
        );
    }
    for (section, offset, callee) in calls {
        let symbol = file
            .symbol_id(callee.as_bytes())
            .unwrap_or_else(|| file.add_symbol(symbol(&callee, SymbolSection::Undefined, 0)));
        file.add_relocation(
            section,
            Relocation {
                offset,
                symbol,
                addend: -4,
                flags: RelocationFlags::Elf {
                    r_type: elf::R_X86_64_PLT32,
                },
            },
        )
        .unwrap();
    }
    file.write().unwrap()
}

fn label(library: usize) -> String {
    format!("//p{}:l{library}", library / LIBRARIES_PER_PACKAGE)
}

/// A chain of libraries, each a dep of the one before, so the graph is as deep as it is large. The objects at the far
/// end use `undefined` functions of the last libraries, which are built but left out of the link.
pub fn linked(root: &Path, objects: usize, functions: usize, undefined: usize) {
    let libraries = objects / OBJECTS_PER_LIBRARY;
    let linked_libraries = libraries - undefined.div_ceil(functions * OBJECTS_PER_LIBRARY);
    let linked = linked_libraries * OBJECTS_PER_LIBRARY;
    let mut params = format!("-o\n{BIN}/app\n-Wl,--gc-sections\n{BIN}/_objs/app/main.o\n");
    let mut rules = vec![
        "package(default_visibility = [\"//visibility:public\"])\n".to_owned();
        libraries.div_ceil(LIBRARIES_PER_PACKAGE)
    ];
    for library in 0..libraries {
        let package = library / LIBRARIES_PER_PACKAGE;
        let members = library * OBJECTS_PER_LIBRARY..(library + 1) * OBJECTS_PER_LIBRARY;
        let mut paths = String::new();
        for index in members.clone() {
            let callees = |number: usize| {
                let next = (number + 1 < functions).then(|| function(index, number + 1));
                let onward = (index + 1 < linked).then(|| function(index + 1, number));
                let missing = linked
                    .checked_sub(index + 1)
                    .filter(|rank| rank * functions + number < undefined)
                    .map(|rank| function(linked + rank, number));
                [next, onward, missing].into_iter().flatten().collect()
            };
            let path = format!("{BIN}/p{package}/_objs/l{library}/c{index}.o");
            let source: String = (0..functions)
                .map(|number| {
                    format!("void Component{index}::Method{number}(const std::string&) {{}}\n")
                })
                .collect();
            write(
                root,
                &format!("p{package}/c{index}.cc"),
                format!("namespace project::subsystem {{\n{source}}}\n"),
            );
            write(
                root,
                &path,
                object(
                    (0..functions)
                        .map(|number| (function(index, number), callees(number)))
                        .collect(),
                ),
            );
            paths += &format!("{path}\n");
        }
        let deps: Vec<_> = [1, 7, 50]
            .into_iter()
            .map(|step| library + step)
            .filter(|dep| *dep < linked_libraries)
            .map(label)
            .collect();
        let srcs: Vec<_> = members.map(|index| format!("c{index}.cc")).collect();
        rules[package] +=
            &format!("\ncc_library(name = \"l{library}\", srcs = {srcs:?}, deps = {deps:?})\n");
        if library < linked_libraries {
            params += &format!("-Wl,--start-lib\n{paths}-Wl,--end-lib\n");
        }
    }
    for (package, text) in rules.iter().enumerate() {
        write(root, &format!("p{package}/BUILD"), text);
    }
    write(
        root,
        &format!("{BIN}/_objs/app/main.o"),
        object(vec![("main".into(), vec![function(0, 0)])]),
    );
    write(
        root,
        "BUILD",
        format!(
            "cc_binary(name = \"app\", srcs = [\"main.cc\"], deps = [\"{}\"])\n",
            label(0)
        ),
    );
    write(root, "WORKSPACE", "");
    write(root, PARAMS, params + "-fuse-ld=lld\n");
}

/// An unbuilt checkout of XLA's size, with 2,200 sources and as many headers in 270 packages of macro calls, and a log.
pub fn checkout(root: &Path) {
    const FILES: usize = 2200;
    const PACKAGES: usize = 270;
    let mut rules = vec!["load(\"//:defs.bzl\", \"gpu_library\", \"if_gpu\", \"internal\")\n\npackage(default_visibility = internal([\":friends\"]))\n".to_owned(); PACKAGES];
    for index in 0..FILES {
        let package = index % PACKAGES;
        let deps: Vec<_> = (1..12)
            .map(|step| index + step * step * 3)
            .filter(|dep| *dep < FILES - 1)
            .collect();
        let includes: String = deps
            .iter()
            .map(|dep| format!("#include \"p{}/u{dep}.h\"\n", dep % PACKAGES))
            .collect();
        // One file in ten uses the class, and all have a method with the same name as its own.
        let statement = if index % 10 == 0 {
            "  TF_ASSIGN_OR_RETURN(auto kernel, Kernel::Create(executor, spec));\n"
        } else {
            "  TF_RETURN_IF_ERROR(Verify(executor, spec.name()));\n"
        };
        let class = if index == FILES - 1 {
            "Kernel".to_owned()
        } else {
            format!("Unit{index}")
        };
        let methods = || {
            ["Create".to_owned()]
                .into_iter()
                .chain((0..24).map(|number| format!("Step{number}")))
        };
        let declarations: String = methods()
            .map(|name| {
                format!("  absl::Status {name}(Executor* executor, const Spec& spec) ABSL_LOCKS_EXCLUDED(mu_);\n")
            })
            .collect();
        let definitions: String = methods()
            .map(|name| {
                format!(
                    "absl::Status {class}::{name}(Executor* executor, const Spec& spec) {{\n{}}}\n\n",
                    statement.repeat(12)
                )
            })
            .collect();
        write(
            root,
            &format!("p{package}/u{index}.h"),
            format!(
                "{includes}namespace se {{\nclass {class} {{\n public:\n{declarations}}};\n}}\n"
            ),
        );
        write(
            root,
            &format!("p{package}/u{index}.cc"),
            format!(
                "#include \"p{package}/u{index}.h\"\n{includes}namespace se {{\n{definitions}}}\n"
            ),
        );
        let labels: Vec<_> = deps
            .iter()
            .map(|dep| format!("//p{}:u{dep}", dep % PACKAGES))
            .collect();
        rules[package] += &format!(
            "\ngpu_library(\n    name = \"u{index}\",\n    srcs = [\"u{index}.cc\"],\n    hdrs = [\"u{index}.h\"],\n    deps = {labels:?} + if_gpu([\"@cuda\"]),\n)\n"
        );
    }
    for (package, text) in rules.iter().enumerate() {
        write(root, &format!("p{package}/BUILD"), text);
    }
    let line = |user| {
        format!(
            "/usr/bin/ld: {BIN}/p{user}/libu{user}_gpu_only.a(u{user}.o): in function `f()':\nu{user}.cc:(.text+0x1): undefined reference to `se::Kernel::Create(se::Executor*, se::Spec const&)'\n"
        )
    };
    write(root, "build.log", [0, 10, 20, 30].map(line).concat());
    write(root, "WORKSPACE", "");
}
