//! The one list of front ends and the one list of passes.

use itertools::Itertools;

use super::input::Input;
use super::{Context, asm, java, table};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::{Ir, Tag};
use crate::job;
use crate::passes::{model, shape, tables};

pub(crate) struct FrontEnd {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) extensions: &'static [&'static str],
    /// Reads all the inputs of its kind, to units under the root of a new document.
    pub(crate) read: fn(&[Input], &mut Context) -> Result<Ir>,
}

pub(crate) struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// Each option's key, and what it means.
    pub(crate) options: &'static [(&'static str, &'static str)],
    /// A pass that a back end names may meet its own output, when a run goes on from a dump: it must leave that as it is.
    pub(crate) run: fn(&mut Ir, &PassOptions, &mut Context) -> Result<()>,
}

pub(super) const IR: FrontEnd =
    FrontEnd { name: "ir", summary: "An IR dump, or a plain JavaML document", extensions: &["xml"], read: read_dumps };

const PASSES: &[Pass] = &[
    Pass { name: "to-model", summary: "Replace a design, assembler or Java by its model", options: &[], run: to_model },
    Pass {
        name: "abstract",
        summary: "Make a model (of assembler, at the logic level) without the data that no claim needs",
        options: &[],
        run: abstracted,
    },
    Pass {
        name: "fill-cells",
        summary: "Give a long list of transitions a cell for each state and event",
        options: &[],
        run: |ir, _, _| tables::unlisted::fill(ir),
    },
    Pass {
        name: "insert-range-checks",
        summary: "Assert that each value, index and divisor of a model is in range",
        options: &[],
        run: |ir, _, _| model::change(ir, model::range_checks::insert),
    },
    Pass {
        name: "lower-inboxes",
        summary: "Turn a model's inboxes into arrays",
        options: &[],
        run: |ir, _, _| model::change(ir, model::inboxes::lower),
    },
    Pass {
        name: "hoist-guards",
        summary: "Begin each step of a model with its only `await`",
        options: &[],
        run: |ir, _, _| shape::general::apply(ir, "hoist-guards", shape::general::hoist_guards),
    },
    Pass {
        name: "flatten-arrays",
        summary: "Make each element of a model's arrays a variable of its own",
        options: &[],
        run: |ir, _, _| shape::general::apply(ir, "flatten-arrays", shape::general::flatten_arrays),
    },
    Pass {
        name: "inline-procedures",
        summary: "Write out a model's procedures where they are invoked",
        options: &[],
        run: |ir, _, _| shape::general::apply(ir, "inline-procedures", shape::general::inline_procedures),
    },
    Pass {
        name: "shape-promela",
        summary: "Put a model in the form that the Promela back end prints",
        options: &[],
        run: |ir, _, _| shape::apply(ir, "promela", shape::promela::shape),
    },
    Pass {
        name: "shape-nusmv",
        summary: "Put a model in the form that the NuSMV back end prints",
        options: &[],
        run: |ir, _, _| shape::apply(ir, "nusmv", shape::nusmv::shape),
    },
    Pass {
        name: "shape-java",
        summary: "Put a model in the form that the java-model back end prints",
        options: &[],
        run: |ir, _, _| shape::apply(ir, "java", shape::java::shape),
    },
];

pub(crate) fn front_ends() -> impl Iterator<Item = &'static FrontEnd> {
    [table::FRONT_ENDS, java::FRONT_ENDS, &*asm::FRONT_ENDS, &[IR]].into_iter().flatten()
}

pub(crate) fn front_end_names() -> Vec<&'static str> {
    front_ends().map(|front_end| front_end.name).collect()
}

pub(crate) fn passes() -> impl Iterator<Item = &'static Pass> {
    [PASSES, table::PASSES, java::PASSES, asm::PASSES].into_iter().flatten()
}

fn read_dumps(inputs: &[Input], _: &mut Context) -> Result<Ir> {
    let dumps = inputs.iter().map(|input| Ir::from_xml(&input.text(None)?, input.source()));
    let ir = dumps.process_results(|dumps| super::input::merge(dumps))?;
    // What a dump was made from is as dear to the user as the dump.
    let files = &job::current().files;
    let sources = ir.root().subtree().map(|node| node.place().source).dedup().unique();
    sources.for_each(|source| files.note_input(source.path()));
    Ok(ir)
}

fn to_model(ir: &mut Ir, _: &PassOptions, context: &mut Context) -> Result<()> {
    table::to_model(ir, context)?;
    if ir.root().child(Tag::Assembly).is_some() {
        asm::to_model(ir, context)?;
    }
    if ir.root().child(Tag::JavaSourceProgram).is_some() {
        java::to_model(ir, context)?;
    }
    Ok(())
}

fn abstracted(ir: &mut Ir, options: &PassOptions, context: &mut Context) -> Result<()> {
    asm::to_logic_level(ir, context)?;
    to_model(ir, options, context)?;
    model::change(ir, model::slice::remove_unused_data)
}

/// The `key=value` options of one use of a pass.
#[derive(Clone, Default)]
pub(crate) struct PassOptions(Vec<(String, String)>);

impl PassOptions {
    /// The last value given for `key`.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last()
    }

    /// Every value given for `key`.
    pub(crate) fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(other, _)| other == key).map(|(_, value)| value.as_str())
    }

    /// The value of `key`, as a number, a boolean or anything else that parses.
    pub(crate) fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(&self, key: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            value.parse().or_else(|error| fail(Place::NONE, format!("bad option `{key}={value}`: {error}")))
        };
        self.get(key).map(parse).transpose()
    }
}

/// Looks up `NAME[:key=value,...]`. A key alone means `key=true`.
pub(crate) fn find_pass(spec: &str) -> Result<(&'static Pass, PassOptions)> {
    let (name, options) = spec.split_once(':').unwrap_or((spec, ""));
    let unknown =
        || Diagnostic::error(Place::NONE, format!("there is no pass `{name}`")).hint("`pipeline list` shows them all");
    let pass = passes()
        .find(|pass| pass.name == name)
        .ok_or_else(|| unknown().suggest(name, passes().map(|pass| pass.name)))?;
    let option = |text: &str| {
        let (key, value) = text.split_once('=').unwrap_or((text, "true"));
        if pass.options.iter().any(|(known, _)| *known == key) {
            return Ok((key.to_owned(), value.to_owned()));
        }
        let known = if pass.options.is_empty() {
            "none".to_owned()
        } else {
            pass.options.iter().map(|(key, _)| key).join(", ")
        };
        fail(Place::NONE, format!("the pass `{name}` has no option `{key}` (it has: {known})"))
    };
    Ok((pass, PassOptions(options.split(',').filter(|text| !text.is_empty()).map(option).collect::<Result<_>>()?)))
}
