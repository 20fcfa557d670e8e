//! A checkout with no outputs, and the log of a link that failed in it.

use serde_json::Value;

use crate::support::{BIN, Folder, Run, list};

pub struct Checkout {
    pub folder: Folder,
}

impl Checkout {
    /// `lib.cc` defines `Lib()`. `//:app` has failed for want of it, in `main.cc`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = Folder::new();
        folder
            .write("MODULE.bazel", "")
            .write("lib.cc", LIB)
            .write("main.cc", "int Lib();\nint main() { return Lib(); }\n")
            .write_all(files);
        Self { folder }.failing("app/main.o", "Lib()")
    }

    /// `object` is from the root package's `_objs`.
    pub fn failing(self, object: &str, symbol: &str) -> Self {
        let header = "ERROR: /w/BUILD:1:10: Linking app failed: (Exit 1): gcc failed: error executing command (from target //:app) gcc";
        self.folder.write("build.log", format!("{header}\n{BIN}/_objs/{object}:x.cc:function f: error: undefined reference to '{symbol}'\n"));
        self
    }

    pub fn with_log(self, log: &str) -> Self {
        self.folder.write("build.log", log);
        self
    }

    pub fn causes(&self) -> Vec<String> {
        let findings = self.explain("").findings();
        let causes = findings
            .iter()
            .map(|finding| finding["cause"].as_str().unwrap());
        causes.map(str::to_owned).collect()
    }

    pub fn explain(&self, flags: &str) -> Run {
        self.folder
            .run(&format!(
                "linkdoc explain --format json build.log -- {flags}"
            ))
            .exits(1)
    }

    pub fn fixes(&self, flags: &str) -> Vec<Value> {
        list(&self.explain(flags).findings()[0]["fixes"]).to_vec()
    }

    /// The first fix, as `kind safety target dep`.
    pub fn first_fix(&self) -> String {
        let fix = &self.fixes("")[0];
        let parts = ["kind", "safety", "target", "dep"].map(|key| fix[key].as_str());
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }

    /// The reason against the first edit, which `linkdoc fix` must then not make.
    pub fn reason(&self) -> String {
        let before = self.folder.read("BUILD");
        let fixes = self.fixes("");
        assert!(
            fixes.iter().all(|fix| fix["safety"] != "safe"),
            "{fixes:#?}"
        );
        assert_eq!(self.fixed(1), before);
        let reason = fixes.iter().find_map(|fix| fix["reason"].as_str());
        reason.unwrap_or_else(|| panic!("{fixes:#?}")).to_owned()
    }

    /// The flags that it advises, given those of the build.
    pub fn advised_flags(&self, flags: &str) -> Vec<String> {
        let all = self
            .fixes(flags)
            .into_iter()
            .flat_map(|fix| list(&fix["flags"]).to_vec());
        all.map(|flag| flag.as_str().unwrap().to_owned()).collect()
    }

    /// The root BUILD file after `linkdoc fix`.
    pub fn fixed(&self, exit_code: i32) -> String {
        self.folder.run("linkdoc fix build.log").exits(exit_code);
        self.folder.read("BUILD")
    }
}

/// The log of a compile of `//:app` that stopped at an `#include`.
pub fn missing_header(source: &str, line: usize, header: &str) -> String {
    format!(
        "ERROR: /w/BUILD:2:10: Compiling {source} failed: (Exit 1): gcc failed: error executing CppCompile command (from target //:app) gcc\n\
         {source}:{line}:10: fatal error: {header}: No such file or directory\n"
    )
}

pub const LIB: &str = "int Lib() { return 0; }\n";
pub const APP: &str = "cc_binary(name = \"app\", srcs = [\"main.cc\"])\n";
pub const LIBRARY: &str = "cc_library(name = \"lib\", srcs = [\"lib.cc\"])\n";
pub const PUBLIC_LIBRARY: &str =
    "cc_library(name = \"lib\", srcs = [\"lib.cc\"], visibility = [\"//visibility:public\"])\n";
