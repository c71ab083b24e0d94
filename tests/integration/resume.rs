//! `--resume`, signals and pipes: finished work is never lost, repeated or taken for other work.

use itertools::Itertools;

use crate::batch::{parts, sources};
use crate::cli::{Folder, Run, json_lines};
use crate::models;

#[test]
fn resuming_does_only_what_is_missing() {
    let folder = parts(4);
    let (good, fit) = (folder.text("parts/01.obj"), "fit parts --method pca -o all.jsonl --resume");
    folder.write("parts/01.obj", "");
    folder.run(fit).fails(1, &["01.obj"]);
    let first = folder.text("all.jsonl");
    folder.write("all.jsonl", &first[..first.len() - 40]);
    folder.write("parts/01.obj", good);
    let run = folder.run(&format!("{fit} --json")).ok();
    assert_eq!(sources(&run.stdout), "parts/01.obj parts/03.obj");
    assert_eq!(sources(&folder.text("all.jsonl")), "parts/00.obj parts/02.obj parts/01.obj parts/03.obj");
}

#[test]
fn resuming_refuses_other_options_and_other_files() {
    let folder = parts(1);
    let fit = |flags: &str| folder.run(&format!("fit parts --method pca -o all.jsonl {flags}"));
    for (flags, setting) in
        [("--margin 1", "margin"), ("--split islands", "split"), ("--min-spacing 1%", "min_spacing")]
    {
        fit(flags).ok();
        let before = folder.text("all.jsonl");
        fit("--resume").fails(1, &[setting, "same options"]);
        fit(&format!("--resume {flags}")).ok();
        assert_eq!(folder.text("all.jsonl"), before);
    }
    folder.write("all.jsonl", "{\"note\": 1}\n");
    fit("--resume").fails(1, &["line 1"]);
    assert_eq!(folder.text("all.jsonl"), "{\"note\": 1}\n");

    let robot = models::robot();
    (0..2).for_each(|_| _ = robot.run("fit arm --method pca -o all.jsonl --resume").ok());
    assert_eq!(robot.text("all.jsonl").lines().count(), 2);
}

#[test]
#[cfg(unix)]
fn signals_leave_whole_lines_and_no_other_file() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        interrupt_and_resume(signal, status);
    }
}

#[cfg(unix)]
fn interrupt_and_resume(signal: &str, status: i32) {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};
    // These reports are more than a pipe holds, so the program cannot finish before it is read.
    let (folder, fit) = (parts(400), "fit parts --method pca --json -o all.jsonl -o parts/{name}_fit.stl --resume");
    let mut child = folder.command(fit).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut output, mut printed) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut printed).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
    output.read_to_string(&mut printed).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(status));
    assert_eq!(folder.listing("parts").len(), 400 + json_lines(&folder.text("all.jsonl")).len());
    for lines in [printed, folder.text("all.jsonl")] {
        assert!(lines.ends_with('\n') && json_lines(&lines).len() < 400);
    }
    folder.run(fit).ok();
    assert_eq!(json_lines(&folder.text("all.jsonl")).iter().map(|line| &line["source"]).dedup().count(), 400);
}

#[test]
fn a_new_input_never_takes_the_files_of_a_finished_one() {
    let folder = Folder::new();
    for input in ["in/c/part.obj", "in/b/PART.obj", "in/a/part.obj", "in/part_2.obj"] {
        folder.write(input, models::obj(&models::bar()));
        folder.run("fit in --method pca -o done.jsonl -o out/{name}.json --resume").ok();
    }
    let written = folder.listing("out").iter().map(|name| folder.text(&format!("out/{name}"))).join("");
    assert_eq!(sources(&written).split(' ').unique().count(), 4);

    let folder = parts(2);
    let fit = |input: &str| folder.run(&format!("fit parts/{input} --method pca -o done.jsonl -o one.json --resume"));
    fit("00.obj").ok();
    fit("01.obj").fails(1, &["one.json", "{name}"]);
    assert_eq!(sources(&folder.text("one.json")), "parts/00.obj");
}

#[test]
fn one_command_does_not_resume_another() {
    let folder = Folder::with("a.obj", models::obj(&models::bar()));
    for [first, second] in [["fit --count 2", "decompose"], ["decompose", "fit --count 2"]] {
        folder.run(&format!("{first} a.obj --tolerance 2% -o done.jsonl")).ok();
        let before = folder.text("done.jsonl");
        folder.run(&format!("{second} a.obj --tolerance 2% -o done.jsonl --resume")).fails(1, &["another command"]);
        assert_eq!(folder.text("done.jsonl"), before);
    }
}

#[test]
fn an_input_is_known_by_any_path_and_from_any_folder() {
    let folder = parts(2);
    for input in ["parts ./parts", "./parts/", "parts/../parts", folder.path("parts").to_str().unwrap()] {
        folder.run(&format!("fit {input} --method pca -o done.jsonl --resume")).ok();
    }
    let from = |place: &str, input: &str| {
        Run::of(
            folder
                .command(&format!("fit {input} --method pca -o ../done.jsonl --resume"))
                .current_dir(folder.path(place)),
        )
    };
    from("parts", ".").notes(&["2 of 2"]);
    folder.write("other/parts/00.obj", models::obj(&models::bar()));
    from("other", "parts").notes(&["0 of 1"]);
    assert_eq!(folder.text("done.jsonl").lines().count(), 3);
}

#[test]
fn outputs_among_the_inputs_are_not_read() {
    let folder = Folder::with("in/a.obj", models::obj(&models::bar()));
    folder.write("in/b.obj", models::obj(&models::bar()));
    for _ in 0..2 {
        folder.run("decompose in -o done.jsonl -o in/{name}.urdf -o in/{name}_new.obj --resume").ok();
    }
    let again =
        |outputs: &str| folder.run(&format!("decompose in/a.obj in/a_new.obj -o done.jsonl {outputs} --resume"));
    again("-o in/{name}_new.obj").notes(&["1 of 1", "their outputs"]);
    again("-o in/{name}.xml").fails(1, &["same outputs"]);
    assert_eq!(sources(&folder.text("done.jsonl")), "in/a.obj in/b.obj");
}

#[test]
fn a_journal_of_the_first_release_resumes() {
    let folder = parts(2);
    let fit = "fit parts --method pca -o done.jsonl -o parts/{name}_new.obj --resume";
    folder.run(fit).ok();
    let mut lines = json_lines(&folder.text("done.jsonl"));
    for line in &mut lines {
        line.as_object_mut().unwrap().remove("files");
        line["settings"]
            .as_object_mut()
            .unwrap()
            .retain(|name, _| !["scale", "up", "mesh_up", "solid", "weigh"].contains(&&**name));
    }
    folder.write("done.jsonl", lines.iter().join("\n"));
    folder.run(fit).notes(&["2 of 2"]);
    folder.run(&format!("{fit} --scale 2")).fails(1, &["scale"]);
}

#[test]
fn a_closed_pipe_does_not_cut_files_short() {
    use std::process::Stdio;
    let folder = parts(60);
    for (command, rows) in [("fit --method pca", 60), ("compare --steps 1 --starts 1", 5 * 60)] {
        let mut command = folder.command(&format!("{command} parts --shape sphere --json -o all.jsonl"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success());
        assert_eq!(json_lines(&folder.text("all.jsonl")).len(), rows);
    }
}
