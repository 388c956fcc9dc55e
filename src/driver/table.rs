//! The registry entry and flags for state tables.

use std::path::Path;

use itertools::Itertools;

use super::Context;
use super::input::Input;
use super::registry::{FrontEnd, Pass};
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::front::chart::Format;
use crate::front::table::{self, Choices, Design, Found};
use crate::ir::view::{Fairness, Machine, NoteKind, Tables, View};
use crate::ir::{Attr, Ir, Tag};
use crate::model::Model;
use crate::model::verdict::Report;
use crate::passes::tables;
use crate::passes::tables::suite::Subject;

/// The flags that `run` and `check` take for tables.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct TableOptions {
    #[command(flatten)]
    choices: Choices,
    /// Count also the runs on which a machine that stays able to move never does
    #[arg(long)]
    no_fairness: bool,
}

pub(super) const FRONT_ENDS: &[FrontEnd] = &[
    FrontEnd {
        name: "table",
        summary: "State tables in Markdown, CSV, TSV or a workbook",
        extensions: &["md", "markdown", "csv", "tsv", "xlsx", "xlsm", "xls", "ods"],
        read,
    },
    FrontEnd { name: "scxml", summary: "A statechart in SCXML", extensions: &["scxml"], read },
    FrontEnd {
        name: "mermaid",
        summary: "A Mermaid state diagram, alone or in Markdown",
        extensions: &["mmd", "mermaid"],
        read,
    },
    FrontEnd {
        name: "plantuml",
        summary: "A PlantUML state diagram, alone or in Markdown",
        extensions: &["puml", "plantuml", "pu", "iuml", "wsd"],
        read,
    },
];
/// What each of [`FRONT_ENDS`] but the first reads.
const FORMATS: [Format; 3] = [Format::Scxml, Format::Mermaid, Format::PlantUml];

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "fit-scxml",
        summary: "Put a design in the form that SCXML can hold, or say what it cannot",
        options: &[],
        run: |ir, _, context| tables::fit::scxml(ir).map(|warnings| context.warnings.extend(warnings)),
    },
    Pass {
        name: "fit-mermaid",
        summary: "Say what a Mermaid diagram cannot hold of a design",
        options: &[],
        run: |ir, _, _| tables::fit::mermaid(ir),
    },
    Pass {
        name: "fit-plantuml",
        summary: "Find the regions that PlantUML cannot draw apart, and say what PlantUML cannot hold",
        options: &[],
        run: |ir, _, _| tables::fit::plantuml(ir),
    },
    Pass {
        name: "to-program",
        summary: "Replace a design by sequential code that starts it, takes an event and lets time pass",
        options: &[],
        run: |ir, _, context| tables::program::lower(ir).map(|warnings| context.warnings.extend(warnings)),
    },
    Pass {
        name: "generate-tests",
        summary: "Replace a design by runs that cover its program or, after a check, by its counterexamples",
        options: &[],
        run: |ir, _, context| tables::suite::generate(ir, Subject::Program).map(|it| context.warnings.extend(it)),
    },
    Pass {
        name: "generate-model-tests",
        summary: "The same for the design's model, with the words that take its single steps",
        options: &[],
        run: |ir, _, context| tables::suite::generate(ir, Subject::Model).map(|it| context.warnings.extend(it)),
    },
];

