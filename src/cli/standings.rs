//! The comparison of methods, for people.

use itertools::Itertools;

use crate::report::summary::{aligned, duration, percent};
use crate::text::{digits, printable};
use crate::{Kind, Row};

type Key = (Option<Kind>, Option<&'static str>);

/// Volume, gap and seconds of each run, by kind and method in the order first met.
#[derive(Default)]
pub struct Standings {
    runs: Vec<(Key, Vec<[Option<f64>; 3]>)>,
    pub parts: usize,
}

impl Standings {
    pub fn of_each_part(rows: &[Row]) -> String {
        let table = |rows: &[Row]| {
            let mut standings = Self::default();
            standings.add(rows);
            standings.table(&printable(&format!("{}: {}", rows[0].source, rows[0].part.as_deref().unwrap_or_default())))
        };
        rows.chunk_by(|a, b| a.part == b.part).map(table).collect()
    }

    pub fn add(&mut self, rows: &[Row]) {
        self.parts += rows.chunk_by(|a, b| a.part == b.part).count();
        for row in rows {
            let (key, run) = ((row.shape, row.method), [row.volume, row.gap, row.seconds]);
            match self.runs.iter_mut().find(|(known, _)| *known == key) {
                Some((_, runs)) => runs.push(run),
                None => self.runs.push((key, vec![run])),
            }
        }
    }

    /// Medians over parts and seeds, and the worst gap where there are several.
    pub fn table(&self, title: &str) -> String {
        let mut lines =
            vec![["shape", "method", "volume", "gap to bound", "worst gap", "time"].map(String::from).to_vec()];
        for ((kind, method), runs) in &self.runs {
            let sorted =
                |column: usize| runs.iter().filter_map(|run| run[column]).sorted_by(f64::total_cmp).collect_vec();
            let median = |column: usize| sorted(column).get(sorted(column).len() / 2).copied();
            lines.push(vec![
                kind.map(Kind::name).unwrap_or_default().into(),
                method.unwrap_or_default().into(),
                median(0).filter(|_| self.parts == 1).map(digits).unwrap_or_default(),
                median(1).map(percent).unwrap_or_default(),
                sorted(1).pop().filter(|_| runs.len() > 1).map(percent).unwrap_or_default(),
                median(2).map(duration).unwrap_or_default(),
            ]);
        }
        format!("{title}\n{}\n", aligned(&lines, 2))
    }
}
