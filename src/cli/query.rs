//! `snugfit query`: one probe a line in, one answer a line out.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rayon::prelude::*;

use super::args::QueryArgs;
use super::terminal::Terminal;
use crate::files::read_bytes;
use crate::probe::{Answer, Probe, Target};
use crate::read::text;
use crate::text::digits;
use crate::text::to_json;
use crate::{Error, Pose, Result, Vector};

/// A hull of a million vertices fits.
const LONGEST_LINE: u64 = 256 << 20;

fn read_poses(path: &Path) -> Result<BTreeMap<String, Pose>> {
    let bytes = read_bytes(path).map_err(|cause| Error::read(path, cause))?;
    serde_json::from_str(&text::decode(&bytes))
        .map_err(|error| Error::read(path, format_args!("expected part names, each with a 4 × 4 matrix: {error}")))
}

fn for_people(answer: &Answer) -> String {
    let listed = |vector: &Vector| <[f64; 3]>::from(*vector).map(digits).join(" ");
    crate::text::printable(&match answer {
        Answer::Contact { part, distance, point, normal } => {
            format!("{part}: distance {}, point {}, normal {}", digits(*distance), listed(point), listed(normal))
        }
        Answer::Ray { t: Some(t), part: Some(part), normal: Some(normal) } => {
            format!("{part}: hit at t = {}, normal {}", digits(*t), listed(normal))
        }
        Answer::Ray { .. } => "miss".into(),
    })
}

pub fn run(arguments: &QueryArgs, terminal: &Terminal) -> Result<()> {
    let mut target = Target::load(&arguments.report)?;
    if let Some(path) = &arguments.poses {
        target
            .set_poses(read_poses(path)?.iter().map(|(name, pose)| (name.as_str(), *pose)))
            .map_err(|error| Error::read(path, error))?;
    }
    let standard_input = Path::new("standard input");
    let (mut input, mut number) = (BufReader::with_capacity(1 << 20, std::io::stdin()), 0);
    loop {
        // Whatever has arrived is answered together, and at once: the asker may be waiting for it.
        let mut lines = Vec::new();
        while lines.is_empty() || input.buffer().contains(&b'\n') {
            let mut line = Vec::new();
            if input
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .map_err(|error| Error::read(standard_input, error))?
                == 0
            {
                return Ok(());
            }
            number += 1;
            lines.push((number, line));
        }
        let answer = |(number, line): &(usize, Vec<u8>)| {
            let line = Some(text::decode(line)).filter(|line| !line.trim().is_empty())?;
            let answer = Probe::from_json(&line).and_then(|probe| target.answer(&probe));
            let written = answer.map(|answer| if arguments.json { to_json(&answer) } else { for_people(&answer) });
            Some(written.map_err(|error| Error::read(standard_input, format_args!("line {number}: {error}"))))
        };
        let mut output = String::new();
        for result in lines.par_iter().with_min_len(64).filter_map(answer).collect::<Vec<_>>() {
            let failed = |error: Error| {
                if arguments.json {
                    serde_json::json!({ "error": error.to_string() }).to_string()
                } else {
                    "error".into()
                }
            };
            output.extend([result.inspect_err(|error| terminal.fail(error)).unwrap_or_else(failed), "\n".into()]);
        }
        terminal.print(&output)?;
    }
}
