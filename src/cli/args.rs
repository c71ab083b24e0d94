//! Commands and flags. Options that the library shares are declared, with their defaults, on its types.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::write::{ExportOptions, GridFormat};
use crate::{CompareOptions, DecomposeOptions, FitOptions, ReadOptions, SdfOptions};

/// The tightest collision shapes for a mesh, point cloud, skinned character or robot, with proof
#[derive(Parser)]
#[command(
    name = "snugfit",
    bin_name = "snugfit",
    version,
    after_help = "\
Examples:
  snugfit fit mug.obj --plot run.svg --preview mug.png
  snugfit fit arm.urdf --shape sphere --budget 60 -o spheres.yml
  snugfit decompose mug.obj -o mug.xml
  snugfit sdf mug.obj -o mug.npz
  snugfit compare meshes/ --seeds 5 -o rows.csv

Exit status: 0 done; 1 an input failed, and the others still ran; 2 wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Use this many threads [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

impl Cli {
    pub fn read(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        // Only the command in use gets its flags built, which saves a twentieth of a short run. Those flags then
        // replace its summary, so that is moved aside first.
        let keep_summary = |command: clap::Command| {
            let summary = command.get_about().cloned().unwrap_or_default();
            command.help_template(format!("{summary}\n\n{{usage-heading}} {{usage}}\n\n{{all-args}}{{after-help}}"))
        };
        Self::from_arg_matches(&Self::command().mut_subcommands(keep_summary).try_get_matches_from(arguments)?)
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Fit enclosing primitives to each part
    #[command(
        allow_negative_numbers = true,
        after_help = "\
Examples:
  snugfit fit mug.obj                              all four shapes, each proven within 1%
  snugfit fit mug.obj --shape capsule --json       the report, on one line
  snugfit fit scan.ply --shape box --gap 0.01%     a tighter proof
  snugfit fit mug.obj --method adam,pca,welzl      beside the baselines
  snugfit fit mug.obj --shape sphere --count 16    a cover of 16 spheres
  snugfit fit chair.glb --shape box --count 8 --upright
                                                   a prop that stands on the floor
  snugfit fit arm.urdf --shape capsule -o arm.xml  a robot, for MuJoCo
  snugfit fit hero.glb --ragdoll --shape capsule   a character
  snugfit fit parts/ -o fits.jsonl --resume        a folder; run it again to carry on
  snugfit fit parts/ -o 'out/{name}.obj'           one file for each input"
    )]
    Fit {
        #[command(flatten)]
        input: InputArgs,
        /// The kinds of shape, with one fit for each: sphere, cylinder, capsule, box, a comma list or all;
        /// `mixed` lets a cover choose shape by shape, and `sphere+box` among those named
        #[arg(long, value_name = "KINDS", default_value = "all", help_heading = "Fit")]
        shape: String,
        #[command(flatten)]
        options: FitOptions,
        #[command(flatten)]
        output: OutputArgs,
        /// Chart the convergence of every start, for the largest part (.svg or .png)
        #[arg(long, value_name = "FILE", help_heading = "Output")]
        plot: Option<PathBuf>,
        /// For a cover, chart excess and protrusion against the number of shapes (.svg or .png)
        #[arg(long, value_name = "FILE", help_heading = "Output")]
        curve: Option<PathBuf>,
    },
    /// Cover each part with convex hulls
    #[command(
        allow_negative_numbers = true,
        after_help = "\
Examples:
  snugfit decompose mug.obj -o mug_hulls.obj --preview hulls.png
  snugfit decompose mug.obj --tolerance 0.002 --max-hulls 16 --max-vertices 32 -o mug.xml"
    )]
    Decompose {
        #[command(flatten)]
        input: InputArgs,
        #[command(flatten)]
        options: DecomposeOptions,
        #[command(flatten)]
        output: OutputArgs,
        /// Chart excess and protrusion against the number of hulls (.svg or .png)
        #[arg(long, value_name = "FILE", help_heading = "Output")]
        curve: Option<PathBuf>,
    },
    /// Bake a signed distance grid for each part
    #[command(
        after_help = "Example:\n  snugfit sdf mug.obj --resolution 128 --gradient -o mug.npz --preview field.png"
    )]
    Sdf(SdfArgs),
    /// Answer probes from standard input, one a line, against a saved report or grid
    #[command(after_help = r#"Probes:
  {"type": "sphere", "center": [0, 0, 1], "radius": 0}
  {"type": "capsule", "a": [0, 0, 0], "b": [0, 0, 1], "radius": 0.1}
  {"type": "ray", "origin": [0, 0, 5], "direction": [0, 0, -1]}"#)]
    Query(QueryArgs),
    /// Run every method side by side: a table, rows for a notebook, and charts
    #[command(after_help = "\
