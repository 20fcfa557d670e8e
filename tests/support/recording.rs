//! What the writer and the reader of fixtures/recorded agree on.
//!
//! | Key | Value |
//! |---|---|
//! | `execroot` | The name of the main repository's folder |
//! | `driver` | The compiler that Bazel detected |
//! | `params` | The params file of the link to explain |
//! | `undefined` | A symbol that the real linker reports for that link |
//! | `symlink` | `path -> target` |
//! | `run`, `link`, `delete` | The steps in order: a command, a good link's params file, a source folder |
//!
//! The files are Bazel's log, then those that lie under the execroot.

pub const LOG: &str = "log";

/// Ends the name of a file that the host's tools cannot make, so that its bytes are kept.
pub const HEX: &str = " (hex)";

// These stand for the paths of the machine that runs the test.
pub const WORKSPACE: &str = "$WORKSPACE";
pub const BASE: &str = "$BASE";
pub const CC: &str = "$CC";
pub const CLANG: &str = "$CLANG";

pub fn to_hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    for line in bytes.chunks(64) {
        for byte in line {
            text += &format!("{byte:02x}");
        }
        text.push('\n');
    }
    text
}

pub fn from_hex(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for line in text.lines() {
        for start in (0..line.len()).step_by(2) {
            bytes.push(u8::from_str_radix(&line[start..start + 2], 16).unwrap());
        }
    }
    bytes
}
