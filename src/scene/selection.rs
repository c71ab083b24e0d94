//! `--include` and `--exclude`.

use regex::{RegexSet, RegexSetBuilder};

use crate::{Error, Result};

/// Which names get a part of their own.
#[derive(Default)]
pub struct Selection {
    include: Option<RegexSet>,
    exclude: Option<RegexSet>,
    /// With nothing else to override, `include` lists the only names wanted.
    only_included: bool,
}

impl Selection {
    /// Patterns match whole names in any letter case, with `*` and `?` as in a shell.
    pub fn new(include: &[String], exclude: &[String], ragdoll: bool) -> Result<Self> {
        let compile = |name, patterns: &[String]| {
            let translate = |pattern: &String| {
                format!("^{}$", regex::escape(pattern.trim()).replace(r"\*", ".*").replace(r"\?", "."))
            };
            let set = RegexSetBuilder::new(patterns.iter().map(translate)).case_insensitive(true).build();
            set.map(Some).map_err(|_| Error::option(name, "too long", "shorter patterns"))
        };
        let only_included = !include.is_empty() && exclude.is_empty() && !ragdoll;
        Ok(Self { include: compile("include", include)?, exclude: compile("exclude", exclude)?, only_included })
    }

    pub fn insists_on(&self, name: &str) -> bool {
        self.include.iter().any(|patterns| patterns.is_match(name))
    }

    pub fn rejects(&self, name: &str) -> bool {
        !self.insists_on(name) && (self.only_included || self.exclude.iter().any(|patterns| patterns.is_match(name)))
    }
}