/// The front ends that read together with this one: a diagram and the tables beside it are one design.
pub(super) fn family(front_end: &'static FrontEnd) -> &'static [FrontEnd] {
    if FRONT_ENDS.iter().any(|own| own.name == front_end.name) { FRONT_ENDS } else { std::slice::from_ref(front_end) }
}

fn format_where(test: impl Fn(&FrontEnd) -> bool) -> Option<Format> {
    FRONT_ENDS[1..].iter().position(test).map(|at| FORMATS[at])
}

fn add_tables(found: &mut Found, input: &Input, context: &Context) -> Result<()> {
    let source = input.source();
    let text = || input.text(context.settings.encoding);
    let extension = input.extension();
    let asked = format_where(|front_end| Some(front_end.name) == context.settings.from.as_deref());
    found.prefers_diagrams = asked.is_some();
    let own = format_where(|front_end| front_end.extensions.contains(&extension.as_str()));
    match extension.as_str() {
        _ if let Some(format) = own.or(asked).filter(|_| !FRONT_ENDS[0].extensions.contains(&extension.as_str())) => {
            found.add_diagrams(source, &text()?, format, input.folder.is_none());
            Ok(())
        }
        "md" | "markdown" => found.add_markdown(source, &text()?).map(drop),
        "csv" | "tsv" => found.add_delimited(source, &text()?),
        "xlsx" | "xlsm" | "xls" | "ods" => found.add_workbook(source, &input.bytes()?),
        _ if input.bytes()?.starts_with(b"PK\x03\x04") => found.add_workbook(source, &input.bytes()?),
        _ if found.add_markdown(source, &text()?)? => Ok(()),
        _ => found.add_delimited(source, &text()?),
    }
}

/// All the inputs are one design, named after the first.
fn read(inputs: &[Input], context: &mut Context) -> Result<Ir> {
    let mut errors = Errors::default();
    let mut found = Found::default();
    inputs.iter().for_each(|input| _ = errors.take(add_tables(&mut found, input, context)));
    let path = inputs.first().map_or(Path::new(""), |input| input.folder.as_ref().unwrap_or(&input.path));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.split('.').next().filter(|name| !name.is_empty() && !name.starts_with('<')).unwrap_or("design");
    let Design { mut ir, mut errors } =
        table::read(name, Place::file(path), errors.or(found)?, &context.settings.table.choices)?;
    note_joined_files(&mut ir);
    if context.settings.table.no_fairness {
        let units = ir.root().views::<Tables<'_>>().map(View::node_id).collect_vec();
        units.into_iter().for_each(|unit| ir.set(unit, Attr::Fairness, Fairness::None.spelling()));
    }
    // Names are resolved only by lowering, and their errors should come in the same run as the others.
    if !errors.diagnostics().is_empty() {
        ir.root().views().for_each(|unit| _ = errors.take(model_of(unit, context)));
    }
    errors.0.sort_by_key(|error| {
        (error.place.source.path(), error.place.source.sheet_name(), error.place.line, error.place.column)
    });
    errors.or(ir)
}

/// Files that were meant as designs of their own would share their variables without a word.
fn note_joined_files(ir: &mut Ir) {
    let Some(unit) = ir.root().views::<Tables<'_>>().next() else { return };
    let files = unit.node().views::<Machine<'_>>().map(|machine| machine.place().source.path()).unique().collect_vec();
    if files.len() > 1 {
        let text = format!(
            "{} are one design, in which a variable of one name is one variable; to check them apart, give one at a time",
            files.join(", ")
        );
        ir.add_child(
            unit.node_id(),
            Tag::Note,
            unit.place(),
            &[(Attr::Kind, NoteKind::Assumption.spelling()), (Attr::Text, &text)],
        );
    }
}

/// The model of a design. `check` takes it as it is: writing it to the tree and reading it back would take as long as
/// checking most designs.
pub(super) fn model_of(design: Tables<'_>, context: &Context) -> Result<Model> {
    tables::lower(design, context.settings.table.no_fairness)
}

pub(super) fn hold_log(ir: &Ir, log: &Path, context: &Context) -> Result<Report> {
    let Some(design) = ir.root().views::<Tables<'_>>().next() else {
        return fail(Place::NONE, "--log is for state tables and statecharts");
    };
    let input = Input::new(log);
    tables::walk::log::hold(design, input.source(), &input.text(context.settings.encoding)?)
}

/// Replaces each design in `ir` by its model.
pub(super) fn to_model(ir: &mut Ir, context: &Context) -> Result<()> {
    let lowered = ir.root().views().map(|unit: Tables<'_>| Ok((unit.node_id(), model_of(unit, context)?)));
    for (unit, model) in lowered.collect::<Result<Vec<_>>>()? {
        let written = model.write(ir);
        ir.replace(unit, written);
    }
    Ok(())
}
