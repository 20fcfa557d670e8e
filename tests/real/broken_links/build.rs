//! Writes a program's sources and makes its link's inputs, under the names that Bazel gives them.

use super::program::{Form, Output, Program, Target};
use super::site::Site;

pub const BIN: &str = "bazel-out/k8-fastbuild/bin";

/// What one target puts on the link line.
pub struct Input {
    pub words: Vec<String>,
    /// A file that the link cannot do without: the library, or else the first object.
    pub file: String,
    pub objects: Vec<String>,
}

pub struct Build {
    pub program: Program,
    pub site: Site,
    /// Empty, or a name and a slash.
    pub package: &'static str,
    /// In the order of the targets, unless a way changes that.
    pub inputs: Vec<Input>,
}

impl Build {
    pub fn new(mut program: Program) -> Self {
        let mut build = Self {
            site: Site::random(&mut program.random),
            package: program.random.choice(["", "tool/"]).unwrap(),
            program,
            inputs: Vec::new(),
        };
        build.write_sources();
        let targets = &build.program.targets;
        build.inputs = targets.iter().map(|target| build.make(target)).collect();
        if let Some(then) = build.program.then {
            then(&mut build);
        }
        build
    }

    pub fn run(&self, line: &str) {
        self.site.execroot.run(line).exits(0);
    }

    pub fn output_path(&self, name: &str) -> String {
        format!("{BIN}/{}{name}", self.package)
    }

    pub fn program_name(&self) -> &'static str {
        match self.program.output {
            Output::Shared => "libapp.so",
            Output::Pie | Output::Fixed => "app",
        }
    }

    fn rule_name<'a>(&self, target: &'a Target) -> &'a str {
        if target.name == "app" {
            return self.program_name();
        }
        &target.name
    }

    fn file_name(&self, stem: &str) -> String {
        let extension = if self.program.is_cpp { "cc" } else { "c" };
        format!("{stem}.{extension}")
    }

    pub fn source_path(&self, stem: &str) -> String {
        format!("{}{}", self.package, self.file_name(stem))
    }

    fn write_sources(&self) {
        let workspace = &self.site.workspace;
        workspace.write_all(&self.program.files);
        let mut rules = String::new();
        for target in &self.program.targets {
            for source in &target.sources {
                workspace.write(self.source_path(&source.stem), source.text());
            }
            rules += &self.rule(target);
        }
        workspace.write(format!("{}BUILD", self.package), rules);
        self.site.plant();
    }

    fn rule(&self, target: &Target) -> String {
        let stems = target.sources.iter().map(|source| &source.stem);
        let srcs: Vec<_> = stems.map(|stem| self.file_name(stem)).collect();
        let deps: Vec<_> = target.deps.iter().map(|dep| format!(":{dep}")).collect();
        let name = self.rule_name(target);
        let mut kind = "cc_library";
        let mut attributes = format!("name = {name:?}, srcs = {srcs:?}, deps = {deps:?}");
        if !target.is_pic {
            attributes += ", copts = [\"-fno-pic\"]";
        }
        if target.name == "app" {
            kind = "cc_binary";
            attributes += &format!(", linkopts = {:?}", self.program.linkopts);
            if self.program.output == Output::Shared {
                attributes += ", linkshared = True";
            }
        } else if matches!(target.form, Form::Objects | Form::WholeArchive) {
            attributes += ", alwayslink = True";
        }
        format!("{kind}({attributes})\n")
    }

    fn compile(&self, target: &Target) -> Vec<String> {
        let folder = self.output_path(&format!("_objs/{}", self.rule_name(target)));
        std::fs::create_dir_all(self.site.execroot.root.join(&folder)).unwrap();
        let compiler = self.program.driver.replace("g++", "gcc");
        let pic = if target.is_pic { "-fPIC" } else { "-fno-pic" };
        let mut objects = Vec::new();
        for source in &target.sources {
            let object = format!("{folder}/{}.pic.o", source.stem);
            let source = self.source_path(&source.stem);
            self.run(&format!(
                "{compiler} {pic} -ffunction-sections -c {source} -o {object}"
            ));
            objects.push(object);
        }
        objects
    }

    fn make(&self, target: &Target) -> Input {
        let objects = self.compile(target);
        let members = objects.join(" ");
        let library = self.output_path(&format!("lib{}", target.name));
        let (file, words) = match target.form {
            Form::Objects => (objects[0].clone(), members),
            Form::StartLib => {
                let words = format!("-Wl,--start-lib {members} -Wl,--end-lib");
                (objects[0].clone(), words)
            }
            Form::Archive => {
                self.run(&format!("ar rcsD {library}.a {members}"));
                (format!("{library}.a"), format!("{library}.a"))
            }
            Form::ThinArchive => {
                self.run(&format!("ar rcsDT {library}.a {members}"));
                (format!("{library}.a"), format!("{library}.a"))
            }
            Form::WholeArchive => {
                self.run(&format!("ar rcsD {library}.lo {members}"));
                let words = format!("-Wl,-whole-archive {library}.lo -Wl,-no-whole-archive");
                (format!("{library}.lo"), words)
            }
            Form::Shared => {
                let file = format!("{library}.so");
                self.run(&format!("gcc -shared -o {file} {members}"));
                let words = self.name_shared(target, &file);
                (file, words)
            }
        };
        Input {
            words: words.split(' ').map(str::to_owned).collect(),
            file,
            objects,
        }
    }

    /// In the root package by its path, and elsewhere through `_solib_k8`, so that both occur.
    fn name_shared(&self, target: &Target, file: &str) -> String {
        if self.package.is_empty() {
            return file.to_owned();
        }
        let escaped = format!("{}lib{}", self.package.replace('/', "_S"), target.name);
        let execroot = &self.site.execroot;
        let link = format!("{BIN}/_solib_k8/lib{escaped}.so");
        execroot.symlink(link, execroot.root.join(file));
        format!("-L{BIN}/_solib_k8 -l{escaped}")
    }
}
