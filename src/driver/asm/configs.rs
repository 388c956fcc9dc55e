//! `--configs auto`: finds the builds of a port whose switches differ.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::build::{name_of, words};
use super::read::{Core, Reader};
use crate::analysis::asm::port::Port;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::driver::input::Input;
use crate::ir::Ir;

const MOST_BUILDS: usize = 128;

/// What the preprocessor's conditions say of one macro.
#[derive(Default, Debug, PartialEq, Eq)]
struct Knob {
    values: BTreeSet<u64>,
    /// The macros of the conditions that it is in, or lies within.
    companions: BTreeSet<String>,
}

/// The macros that some texts test and leave to the user.
fn knobs<'t>(texts: impl Iterator<Item = &'t str>) -> BTreeMap<String, Knob> {
    let mut knobs: BTreeMap<String, Knob> = BTreeMap::new();
    let mut own = BTreeSet::new();
    for text in texts {
        let mut open: Vec<Vec<String>> = Vec::new();
        let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
        let lines = text.lines().map(without_comment).filter(|line| !line.trim().is_empty()).collect_vec();
        for (index, line) in lines.iter().enumerate() {
            let mut all = words(line);
            let directive = all.next().unwrap_or_default().to_ascii_lowercase();
            let rest = all.collect_vec();
            let is_directive = line.trim_start().starts_with('#') || line.to_ascii_uppercase().contains(":DEF:");
            match directive.as_str() {
                "endif" => _ = open.pop(),
                _ if !is_directive => {}
                "define" if let [name, value @ ..] = &rest[..] => {
                    // A default has a value, and the guard of a header has none.
                    let is_default = !value.is_empty() && open.last().is_some_and(|names| names == &[*name]);
                    own.extend((!is_default).then(|| (*name).to_owned()));
                }
                "if" | "ifdef" | "ifndef" | "elif" => {
                    let is_name = |word: &&&str| {
                        word.starts_with(|c: char| !c.is_ascii_digit()) && !["defined", "DEF"].contains(word)
                    };
                    let names = rest.iter().filter(is_name).map(|name| (*name).to_owned());
                    let earlier = if directive == "elif" { open.pop().unwrap_or_default() } else { Vec::new() };
                    open.push(earlier.into_iter().chain(names).collect());
                    if directive == "ifndef" && lines.get(index + 1).is_some_and(|next| asks_for_value(next, &rest)) {
                        continue;
                    }
                    for (at, name) in rest.iter().enumerate().filter(|(_, word)| is_name(word)) {
                        let knob = knobs.entry((*name).to_owned()).or_default();
                        knob.companions.extend(open.iter().flatten().filter(|other| other != name).cloned());
                        knob.values.extend(values(line, rest.get(at + 1).copied()));
                    }
                }
                _ => {}
            }
        }
    }
    knobs.retain(|name, _| !own.contains(name) && !name.starts_with("__"));
    knobs
}

fn without_comment(line: &str) -> &str {
    ["/*", "//", ";"].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
}

/// Whether the line after an `#ifndef` only demands the macro or gives its default, and so chooses no code.
fn asks_for_value(line: &str, tested: &[&str]) -> bool {
    match words(line).collect_vec()[..] {
        ["error", ..] => true,
        ["define", name, ..] => tested == [name],
        _ => false,
    }
}

/// The values on each side of a condition, given the word that follows the macro in it.
fn values(line: &str, next: Option<&str>) -> Vec<u64> {
    match next.and_then(|word| word.trim_end_matches(['u', 'U', 'l', 'L']).parse::<u64>().ok()) {
        Some(number) if line.contains(['<', '>']) => vec![0, number.saturating_add(1).max(2)],
        Some(0 | 1) => vec![0, 1],
        Some(number) => vec![number],
        None => vec![1],
    }
}

/// One build.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Choice {
    pub(super) defines: BTreeSet<String>,
    pub(super) core: Core,
}

