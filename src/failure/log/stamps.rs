//! What a CI system, a container's build or a quotation puts ahead of each line.

use super::pattern;

#[derive(Default)]
pub struct Stamps {
    /// What stood ahead of Bazel's latest error about a target, or its closing line, after any stamp of a known shape.
    learned: String,
}

impl Stamps {
    /// The line's stamp, which may be empty, and the rest of it with its indent.
    pub fn split<'a>(&mut self, line: &'a str) -> (&'a str, &'a str) {
        let rest = &line[known_length(line)..];
        // A wrap may have cut the BUILD file's path short.
        if (rest.contains("ERROR: ") || rest.contains("INFO: Build completed"))
            && let Some(found) =
                pattern!(r"^(|.{0,64}?(?:. |\t))(?:ERROR: (?:\S*BUILD(?:\.bazel)?:[0-9]|/\S+$)|INFO: Build completed)")
                    .captures(rest)
        {
            found[1].clone_into(&mut self.learned);
        }
        let rest = rest.strip_prefix(&self.learned).unwrap_or(rest);
        line.split_at(line.len() - rest.len())
    }
}

/// Of the stamps that change from line to line.
fn known_length(line: &str) -> usize {
    const TIME: &str = r"[\[(]?(?:[0-9]{4}-[0-9]{2}-[0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{4,5})?[\])]?";
    /// `gh run view --log` names the job and the step first.
    const JOB: &str = r"[^\t]+\t[^\t]+\t";
    /// Its summary of a failed step leaves the step's number out.
    const DOCKER: &str = r"(?:#[0-9]+ )?[0-9]+\.[0-9]+";
    let stamps = pattern!(format!(r"^(?:(?:(?:{JOB})?{TIME}|{DOCKER})(?: |$))+"));
    stamps.find(line).map_or(0, |found| found.end())
}
