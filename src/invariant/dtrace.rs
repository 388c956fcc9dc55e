//! Daikon's trace format, version 2.0, in and out.

use std::io::{self, BufRead, BufWriter, Write};
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::names::{Names, daikon_name};
use super::sample::{Sample, Trace};
use super::trace::{unpacked, unreadable};
use crate::analysis::java::points::{Point, Watched};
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
    pub(crate) names: &'a Names<'a>,
    /// Set if the file ends inside a record.
    pub(crate) is_cut: std::cell::Cell<bool>,
}

/// Each variable of a record and its value.
type Record = Vec<(String, String)>;

impl DaikonTrace<'_> {
    fn blank(&self, point: usize, sample: &mut Sample) {
        let width = self.names.points[point].watched.len();
        sample.reset(width);
        sample.absent = (1 << width) - 1;
    }

    /// Puts the values of `record` in the sample. With `old`, it is the record of the method's entry.
    fn fill(&self, point: usize, record: &Record, old: bool, sample: &mut Sample) -> Option<()> {
        let all = &self.names.points[point].watched;
        for (name, value) in record.iter().filter(|(_, value)| value != "nonsensical") {
            let is_length = name.ends_with(LENGTH);
            let (name, is_listing) =
                name.strip_suffix("[..]").or(name.strip_suffix("[]")).map_or((&**name, false), |name| (name, true));
            let name = name.strip_suffix(LENGTH).unwrap_or(name);
            let own = self.names.variable(point, name);
            let is_meant = |watched: &Watched| match (old, &own) {
                (true, Some(own)) => {
                    watched.name.strip_prefix("\\old(").and_then(|rest| rest.strip_suffix(')')) == Some(own)
                }
                (true, None) => false,
                (false, _) => Some(&watched.name) == own.as_ref() || daikon_name(watched) == name,
            };
            let Some(column) = all.iter().position(is_meant) else { continue };
            let integer = |text: &str| text.parse::<i64>().ok().or(text.parse::<bool>().ok().map(i64::from));
            sample.values[column] = match &all[column].ty {
                Ty::Array(_) if value == "null" => -1,
                Ty::Array(_) if is_length => integer(value)?.max(0),
                Ty::Array(element) if is_listing => {
                    let items = value.strip_prefix('[')?.strip_suffix(']')?.split_whitespace();
                    if element.is_integral() {
                        sample.elements[column] = items.clone().map(integer).collect::<Option<_>>()?;
                        sample.listed |= 1 << column;
                    } else if value.contains('"') {
                        continue;
                    }
                    items.count() as i64
                }
                Ty::Array(_) => continue,
                Ty::Class(_) => (value != "null").into(),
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
            let Point { claim, .. } = &self.names.points[point];
            self.blank(point, &mut sample);
            let entry = (*claim == Claim::Ensures).then(|| entries.remove(&nonce)).flatten().unwrap_or_default();
            let is_read = self
                .fill(point, &entry, true, &mut sample)
                .and(self.fill(point, &record, false, &mut sample))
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
            visit(point, &sample);
            // Chicory samples an object only with its methods.
            if let Some(class) = self.names.class_point(point).filter(|_| record.iter().any(|(name, _)| name == "this"))
            {
                self.blank(class, &mut sample);
                self.fill(class, &record, false, &mut sample).into_iter().for_each(|()| visit(class, &sample));
            }
            if *claim == Claim::Requires && entries.len() < MOST_OPEN_CALLS {
                entries.insert(nonce, record);
            }
        }
        Ok(())
    }
}

