//! The command line: arguments and exit codes.

mod check;
mod designs;
mod index;
mod infer;
mod kit;
mod man;
mod new;
mod page;
mod prove;
mod results;
mod run;
mod simulation;
mod tags;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches, Parser};
use itertools::Itertools;

use crate::diagnostic::{self, Diagnostic, MOST_SHOWN, Result};
use crate::driver::input::Input;
use crate::driver::{Context, output, watch};
use crate::job::{self, Job};
use crate::tools::interrupt;

/// Checks state tables, assembler and Java, and explains each result in terms of the source
#[derive(Parser)]
#[command(name = "pipeline", version)]
enum Command {
    /// Read sources, run passes over them, and print the result with a back end
    Run(Rewriting<run::Arguments>),
    /// Check the claims of state tables, assembler or Java, and show a counterexample to each that fails
    #[command(args_override_self = true)]
    Check(Box<check::Arguments>),
    /// Run one path of a design, with the events given or asked for
    Simulate(simulation::Arguments),
    /// Run Java, and give its methods and loops the invariants that held
    Infer(infer::Arguments),
    /// Prove the asserts and the JML of Java with z3, with no run
    Prove(prove::Arguments),
    /// Write a small design to start from, as a workbook or in Markdown
    New(new::Arguments),
    /// Write a first tag file for the port of a kernel that has no pack, with its doubts marked
    Tags(tags::Arguments),
    /// List the front ends, the passes with their options, and the back ends
    List,
    /// Copy a built-in back end or kernel pack, to change it
    Template(kit::Template),
    /// Print the schema of the IR, or of the JSON outputs
    Schema(kit::Schema),
    /// Print the man page
    Man,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The arguments of a command that may be asked to write over what it reads.
#[derive(clap::Args)]
#[group(skip)]
struct Rewriting<A: clap::Args> {
    /// Let the output replace an input
    #[arg(long, requires = "output")]
    in_place: bool,
    #[command(flatten)]
    arguments: A,
}

impl<A: clap::Args> Rewriting<A> {
    fn settle(self) -> A {
        if self.in_place {
            job::current().files.allow_replacing_inputs();
        }
        self.arguments
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

/// How a command ended. Scripts depend on the numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Violated = 1,
    BadInput = 2,
    Incomplete = 3,
}

/// Runs the `pipeline` command with the process's arguments.
pub fn main() -> ExitCode {
    let matches = Command::command().get_matches();
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let job = Job::new(Arc::default());
    interrupt::install(Arc::clone(&job.interrupted));
    let exit = job.run(|| {
        let mut context = Context::default();
        let result = dispatch(command, matches.subcommand().map_or(&matches, |(_, own)| own), &mut context);
        let (exit, errors) = result.map_or_else(|errors| (Exit::BadInput, errors.0), |exit| (exit, Vec::new()));
        job.reprieved(|| show(&[std::mem::take(&mut context.warnings), errors].concat(), &context));
        watch::tell_the_watcher();
        Ok(exit)
    });
    let exit = exit.unwrap_or_else(|errors| {
        show(errors.diagnostics(), &Context::default());
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command, matches: &clap::ArgMatches, context: &mut Context) -> Result<Exit> {
    let done = |()| Exit::Done;
    match command {
        Command::Run(arguments) => run::run(arguments.settle(), matches, context).map(done),
        Command::Check(arguments) => check::run(*arguments, matches, context),
        Command::Simulate(arguments) => simulation::run(arguments, context),
        Command::Infer(arguments) => infer::run(arguments, context),
        Command::Prove(arguments) => prove::run(&arguments, context),
        Command::New(arguments) => new::run(&arguments).map(done),
        Command::Tags(arguments) => tags::run(arguments, context).map(done),
        Command::List => kit::list().map(done),
        Command::Template(arguments) => kit::template(&arguments).map(done),
        Command::Schema(arguments) => kit::schema(&arguments).map(done),
        Command::Man => output::to_stdout(|out| man::write(Command::command(), out)).map(done),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "pipeline", &mut script);
            output::to_stdout(|out| out.write_all(&script)).map(done)
        }
    }
}

/// A dump may name any path as a source; only a plain file is safe to read again.
fn text_of(source: diagnostic::Source, context: &Context) -> Option<String> {
    let input = Input::new(source.path());
    input.can_be_read_again().then(|| input.text(context.settings.encoding).ok()).flatten()
}

fn show(diagnostics: &[Diagnostic], context: &Context) {
    let mut unique = diagnostics.iter().unique();
    let shown = unique.by_ref().take(MOST_SHOWN).cloned().collect_vec();
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    output::to_stderr(diagnostic::render(&shown, colour, |source| text_of(source, context)));
    if unique.next().is_some() {
        output::to_stderr(format!("and more; the first {MOST_SHOWN} are shown\n"));
    }
}