/// The builds that are one step from `from`, which a change of `last` made. With no `last`, every macro is tried.
fn neighbours(
    from: &Choice,
    last: Option<&str>,
    knobs: &BTreeMap<String, Knob>,
    relevant: &BTreeSet<String>,
) -> Vec<(Choice, Option<String>)> {
    let mut all = Vec::new();
    for (name, knob) in knobs.iter().filter(|(name, _)| from.defines.iter().all(|define| name_of(define) != *name)) {
        if relevant.contains(name) || last.is_none_or(|last| knob.companions.contains(last)) {
            for value in &knob.values {
                let defines = from.defines.iter().cloned().chain([format!("{name}={value}")]).collect();
                all.push((Choice { defines, core: from.core.clone() }, Some(name.clone())));
            }
        }
    }
    all
}

/// The port as it is given, and then each other build that compiles to a switch of its own.
pub(super) fn find(reader: &Reader<'_>, given: &[String]) -> Result<Vec<Choice>> {
    let fingerprint = |ir: &Ir| Port::link(&ir.root().views().collect_vec()).map(|port| port.fingerprint());
    let first = reader.read(given)?;
    let headers = reader.headers();
    let mut knobs =
        knobs(reader.sources.iter().map(|(_, text)| text.as_str()).chain(headers.iter().map(String::as_str)));
    let unvaried = reader.port.kernel.iter().flat_map(|kernel| &kernel.manifest.unvaried);
    given.iter().chain(unvaried).for_each(|define| _ = knobs.remove(name_of(define)));

    let base = Choice { defines: BTreeSet::new(), core: first.core.clone() };
    let mut seen = BTreeSet::from([fingerprint(&first.ir)?]);
    let mut tried = BTreeSet::from([base.clone()]);
    let mut relevant = BTreeSet::new();
    let other_cores = first.core.variants().into_iter().filter(|_| first.core.leaves_fpu_open());
    let mut level = other_cores.map(|core| (Choice { core, ..base.clone() }, None)).collect_vec();
    level.extend(neighbours(&base, None, &knobs, &relevant));
    let mut found = vec![base];
    while !level.is_empty() {
        level.retain(|(choice, _)| tried.insert(choice.clone()));
        let build = |(choice, _): &(Choice, Option<String>)| {
            let defines = given.iter().chain(&choice.defines).cloned().collect_vec();
            reader.read_whole(&choice.core, &defines, first.uncompiled).and_then(|ir| fingerprint(&ir).ok())
        };
        let prints: Vec<Option<u64>> = level.par_iter().map(build).collect();
        crate::job::go_on()?;
        let new = level.into_iter().zip(prints).filter(|(_, print)| print.is_some_and(|print| seen.insert(print)));
        let new = new.map(|(step, _)| step).collect_vec();
        relevant.extend(new.iter().filter_map(|(_, name)| name.clone()));
        found.extend(new.iter().map(|(choice, _)| choice.clone()));
        if found.len() > MOST_BUILDS {
            let error = Diagnostic::error(
                Place::file(&reader.port.folder),
                format!("this port is past the limit of {MOST_BUILDS} builds"),
            );
            return Err(error.hint(format!("settle some of these with -D: {}", relevant.iter().join(", "))).into());
        }
        level = new.iter().flat_map(|(choice, last)| neighbours(choice, last.as_deref(), &knobs, &relevant)).collect();
    }
    Ok(found)
}

impl Reader<'_> {
    /// The texts of the headers that lie beside the port's sources.
    fn headers(&self) -> Vec<String> {
        let files = self.port.folder.read_dir().into_iter().flatten().flatten().map(|file| file.path()).sorted();
        let headers = files.map(Input::new).filter(|file| ["h", "inc"].contains(&file.extension().as_str()));
        headers.filter_map(|file| file.text(None).ok()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knobs_are_what_a_text_tests_and_does_not_settle() {
        let text = "#ifndef GUARD\n#define GUARD\n#ifndef SIZE\n#define SIZE 8\n#endif\n#define OWN 1\n\
            #if MPU == 1 && defined(__arm__) && OWN\n#if SIZE == 16 /* not THIS */\n#endif\n#endif\n IF :DEF:WFI\n ENDIF\n#endif\n";
        let knobs = knobs([text].into_iter());
        assert_eq!(knobs.keys().collect_vec(), ["MPU", "SIZE", "WFI"]);
        assert_eq!(knobs["MPU"].values, [0, 1].into());
        assert!(knobs["SIZE"].values == [16].into() && knobs["SIZE"].companions.contains("MPU"));
        assert!(!knobs["WFI"].companions.contains("MPU"));
    }
}
