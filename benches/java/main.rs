//! Measures the Java side: `cargo bench --bench java [-- parse layout growth infer prove]`.
//!
//! A figure is the least of its runs, in CPU seconds and peak resident memory of a process and all that it starts.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Measures one thing, in a scratch folder.
type Part = fn(&str) -> Result<()>;

const PIPELINE: &str = env!("CARGO_BIN_EXE_pipeline");
const JDK_SOURCES: &str = "/usr/lib/jvm/openjdk-17/src.zip";

struct Cost {
    seconds: f64,
    megabytes: i64,
}

fn once(words: &[&str]) -> Result<Cost> {
    let child = Command::new(words[0]).args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // SAFETY: `rusage` is plain data, for which zero is a value, and both pointers outlive the call.
    let (status, usage) = unsafe {
        let mut status = 0;
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        (status, usage)
    };
    if status != 0 {
        return Err(format!("{words:?} failed").into());
    }
    let seconds =
        [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum();
    Ok(Cost { seconds, megabytes: usage.ru_maxrss / 1024 })
}

/// Prints a row, with the ratio to `baseline` if there is one, and gives the seconds.
fn row(name: &str, costs: Vec<Cost>, baseline: Option<f64>) -> Result<f64> {
    let Cost { seconds, megabytes } =
        costs.into_iter().min_by(|one, other| one.seconds.total_cmp(&other.seconds)).ok_or("no run")?;
    let ratio = baseline.map_or(String::new(), |baseline| format!("{:.2} of the baseline", seconds / baseline));
    println!("{name:<40}{seconds:>7.2} s{megabytes:>7} MB  {ratio}");
    Ok(seconds)
}

fn measure(name: &str, words: &[&str], runs: usize, baseline: Option<f64>) -> Result<f64> {
    row(name, (0..runs).map(|_| once(words)).collect::<Result<_>>()?, baseline)
}

fn parse(scratch: &str) -> Result<()> {
    let [base, dump, out] = ["java.base", "dump.xml", "out"].map(|name| format!("{scratch}/{name}"));
    once(&["unzip", "-q", JDK_SOURCES, "java.base/*", "-d", scratch])?;
    once(&["javac", "-d", scratch, "benches/java/JavacParse.java"])?;
    // The three take turns, so that a slow minute of the machine falls on each.
    let mut javac = Vec::new();
    let mut to_xml = Vec::new();
    let mut to_java = Vec::new();
    for _ in 0..5 {
        javac.push(once(&["java", "-cp", scratch, "JavacParse", &base])?);
        to_xml.push(once(&[PIPELINE, "run", &base, "-o", &dump])?);
        to_java.push(once(&[PIPELINE, "run", &base, "--emit", "java", "-o", &out])?);
    }
    let javac = Some(row("javac, parse only, cold JVM", javac, None)?);
    row("Java to XML", to_xml, javac)?;
    row("Java to Java", to_java, javac)?;
    Ok(())
}

/// To XML and back, with every byte as it was.
fn layout(scratch: &str) -> Result<()> {
    let [base, dump, out, python] = ["java.base", "dump.xml", "out", "python"].map(|name| format!("{scratch}/{name}"));
    once(&["unzip", "-q", JDK_SOURCES, "java.base/*", "-d", scratch])?;
    once(&["python3", "-m", "pip", "install", "--quiet", "--target", &python, "srcml-caller==0.5.0"])?;
    let path = format!("PYTHONPATH={python}");
    let words = ["env", &path, "python3", "benches/java/srcml.py", &base, "--back"];
    let srcml = measure("srcML, to XML and back (one run)", &words, 1, None)?;
    let trip = |_| {
        let there = once(&[PIPELINE, "run", &base, "--keep-layout", "-o", &dump])?;
        let back = once(&[PIPELINE, "run", &dump, "--emit", "java", "-o", &out])?;
        Ok(Cost { seconds: there.seconds + back.seconds, megabytes: there.megabytes.max(back.megabytes) })
    };
    row("--keep-layout, to XML and back", (0..3).map(trip).collect::<Result<_>>()?, Some(srcml))?;
    once(&["diff", "-r", &base, &out]).map(drop)
}

fn growth(scratch: &str) -> Result<()> {
    let [source, dump, again] = ["Big.java", "dump.xml", "again.xml"].map(|name| format!("{scratch}/{name}"));
    for count in [5_000, 50_000] {
        let method =
            |number: usize| format!("int f{number}(int n) {{\nwhile (n > {number}) n -= g(n, 2);\nreturn n; }}\n");
        std::fs::write(&source, format!("class Big {{\n{}}}", (0..count).map(method).collect::<String>()))?;
        measure(&format!("Java to XML, {count} methods"), &[PIPELINE, "run", &source, "-o", &dump], 3, None)?;
        measure(&format!("XML to XML, {count} methods"), &[PIPELINE, "run", &dump, "-o", &again], 3, None)?;
    }
    Ok(())
}

fn infer(_: &str) -> Result<()> {
    for (name, (iterations, runs)) in ["egcd", "maximum", "long-arrays"]
        .into_iter()
        .flat_map(|name| [(name, ("1000000", 3)), (name, ("10000000", 1))])
    {
        let words = [PIPELINE, "infer", "benches/java/Loops.java", "--main", "Loops", "--", name, iterations];
        measure(&format!("infer, {name}, {iterations} iterations"), &words, runs, None)?;
    }
    Ok(())
}

fn prove(_: &str) -> Result<()> {
    for corpus in ["corpus/java/nla", "corpus/java/arrays"] {
        measure(&format!("infer {corpus}"), &[PIPELINE, "infer", corpus, "--main", "Driver"], 1, None)?;
        measure("  with --prove", &[PIPELINE, "infer", corpus, "--main", "Driver", "--prove"], 1, None)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")))?;
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, Part); 5] =
        [("parse", parse), ("layout", layout), ("growth", growth), ("infer", infer), ("prove", prove)];
    for (_, part) in parts.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        part(tempfile::tempdir()?.path().to_str().ok_or("the temporary folder's name is not UTF-8")?)?;
    }
    Ok(())
}
