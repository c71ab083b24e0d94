//! `--include` and `--exclude`.

use regex::{RegexSet, RegexSetBuilder};

use crate::{Error, Result};

/// Which names get a part of their own.
#[derive(Default)]
pub struct Selection {
    include: Option<Patterns>,
    exclude: Option<Patterns>,
    /// With nothing else to override, `include` lists the only names wanted.
    only_included: bool,
}

struct Patterns {
    flag: &'static str,
    typed: Vec<String>,
    set: RegexSet,
}

impl Patterns {
    fn new(flag: &'static str, typed: &[String]) -> Result<Option<Self>> {
        if typed.is_empty() {
            return Ok(None);
        }
        let translate =
            |pattern: &String| format!("^{}$", regex::escape(pattern.trim()).replace(r"\*", ".*").replace(r"\?", "."));
        let set = RegexSetBuilder::new(typed.iter().map(translate)).case_insensitive(true).build();
        let set = set.map_err(|_| Error::option(flag, "too long", "shorter patterns"))?;
        Ok(Some(Self { flag, typed: typed.into(), set }))
    }
}

impl Selection {
    /// Patterns match whole names in any letter case, with `*` and `?` as in a shell.
    pub fn new(include: &[String], exclude: &[String], ragdoll: bool) -> Result<Self> {
        Ok(Self {
            include: Patterns::new("include", include)?,
            exclude: Patterns::new("exclude", exclude)?,
            only_included: !include.is_empty() && exclude.is_empty() && !ragdoll,
        })
    }

    pub fn insists_on(&self, name: &str) -> bool {
        self.include.iter().any(|patterns| patterns.set.is_match(name))
    }

    pub fn rejects(&self, name: &str) -> bool {
        let is_excluded = self.exclude.iter().any(|patterns| patterns.set.is_match(name));
        !self.insists_on(name) && (self.only_included || is_excluded)
    }

    /// A line for each pattern that matches none of `names`.
    pub fn unmatched(&self, names: &[&str]) -> Vec<String> {
        let mut lines = Vec::new();
        for Patterns { flag, typed, set } in self.include.iter().chain(&self.exclude) {
            let matched: foldhash::HashSet<usize> = names.iter().flat_map(|name| set.matches(name)).collect();
            for (_, pattern) in typed.iter().enumerate().filter(|(index, _)| !matched.contains(index)) {
                lines.push(format!("`--{flag} {pattern}` matches none of {}", crate::text::some_of(names)));
            }
        }
        lines
    }
}