Examples:
  snugfit compare mug.obj --landscape axes.png
  snugfit compare meshes/ --seeds 5 -o rows.csv --traces steps.csv --plot gaps.svg")]
    Compare(CompareArgs),
    /// Write a saved report in another format, without fitting again
    #[command(after_help = "Example:\n  snugfit export mug.json -o mug_shapes.obj")]
    Export(ExportArgs),
    /// Draw charts from a saved report
    #[command(after_help = "Example:\n  snugfit fit mug.obj --trace -o mug.json\n  snugfit plot mug.json -o run.svg")]
    Plot(PlotArgs),
    /// Print the JSON Schema of a report
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct InputArgs {
    /// Files, or folders to search
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub read: ReadOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print one report for each input, each on one line, in place of the table
    #[arg(long)]
    pub json: bool,
    /// Write a file; may be repeated. Several inputs need .jsonl, .csv, or {name} in the path
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Skip the inputs that the .jsonl output already holds, and append the rest
    #[arg(long)]
    pub resume: bool,
    /// Draw the shapes over the model (.png)
    #[arg(long, value_name = "FILE")]
    pub preview: Option<PathBuf>,
    #[command(flatten)]
    pub export: ExportOptions,
}

#[derive(Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub options: CompareOptions,
    /// Print one report for each input, each on one line, in place of the table
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Write one flat row for each run, failures included (.csv or .jsonl)
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Write one row for each step of each start (.csv or .jsonl)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub traces: Option<PathBuf>,
    /// Chart the gap against steps and time, and its distribution over meshes (.svg or .png)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub plot: Option<PathBuf>,
    /// Map the volume over axis directions, with Adam's paths (.svg or .png; {name} for several inputs)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub landscape: Option<PathBuf>,
}

#[derive(Args)]
pub struct SdfArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub options: SdfOptions,
    /// Write the grids (.npz, .vti or .vf); may be repeated. Several inputs need {name} in the path
    #[arg(short, long, value_name = "FILE", required_unless_present = "preview", help_heading = "Output")]
    pub output: Vec<PathBuf>,
    /// The format to write [default: by extension]
    #[arg(long, ignore_case = true, help_heading = "Output")]
    pub format: Option<GridFormat>,
    /// Draw the surface and three slices (.png)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub preview: Option<PathBuf>,
    /// Describe the grids of each input on one line of JSON
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

#[derive(Args)]
pub struct QueryArgs {
    /// A saved report (.json) or grid (.npz)
    pub report: PathBuf,
    /// Answer in JSON
    #[arg(long)]
    pub json: bool,
    /// A JSON object that gives part names new 4 × 4 `part_to_world` matrices
    #[arg(long, value_name = "FILE")]
    pub poses: Option<PathBuf>,
}

#[derive(Args)]
pub struct SavedArgs {
    /// A report that `-o FILE.json` wrote
    pub report: PathBuf,
    /// The model, if it is needed and has moved [default: the report's source]
    #[arg(long, value_name = "FILE")]
    pub source: Option<PathBuf>,
    /// Draw the shapes over the model (.png)
    #[arg(long, value_name = "FILE")]
    pub preview: Option<PathBuf>,
}

#[derive(Args)]
pub struct ExportArgs {
    #[command(flatten)]
    pub saved: SavedArgs,
    /// The file to write; may be repeated
    #[arg(short, long, value_name = "FILE", required_unless_present = "preview")]
    pub output: Vec<PathBuf>,
    #[command(flatten)]
    pub export: ExportOptions,
}

#[derive(Args)]
pub struct PlotArgs {
    #[command(flatten)]
    pub saved: SavedArgs,
    /// The chart (.svg or .png): every start if the report has a trace, else the stages
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["preview", "landscape", "curve"])]
    pub output: Option<PathBuf>,
    /// Map the volume over axis directions, with Adam's paths (.svg or .png)
    #[arg(long, value_name = "FILE")]
    pub landscape: Option<PathBuf>,
    /// Chart excess and protrusion against the number of shapes (.svg or .png)
    #[arg(long, value_name = "FILE")]
    pub curve: Option<PathBuf>,
    /// The part to chart [default: the largest]
    #[arg(long, value_name = "NAME")]
    pub part: Option<String>,
}
