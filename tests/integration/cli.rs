//! Runs the program in a folder of its own.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use snugfit::{ReadOptions, Report, Scene};

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write(name, contents);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The names in a folder, in order.
    pub fn listing(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Reads a file through the library.
    #[track_caller]
    pub fn load(&self, name: &str, options: &ReadOptions) -> Scene {
        snugfit::load(self.path(name), options).unwrap_or_else(|error| panic!("{error}"))
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snugfit"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("ROS_PACKAGE_PATH").env_remove("AMENT_PREFIX_PATH");
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &str, input: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        Run::of(self.command(arguments).stdin(file))
    }

    /// The report of a run that must succeed.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Report {
        self.run(&format!("{arguments} --json")).ok().reports().remove(0)
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }

    /// The run ended with `code`, and one line of error that holds each of `words`.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Self {
        let errors: Vec<_> = self.stderr.lines().filter(|line| line.starts_with("error")).collect();
        assert!(self.code == Some(code) && errors.len() == 1 && !self.stderr.contains("panicked"), "{self:?}");
        assert!(words.iter().all(|word| errors[0].contains(word)), "{words:?} are not all in {self:?}");
        self
    }

    /// The run succeeded, and its only line on standard error is a note that holds each of `words`.
    #[track_caller]
    pub fn notes(self, words: &[&str]) -> Self {
        assert!(self.stderr.lines().count() == 1 && self.stderr.starts_with("note: "), "{self:?}");
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} are not all in {self:?}");
        self.ok()
    }

    /// The run succeeded, and had nothing to say.
    #[track_caller]
    pub fn quiet(self) -> Self {
        assert_eq!(self.stderr, "");
        self.ok()
    }

    pub fn reports(&self) -> Vec<Report> {
        self.stdout.lines().map(|line| Report::from_json(line).unwrap()).collect()
    }
}

pub fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The program refuses the file in one line, which names it and holds each of `words`.
#[track_caller]
pub fn assert_refused(name: &str, contents: impl AsRef<[u8]>, words: &[&str]) {
    let run =
        Folder::with(name, contents).run(&format!("fit {name} --method pca")).fails(1, &[&[name], words].concat());
    assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
}

/// The points of a file that is read as one part.
#[track_caller]
pub fn points_of(name: &str, contents: impl AsRef<[u8]>) -> Vec<snugfit::Point> {
    let scene = Folder::with(name, contents).load(name, &ReadOptions::default());
    assert_eq!(scene.parts.len(), 1);
    scene.parts[0].mesh.vertices().into()
}
