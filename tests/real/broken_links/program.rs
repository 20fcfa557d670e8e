//! The plan of a small sound program, which a way may then change.

use fastrand::Rng;

use super::build::Build;

/// How a target's objects get onto the link line.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Objects,
    Archive,
    WholeArchive,
    ThinArchive,
    StartLib,
    Shared,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Pie,
    Fixed,
    Shared,
}

/// One file, with one function that adds up some expressions.
pub struct Source {
    pub stem: String,
    pub function: String,
    declarations: Vec<String>,
    terms: Vec<String>,
}

impl Source {
    pub fn new(stem: &str, function: &str) -> Self {
        Self {
            stem: stem.to_owned(),
            function: function.to_owned(),
            declarations: Vec::new(),
            terms: vec!["0".to_owned()],
        }
    }

    pub fn text(&self) -> String {
        format!(
            "{}int {}(void) {{ return {}; }}\n",
            self.declarations.concat(),
            self.function,
            self.terms.join(" + ")
        )
    }
}

pub struct Target {
    pub name: String,
    /// The link always needs the first.
    pub sources: Vec<Source>,
    pub deps: Vec<String>,
    pub form: Form,
    pub is_pic: bool,
}

impl Target {
    fn new(name: &str, source: Source, form: Form) -> Self {
        Self {
            name: name.to_owned(),
            sources: vec![source],
            deps: Vec::new(),
            form,
            is_pic: true,
        }
    }

    pub fn function(&self) -> String {
        self.sources[0].function.clone()
    }

    pub fn declare(&mut self, code: &str) {
        self.sources[0].declarations.push(format!("{code}\n"));
    }

    pub fn evaluate(&mut self, declaration: &str, expression: &str) {
        self.declare(declaration);
        self.sources[0].terms.push(expression.to_owned());
    }

    pub fn call(&mut self, function: &str) {
        self.evaluate(&format!("int {function}(void);"), &format!("{function}()"));
    }
}

pub struct Program {
    pub random: Rng,
    pub is_cpp: bool,
    pub driver: &'static str,
    pub linker: &'static str,
    pub output: Output,
    /// The program, then at least two libraries. Each uses the next.
    pub targets: Vec<Target>,
    /// These go ahead of the inputs.
    pub flags: Vec<String>,
    /// These go after them.
    pub linkopts: Vec<String>,
    /// Scripts and other files at the workspace's root.
    pub files: Vec<(&'static str, String)>,
    /// Runs between the compiles and the link.
    pub then: Option<fn(&mut Build)>,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let app = Target::new("app", Source::new("main", "main"), Form::Objects);
        let mut program = Self {
            is_cpp: random.bool(),
            driver: random.choice(["gcc", "gcc", "g++", "clang"]).unwrap(),
            linker: random.choice(["bfd", "gold", "lld", "mold"]).unwrap(),
            output: random
                .choice([Output::Pie, Output::Pie, Output::Fixed])
                .unwrap(),
            targets: vec![app],
            flags: Vec::new(),
            linkopts: Vec::new(),
            files: Vec::new(),
            then: None,
            random,
        };
        let mut names = ["codec", "store", "clock", "table", "queue"];
        program.random.shuffle(&mut names);
        for name in &names[..program.random.usize(2..5)] {
            program.add_library(name);
        }
        for flag in ["-Wl,-no-as-needed", "-Wl,-z,relro,-z,now", "-Wl,-S"] {
            if program.random.u8(..4) != 0 {
                program.flags.push(flag.to_owned());
            }
        }
        if program.random.u8(..4) == 0 {
            program.flags.push("-Wl,--gc-sections".to_owned());
        }
        program
    }

    fn add_library(&mut self, name: &str) {
        let mut forms = vec![
            Form::Objects,
            Form::Archive,
            Form::Archive,
            Form::WholeArchive,
            Form::ThinArchive,
            Form::Shared,
        ];
        if self.linker != "bfd" {
            forms.extend([Form::StartLib; 2]);
        }
        let form = self.random.choice(forms).unwrap();
        let mut library = Target::new(name, Source::new(name, &format!("{name}_run")), form);
        if self.random.bool() {
            let helper = format!("{name}_help");
            library.call(&helper);
            library.sources.push(Source::new(&helper, &helper));
        }
        let user = self.last();
        user.call(&library.function());
        user.deps.push(name.to_owned());
        self.targets.push(library);
    }

    pub fn app(&mut self) -> &mut Target {
        &mut self.targets[0]
    }

    pub fn last(&mut self) -> &mut Target {
        self.targets.last_mut().unwrap()
    }

    pub fn any_target(&mut self) -> &mut Target {
        let index = self.random.usize(..self.targets.len());
        &mut self.targets[index]
    }

    pub fn any_library(&mut self) -> &mut Target {
        let index = self.random.usize(1..self.targets.len());
        &mut self.targets[index]
    }

    pub fn set_libraries(&mut self, form: Form) {
        for library in &mut self.targets[1..] {
            library.form = form;
        }
    }

    pub fn use_linker(&mut self, linker: &'static str) {
        self.linker = linker;
        for target in &mut self.targets {
            if linker == "bfd" && target.form == Form::StartLib {
                target.form = Form::Archive;
            }
        }
    }

    /// For a feature that few linkers have. The others still get some seeds.
    pub fn prefer_linker(&mut self, linker: &'static str) {
        if self.random.u8(..3) != 0 {
            self.use_linker(linker);
        }
    }

    pub fn linkopt(&mut self, words: &str) {
        self.linkopts.extend(words.split(' ').map(str::to_owned));
    }

    pub fn one_linkopt_of(&mut self, choices: &[&str]) {
        let words = self.random.choice(choices).unwrap();
        self.linkopt(words);
    }

    pub fn file(&mut self, name: &'static str, text: &str) {
        self.files.push((name, format!("{text}\n")));
    }

    /// Gives a declaration or a definition an unmangled name.
    pub fn c_linkage(&self, code: &str) -> String {
        if self.is_cpp {
            return format!("extern \"C\" {code}");
        }
        code.to_owned()
    }
}
