//! `pipeline simulate`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Exit, Format};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::input::classify;
use crate::driver::manager::Manager;
use crate::driver::{Context, Settings, output};
use crate::ir::view::{self, NoteKind, Tables, View};
use crate::passes::tables::walk::{Walk, by_events, walk};
use crate::report;

#[derive(clap::Args)]
#[group(id = "simulate")]
pub(super) struct Arguments {
    /// A file or a folder; further files of the design may follow it
    #[arg(value_name = "DESIGN")]
    design: PathBuf,
    /// Events, `wait:100ms`, or the `replay` words of a trace [default: ask, on a terminal]
    #[arg(value_name = "EVENT")]
    words: Vec<String>,
    /// How to print the run
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    settings: Settings,
}

pub(super) fn run(arguments: Arguments, context: &mut Context) -> Result<Exit> {
    let Arguments { design, mut words, format, settings } = arguments;
    context.settings = settings;
    let is_source = |word: &&String| Path::new(word).is_file() && classify(Path::new(word), None).is_ok();
    let count = words.iter().take_while(is_source).count();
    let paths = [design].into_iter().chain(words.drain(..count).map(PathBuf::from)).collect_vec();
    let ir = Manager::default().read(&paths, context)?;
    let Ok(unit) = ir.root().views::<Tables<'_>>().exactly_one() else {
        return fail(Place::file(&paths[0]), "`simulate` takes one design: state tables, SCXML, Mermaid or PlantUML");
    };
    let warnings = unit.node().views::<view::Note<'_>>().filter(|note| note.kind() == NoteKind::Warning);
    context.warnings.extend(warnings.map(|note| Diagnostic::warning(note.place(), note.text())));
    let asks = words.is_empty() && matches!(format, Format::Text) && std::io::stdin().is_terminal();
    let run = if asks { converse(unit)? } else { walk(unit, &words)? };
    match format {
        Format::Text if asks => {}
        Format::Text => print(&report::walk::text(&run, 0))?,
        Format::Json => print(&format!("{:#}\n", report::walk::json(&run)))?,
    }
    Ok(run.failure.map_or(Exit::Done, |failure| if failure.is_limit { Exit::Incomplete } else { Exit::Violated }))
}

fn print(text: &str) -> Result<()> {
    output::to_stdout(|out| out.write_all(text.as_bytes()))
}

/// Asks for one word after another, until there is none or the run cannot go on.
fn converse(unit: Tables<'_>) -> Result<Walk> {
    let mut words = Vec::new();
    let mut run = walk(unit, &words)?;
    print(&report::walk::text(&run, 0))?;
    let mut lines = std::io::stdin().lines().map_while(std::result::Result::ok);
    while run.failure.is_none() {
        print(&report::walk::question(&run))?;
        let Some(line) = lines.next().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()) else { break };
        let offered = line.parse::<usize>().ok().and_then(|number| run.offers.get(number.checked_sub(1)?));
        words.push(offered.cloned().unwrap_or(line));
        match by_events(unit, &words) {
            Ok(longer) => {
                run = longer;
                print(&report::walk::text(&run, words.len()))?;
            }
            Err(errors) => {
                words.pop();
                output::to_stderr(errors.to_string());
            }
        }
    }
    Ok(run)
}
