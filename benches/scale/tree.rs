//! Generated workspaces, laid out as Bazel leaves them.

use std::fs;
use std::ops::Range;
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
/// How far along the chain each of a library's deps is.
const DEP_STEPS: [usize; 3] = [1, 7, 50];

const FUNCTION_BYTES: usize = 200;
const FUNCTION_ALIGNMENT: u64 = 16;
const NOP: u8 = 0x90;
/// An x86-64 call is an opcode and a 32-bit distance from its own end.
const CALL_BYTES: u64 = 5;

const CHECKOUT_FILES: usize = 2200;
const CHECKOUT_PACKAGES: usize = 270;
/// The last file of the checkout defines the missing symbol, and nothing depends on it.
const KERNEL_FILE: usize = CHECKOUT_FILES - 1;
const CHECKOUT_BUILD_OPENING: &str = r#"load("//:defs.bzl", "gpu_library", "if_gpu", "internal")

package(default_visibility = internal([":friends"]))
"#;

const CHECKOUT_MACROS: &str = r#"def internal(groups):
    return ["//visibility:public"]

def if_gpu(deps):
    return select({"//:gpu": deps, "//conditions:default": []})

def gpu_library(name, **attributes):
    native.cc_library(name = name + "_gpu_only", **attributes)
    native.alias(name = name, actual = name + "_gpu_only")
"#;

fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    let path = root.join(path);
    fs::create_dir_all(path.with_file_name("")).unwrap();
    fs::write(path, content).unwrap();
}

/// `project::subsystem::Component<object>::Method<number>(std::string const&)`
fn function(object: usize, number: usize) -> String {
    const STRING: &str = "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
    let class = format!("Component{object}");
    let method = format!("Method{number}");
    format!(
        "_ZN7project9subsystem{}{class}{}{method}E{STRING}",
        class.len(),
        method.len()
    )
}

fn symbol(name: &str, section: SymbolSection, size: usize) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: size as u64,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}

/// An object with a section for each function, given with the names that it calls.
fn object(functions: Vec<(String, Vec<String>)>) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Metadata);
    let mut calls = Vec::new();
    for (name, callees) in functions {
        let section_name = format!(".text.{name}");
        let section = file.add_section(Vec::new(), section_name.into(), SectionKind::Text);
        file.append_section_data(section, &[NOP; FUNCTION_BYTES], FUNCTION_ALIGNMENT);
        let home = SymbolSection::Section(section);
        file.add_symbol(symbol(&name, home, FUNCTION_BYTES));
        for (index, callee) in (0..).zip(callees) {
            calls.push((section, index * CALL_BYTES + 1, callee));
        }
    }
    for (section, offset, callee) in calls {
        let symbol = match file.symbol_id(callee.as_bytes()) {
            Some(known) => known,
            None => file.add_symbol(symbol(&callee, SymbolSection::Undefined, 0)),
        };
        let relocation = Relocation {
            offset,
            symbol,
            addend: -4,
            flags: RelocationFlags::Elf {
                r_type: elf::R_X86_64_PLT32,
            },
        };
        file.add_relocation(section, relocation).unwrap();
    }
    file.write().unwrap()
}

fn label(library: usize) -> String {
    format!("//p{}:l{library}", library / LIBRARIES_PER_PACKAGE)
}

fn members(library: usize) -> Range<usize> {
    library * OBJECTS_PER_LIBRARY..(library + 1) * OBJECTS_PER_LIBRARY
}

struct Chain {
    /// In each object.
    functions: usize,
    undefined: usize,
    linked_libraries: usize,
}

impl Chain {
    fn callees(&self, object: usize, number: usize) -> Vec<String> {
        let linked_objects = self.linked_libraries * OBJECTS_PER_LIBRARY;
        let mut callees = Vec::new();
        if number + 1 < self.functions {
            callees.push(function(object, number + 1));
        }
        if object + 1 < linked_objects {
            callees.push(function(object + 1, number));
        }
        if let Some(from_end) = linked_objects.checked_sub(object + 1)
            && from_end * self.functions + number < self.undefined
        {
            callees.push(function(linked_objects + from_end, number));
        }
        callees
    }

    fn object(&self, index: usize) -> Vec<u8> {
        let functions = (0..self.functions)
            .map(|number| (function(index, number), self.callees(index, number)))
            .collect();
        object(functions)
    }

    fn source(&self, index: usize) -> String {
        let mut text = "namespace project::subsystem {\n".to_owned();
        for number in 0..self.functions {
            text += &format!("void Component{index}::Method{number}(const std::string&) {{}}\n");
        }
        text + "}\n"
    }

    fn rule(&self, library: usize) -> String {
        let deps: Vec<_> = DEP_STEPS
            .into_iter()
            .map(|step| library + step)
            .filter(|dep| *dep < self.linked_libraries)
            .map(label)
            .collect();
        let srcs: Vec<_> = members(library)
            .map(|index| format!("c{index}.cc"))
            .collect();
        format!("\ncc_library(name = \"l{library}\", srcs = {srcs:?}, deps = {deps:?})\n")
    }
}

fn write_packages(root: &Path, build_files: &[String]) {
    for (package, text) in build_files.iter().enumerate() {
        write(root, &format!("p{package}/BUILD"), text);
    }
}

