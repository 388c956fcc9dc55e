//! Reads Daikon's trace format, version 2.0.

mod write;

use std::cell::Cell;
use std::hash::BuildHasher;
use std::io::BufRead;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::write::write;
use super::names::{Names, daikon_name};
use super::sample::{Sample, Trace};
use super::trace::{unpacked, unreadable};
use crate::analysis::java::points::Point;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Place, Result, fail};
use crate::ir::javaml::claim::Claim;

/// More calls than this that have not returned were probably left by exceptions.
const MOST_OPEN_CALLS: usize = 20_000;
/// Ends the name of the length of an array whose elements are not traced.
const LENGTH: &str = "$length";
const NONCE: &str = "this_invocation_nonce";

/// A `.dtrace` file. The source gives the types, so its declarations are not needed.
pub(crate) struct DaikonTrace<'a> {
    pub(crate) path: &'a Path,
    names: &'a Names<'a>,
    /// Set if the file ends inside a record.
    pub(crate) is_cut: Cell<bool>,
    /// Set until a record of the sources has been read.
    pub(crate) is_empty: Cell<bool>,
}

/// Each variable of a record and its value.
type Record = Vec<(String, String)>;

impl<'a> DaikonTrace<'a> {
    pub(crate) fn new(path: &'a Path, names: &'a Names<'a>) -> Self {
        Self { path, names, is_cut: false.into(), is_empty: true.into() }
    }

    fn blank(&self, point: usize, sample: &mut Sample) {
        let width = self.names.points[point].watched.len();
        sample.reset(width);
        sample.absent = (1 << width) - 1;
    }

    /// Puts the values of `record`, which is one of `point`, in the sample's `columns`.
    fn fill(&self, point: usize, record: &Record, columns: Range<usize>, sample: &mut Sample) -> Option<()> {
        let all = &self.names.points[point].watched;
        for (name, value) in record.iter().filter(|(_, value)| value != "nonsensical") {
            let is_length = name.ends_with(LENGTH);
            let (name, is_listing) =
                name.strip_suffix("[..]").or(name.strip_suffix("[]")).map_or((&**name, false), |name| (name, true));
            let name = name.strip_suffix(LENGTH).unwrap_or(name);
            let own = self.names.variable(point, name);
            let is_meant =
                |&column: &usize| Some(&all[column].name) == own.as_ref() || daikon_name(&all[column]) == name;
            let Some(column) = columns.clone().find(is_meant) else { continue };
            let integer = |text: &str| text.parse::<i64>().ok().or(text.parse::<bool>().ok().map(i64::from));
            let object = |text: &str| match text {
                "null" => 0,
                _ => text.parse().unwrap_or_else(|_| (FxBuildHasher.hash_one(text) >> 1) as i64 | 1),
            };
            sample.values[column] = match &all[column].ty {
                Ty::Array(_) if value == "null" => -1,
                Ty::Array(_) if is_length => integer(value)?.max(0),
                Ty::Array(element) if is_listing => {
                    let items = value.strip_prefix('[')?.strip_suffix(']')?.split_whitespace();
                    if value.contains('"') {
                        continue;
                    } else if all[column].has_elements() {
                        let item = |text: &str| if element.is_reference() { Some(object(text)) } else { integer(text) };
                        sample.elements[column] = items.clone().map(item).collect::<Option<_>>()?;
                        sample.listed |= 1 << column;
                    }
                    items.count() as i64
                }
                Ty::Array(_) => {
                    sample.identities[column] = object(value);
                    continue;
                }
                Ty::Class(_) if is_listing => continue,
                Ty::Class(_) => {
                    sample.identities[column] = object(value);
                    sample.identities[column]
                }
                Ty::Float | Ty::Double => value.parse::<f64>().ok()?.to_bits() as i64,
                ty => ty.wrap(integer(value)?),
            };
            sample.absent &= !(1 << column);
        }
        Some(())
    }
}

impl Trace for DaikonTrace<'_> {
    fn each(&self, visit: &mut dyn FnMut(usize, &Sample)) -> Result<()> {
        let mut lines = unpacked(self.path)
            .map_err(|error| unreadable(self.path, &error))?
            .split(b'\n')
            .zip(1..)
            .map(|(line, number)| -> Result<(String, u32)> {
                let line = line.map_err(|error| unreadable(self.path, &error))?;
                Ok((String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end().to_owned(), number))
            })
            .peekable();
        let mut entries = FxHashMap::<String, Record>::default();
        let mut sample = Sample::default();
        let mut start = Sample::default();
        while let Some(line) = lines.next() {
            let (title, number) = line?;
            if !title.contains(":::") || title.starts_with("//") || title.starts_with('#') {
                continue;
            }
            let rest = lines.peeking_take_while(|line| line.as_ref().is_ok_and(|(line, _)| !line.is_empty()));
            let rest = rest.flatten().map(|(line, _)| line).collect_vec();
            let Some(point) = self.names.point(&title.replace("\\_", " ")) else { continue };
            let (nonce, rest) = if rest.len() > 1 && rest[0] == NONCE {
                (rest[1].clone(), &rest[2..])
            } else {
                (String::new(), &rest[..])
            };
            let record: Record = rest.iter().tuples().map(|(name, value, _)| (name.clone(), value.clone())).collect();
            let Point { claim, watched, .. } = &self.names.points[point];
            self.blank(point, &mut sample);
            let entry = (*claim == Claim::Ensures).then(|| entries.remove(&nonce)).flatten();
            let held = if *claim == Claim::Ensures { self.names.points[point - 1].watched.len() } else { 0 };
            let is_read = entry
                .as_ref()
                .map_or(Some(()), |entry| self.fill(point - 1, entry, 0..held, &mut sample))
                .and(self.fill(point, &record, held..watched.len(), &mut sample))
                .is_some()
                && rest.len() % 3 == 0;
            if !is_read && lines.peek().is_none() {
                self.is_cut.set(true);
                break;
            } else if !is_read {
                return fail(
                    Place::point(Place::file(self.path).source, number, 1),
                    "this record needs a name, a value of the variable's type and a modified bit for each variable",
                );
            }
            self.is_empty.set(false);
            sample.settle(watched);
            if entry.is_some() {
                start.take_start(&sample, held);
                visit(point - 1, &start);
            }
            // A call counts for its precondition once it has returned.
            if *claim != Claim::Requires {
                visit(point, &sample);
            }
            // Chicory samples an object only with its methods.
            if let Some(class) = self.names.class_point(point).filter(|_| record.iter().any(|(name, _)| name == "this"))
            {
                self.blank(class, &mut sample);
                let fields = &self.names.points[class].watched;
                if self.fill(class, &record, 0..fields.len(), &mut sample).is_some() {
                    sample.settle(fields);
                    visit(class, &sample);
                }
            }
            if *claim == Claim::Requires && entries.len() < MOST_OPEN_CALLS {
                entries.insert(nonce, record);
            }
        }
        Ok(())
    }
}
