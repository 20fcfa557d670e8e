//! Which of a file's names rest on a guess, so that the guess follows them into the files that load them.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct GuessedNames {
    pub guessed: BTreeSet<String>,
    /// Loaded from a file that is not on disk.
    pub opaque: BTreeSet<String>,
    /// For each statement, the names that it assigns and those that it reads.
    statements: Vec<(BTreeSet<String>, BTreeSet<String>)>,
}

impl GuessedNames {
    pub fn add_statement(
        &mut self,
        assigned: BTreeSet<String>,
        read: BTreeSet<String>,
        has_guessed: bool,
    ) {
        if has_guessed {
            self.guessed.extend(assigned.iter().cloned());
        }
        self.statements.push((assigned, read));
    }

    /// Freezing a file settles its functions' tests of opaque names, and does not tell which function had one.
    pub fn finish(mut self, has_guessed_in_freezing: bool) -> BTreeSet<String> {
        let mut sources = self.guessed.clone();
        if has_guessed_in_freezing {
            sources.append(&mut self.opaque);
        }
        // A function may read a name that is assigned further down.
        while !sources.is_empty() {
            let readers = self
                .statements
                .extract_if(.., |(_, read)| !read.is_disjoint(&sources));
            sources = readers.flat_map(|(assigned, _)| assigned).collect();
            self.guessed.extend(sources.iter().cloned());
        }
        self.guessed
    }
}