/// Writes the declarations and then the samples, as one file.
pub(crate) fn write(names: &Names<'_>, trace: &dyn Trace, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let points = names.points;
    let title = |point: usize| names.own[point].replace(' ', "\\_");
    // Daikon wants an exit to have the variables of its entry, and works out their old values itself.
    let shown = |point: usize| {
        let is_exit = points[point].claim == Claim::Ensures;
        let own = points[point].watched.iter().filter(move |own| {
            !is_exit || !own.old && !points[point - 1].watched.iter().any(|input| input.code == own.code)
        });
        points[point.saturating_sub(1)].watched.iter().filter(move |_| is_exit).chain(own)
    };
    writeln!(out, "decl-version 2.0\nvar-comparability none")?;
    for (number, point) in points.iter().enumerate() {
        let kind = [(Claim::Requires, "enter"), (Claim::Ensures, "subexit")]
            .iter()
            .find(|entry| entry.0 == point.claim)
            .map_or("point", |entry| entry.1);
        writeln!(out, "\nppt {}\nppt-type {kind}", title(number))?;
        shown(number).try_for_each(|watched| declare(watched, &mut out))?;
    }
    let mut open = vec![Vec::<(u64, Sample)>::new(); points.len()];
    let mut calls = 0;
    let mut written = Ok(());
    let mut record = |point: usize, sample: &Sample| {
        let own = &points[point].watched;
        let mut entry = None;
        if points[point].claim == Claim::Ensures {
            // Threads and exceptions put returns out of step with calls, so the entry is told by its values.
            let matches = |(_, entry): &(u64, Sample)| {
                points[point - 1].watched.iter().zip(&entry.values).all(|(input, value)| {
                    own.iter()
                        .position(|own| {
                            own.old && own.code == input.code
                                || own.code == input.code && !own.code.contains('.') && own.steady
                        })
                        .is_none_or(|column| sample.value(column).is_none_or(|own| own == *value))
                })
            };
            let calls = &mut open[point - 1];
            let Some(at) = calls.iter().rposition(matches).or(calls.len().checked_sub(1)) else { return Ok(()) };
            entry = Some(calls.remove(at));
        }
        writeln!(out, "\n{}", title(point))?;
        if points[point].claim == Claim::Requires {
            calls += 1;
            writeln!(out, "{NONCE}\n{calls}")?;
            let open = &mut open[point];
            open.drain(..if open.len() >= MOST_OPEN_CALLS { MOST_OPEN_CALLS / 2 } else { 0 });
            open.push((calls, sample.clone()));
        }
        entry.iter().try_for_each(|(nonce, _)| writeln!(out, "{NONCE}\n{nonce}"))?;
        shown(point).enumerate().try_for_each(|(at, watched)| {
            match (own.iter().position(|own| own.code == watched.code && own.old == watched.old), &entry) {
                (Some(column), _) => write_value(watched, sample, column, &mut out),
                (None, entry) => entry.iter().try_for_each(|(_, entry)| write_value(watched, entry, at, &mut out)),
            }
        })
    };
    trace
        .each(&mut |point, sample| {
            if written.is_ok() {
                written = record(point, sample);
            }
        })
        .map_err(io::Error::other)?;
    written.and_then(|()| out.flush())
}

fn declare(watched: &Watched, out: &mut impl Write) -> io::Result<()> {
    let name = daikon_name(watched);
    let ty = &watched.ty;
    let representation = |ty: &Ty| match ty {
        Ty::Boolean => "boolean",
        Ty::Float | Ty::Double => "double",
        Ty::Array(_) | Ty::Class(_) => "hashcode",
        _ => "int",
    };
    let kind = if name == "return" { "return" } else { "variable" };
    writeln!(
        out,
        "variable {name}\n  var-kind {kind}\n  dec-type {ty}\n  rep-type {}\n  comparability -1",
        representation(ty)
    )?;
    if ty.element().is_some_and(Ty::is_integral) {
        writeln!(
            out,
            "variable {name}[..]\n  var-kind array\n  enclosing-var {name}\n  array 1\n  dec-type {ty}\n  rep-type int[]\n  comparability -1"
        )?;
    } else if ty.element().is_some() {
        writeln!(
            out,
            "variable {name}{LENGTH}\n  var-kind variable\n  dec-type int\n  rep-type int\n  comparability -1"
        )?;
    }
    Ok(())
}

fn write_value(watched: &Watched, sample: &Sample, column: usize, out: &mut impl Write) -> io::Result<()> {
    let name = daikon_name(watched);
    let mut variable = |suffix: &str, value: Option<String>| {
        writeln!(out, "{name}{suffix}\n{}", value.map_or("nonsensical\n2".to_owned(), |value| value + "\n1"))
    };
    variable(
        "",
        sample.value(column).map(|value| match &watched.ty {
            Ty::Float | Ty::Double => format!("{:?}", f64::from_bits(value as u64)).replace("inf", "Infinity"),
            Ty::Array(_) if value < 0 => "null".to_owned(),
            Ty::Class(_) if value == 0 => "null".to_owned(),
            // Identities are not traced. A number of the variable's own keeps Daikon from taking two for one object.
            Ty::Array(_) | Ty::Class(_) => {
                (name.bytes().fold(7u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) >> 1).to_string()
            }
            _ => value.to_string(),
        }),
    )?;
    if watched.ty.element().is_some_and(Ty::is_integral) {
        variable("[..]", sample.array(column).map(|elements| format!("[{}]", elements.iter().join(" "))))?;
    } else if watched.ty.element().is_some() {
        variable(LENGTH, sample.value(column).filter(|length| *length >= 0).map(|length| length.to_string()))?;
    }
    Ok(())
}
