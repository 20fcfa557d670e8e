//! The search of the system's libraries.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Index, is_plain_function};
use crate::failure::Failure;
use crate::link::{SearchPath, SystemLibrary, Toolchain};
use crate::providers::scan::Matcher;
use crate::symbol::{Name, Symbol};

/// What a global C++ function would be called in C.
fn c_name(name: &Name) -> Option<&str> {
    (is_plain_function(name) && name.scope.is_empty()).then_some(&name.leaf.word)
}

impl Index<'_> {
    /// The libraries on the search path that export it, best first.
    pub fn system(&self, symbol: &Symbol) -> &[SystemLibrary] {
        self.exporters(&symbol.spelled)
    }

    /// The same for the C function that a global C++ one is named after.
    pub fn system_as_c(&self, symbol: &Symbol) -> &[SystemLibrary] {
        c_name(&symbol.name).map_or(&[], |name| self.exporters(name))
    }

    fn exporters(&self, spelled: &str) -> &[SystemLibrary] {
        let found = self.found.system.get_or_init(|| self.search_system());
        found.get(spelled).map_or(&[], Vec::as_slice)
    }

    fn search_system(&self) -> HashMap<String, Vec<SystemLibrary>> {
        let mut wanted = Vec::from_iter(self.unbuilt().into_iter().map(|(_, symbol)| symbol));
        let names = BTreeSet::from_iter(wanted.iter().filter_map(|symbol| c_name(&symbol.name)));
        let plain = Vec::from_iter(names.into_iter().map(Symbol::new));
        wanted.extend(&plain);
        let libraries = self.system_libraries();
        let paths: Vec<_> = libraries
            .iter()
            .map(|library| library.path.clone())
            .collect();
        let matcher = Matcher::new(wanted.iter().copied().enumerate());
        let mut found = HashMap::<_, Vec<_>>::default();
        for (number, sighting) in matcher.definitions(self.workspace, &paths) {
            if !sighting.needs_version {
                let library = libraries
                    .iter()
                    .find(|library| *library.path == *sighting.file.path);
                let own = found.entry(wanted[number].spelled.clone()).or_default();
                own.extend(library.cloned());
            }
        }
        for libraries in found.values_mut() {
            let all = libraries.clone();
            libraries.sort_by_cached_key(|library| library.rank(&all));
            libraries.dedup();
        }
        found
    }

    fn system_libraries(&self) -> Vec<SystemLibrary> {
        let replay = self.failures.iter().find_map(Failure::replay);
        let needed = replay.map_or(&[][..], |replay| &replay.needed);
        self.search_path().all(needed, &self.workspace.gaps)
    }

    /// Without the folders in `bazel-out`.
    pub(in crate::providers) fn search_path(&self) -> SearchPath {
        let workspace = self.workspace;
        if let Some(summaries) = self.summaries() {
            return summaries.search.clone();
        }
        let Some(replay) = self.failures.iter().find_map(Failure::replay) else {
            let driver = workspace
                .detected_toolchain()
                .map(|toolchain| toolchain.driver.clone());
            return Toolchain::host(driver).search;
        };
        let root = workspace.outputs.as_ref().map(|outputs| &outputs.root);
        replay
            .search
            .filtered(|folder| root.is_none_or(|root| !folder.starts_with(root)))
    }
}