/// A chain of libraries, each a dep of the one before, so the graph is as deep as it is large. The
/// objects at the far end use `undefined` functions of the last libraries, which are built but left
/// out of the link.
pub fn linked(root: &Path, objects: usize, functions: usize, undefined: usize) {
    let libraries = objects / OBJECTS_PER_LIBRARY;
    let chain = Chain {
        functions,
        undefined,
        linked_libraries: libraries - undefined.div_ceil(functions * OBJECTS_PER_LIBRARY),
    };
    let main_path = format!("{BIN}/_objs/app/main.o");
    let mut params = format!("-o\n{BIN}/app\n-Wl,--gc-sections\n{main_path}\n");
    let opening = "package(default_visibility = [\"//visibility:public\"])\n";
    let mut build_files = vec![opening.to_owned(); libraries.div_ceil(LIBRARIES_PER_PACKAGE)];
    for library in 0..libraries {
        let package = library / LIBRARIES_PER_PACKAGE;
        let mut paths = String::new();
        for index in members(library) {
            let source_path = format!("p{package}/c{index}.cc");
            let object_path = format!("{BIN}/p{package}/_objs/l{library}/c{index}.o");
            write(root, &source_path, chain.source(index));
            write(root, &object_path, chain.object(index));
            paths += &format!("{object_path}\n");
        }
        build_files[package] += &chain.rule(library);
        if library < chain.linked_libraries {
            params += &format!("-Wl,--start-lib\n{paths}-Wl,--end-lib\n");
        }
    }
    write_packages(root, &build_files);
    let main = object(vec![("main".into(), vec![function(0, 0)])]);
    write(root, &main_path, main);
    let deps = [label(0)];
    let binary = format!("cc_binary(name = \"app\", srcs = [\"main.cc\"], deps = {deps:?})\n");
    write(root, "BUILD", binary);
    write(root, "WORKSPACE", "");
    write(root, PARAMS, params + "-fuse-ld=lld\n");
}

/// An unbuilt checkout of XLA's size, with 2,200 sources and as many headers in 270 packages of
/// macro calls, and a log.
pub fn checkout(root: &Path) {
    let mut build_files = vec![CHECKOUT_BUILD_OPENING.to_owned(); CHECKOUT_PACKAGES];
    for index in 0..CHECKOUT_FILES {
        let deps: Vec<_> = (1..12)
            .map(|step| index + step * step * 3)
            .filter(|dep| *dep < KERNEL_FILE)
            .collect();
        write_class(root, index, &deps);
        build_files[index % CHECKOUT_PACKAGES] += &macro_call(index, &deps);
    }
    write_packages(root, &build_files);
    write(root, "build.log", [0, 10, 20, 30].map(log_entry).concat());
    write(root, "WORKSPACE", "");
    write(root, "BUILD", "");
    write(root, "defs.bzl", CHECKOUT_MACROS);
}

/// One file in ten uses `Kernel`, and all have a method with the same name as its own.
fn write_class(root: &Path, index: usize, deps: &[usize]) {
    const PARAMETERS: &str = "Executor* executor, const Spec& spec";
    let class = if index == KERNEL_FILE {
        "Kernel".to_owned()
    } else {
        format!("Unit{index}")
    };
    let statement = if index.is_multiple_of(10) {
        "  TF_ASSIGN_OR_RETURN(auto kernel, Kernel::Create(executor, spec));\n"
    } else {
        "  TF_RETURN_IF_ERROR(Verify(executor, spec.name()));\n"
    };
    let body = statement.repeat(12);
    let mut methods = vec!["Create".to_owned()];
    methods.extend((0..24).map(|number| format!("Step{number}")));

    let mut includes = String::new();
    for dep in deps {
        includes += &format!("#include \"p{}/u{dep}.h\"\n", dep % CHECKOUT_PACKAGES);
    }
    let stem = format!("p{}/u{index}", index % CHECKOUT_PACKAGES);
    let mut header = format!("{includes}namespace se {{\nclass {class} {{\n public:\n");
    let mut source = format!("#include \"{stem}.h\"\n{includes}namespace se {{\n");
    for name in methods {
        header += &format!("  absl::Status {name}({PARAMETERS}) ABSL_LOCKS_EXCLUDED(mu_);\n");
        source += &format!("absl::Status {class}::{name}({PARAMETERS}) {{\n{body}}}\n\n");
    }
    write(root, &format!("{stem}.h"), header + "};\n}\n");
    write(root, &format!("{stem}.cc"), source + "}\n");
}

fn macro_call(index: usize, deps: &[usize]) -> String {
    let labels: Vec<_> = deps
        .iter()
        .map(|dep| format!("//p{}:u{dep}", dep % CHECKOUT_PACKAGES))
        .collect();
    format!(
        r#"
gpu_library(
    name = "u{index}",
    srcs = ["u{index}.cc"],
    hdrs = ["u{index}.h"],
    deps = {labels:?} + if_gpu(["@cuda"]),
)
"#
    )
}

fn log_entry(user: usize) -> String {
    format!(
        "/usr/bin/ld: {BIN}/p{user}/libu{user}_gpu_only.a(u{user}.o): in function `f()':\n\
         u{user}.cc:(.text+0x1): undefined reference to \
         `se::Kernel::Create(se::Executor*, se::Spec const&)'\n"
    )
}
