use clap::Parser;
#[derive(Parser)]
struct A {
    cmd: String,
    inputs: Vec<std::path::PathBuf>,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    r: snugfit::ReadOptions,
    #[command(flatten)]
    f: snugfit::FitOptions,
}
fn main() {
    let a = A::parse();
    let mut bad = false;
    snugfit::run_files(&snugfit::find_inputs(&a.inputs), &a.r, &a.f, &Default::default(), |_, r| {
        match r {
            Ok((_, r)) => println!("{}", r.to_json()),
            Err(e) => {
                eprintln!("{e}");
                bad = true
            }
        };
        Ok(())
    })
    .unwrap();
    std::process::exit(bad as i32)
}
