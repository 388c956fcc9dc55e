//! Writes Daikon's trace format.

use std::io::{self, BufWriter, Write};

use itertools::Itertools;

use super::{LENGTH, NONCE};
use crate::analysis::java::points::{Point, Watched};
use crate::analysis::java::ty::Ty;
use crate::invariant::names::{Names, daikon_name};
use crate::invariant::sample::{Sample, Trace};
use crate::ir::javaml::claim::Claim;

/// The objects of each sample are numbered from a multiple of this, or Daikon would take them for constants.
const OBJECTS_IN_A_SAMPLE: i64 = 1 << 12;

/// Each variable that Daikon gets at a point, and its column. An exit has the variables of its entry first.
fn variables(points: &[Point], point: usize) -> Vec<(&Watched, usize)> {
    let own = &points[point].watched;
    if points[point].claim != Claim::Ensures {
        return own.iter().zip(0..).collect();
    }
    let entry = &points[point - 1].watched;
    let now = |(column, input): (usize, &Watched)| own.iter().rposition(|own| own.code == input.code).unwrap_or(column);
    let columns = entry.iter().enumerate().map(now).collect_vec();
    let rest = (entry.len()..own.len()).filter(|column| !columns.contains(column)).map(|column| (&own[column], column));
    entry.iter().zip(columns.iter().copied()).chain(rest).collect()
}

fn declare_point(names: &Names<'_>, number: usize, out: &mut impl Write) -> io::Result<()> {
    let points = names.points;
    let point = &points[number];
    let title = |point: usize| names.own[point].replace(' ', "\\_");
    let object_title = |class: usize| title(class).replace(":::INVARIANT", ":::OBJECT");
    let kind = match point.claim {
        Claim::Requires => "enter",
        Claim::Ensures => "subexit",
        _ => "point",
    };
    let own = variables(points, number);
    // Daikon works an object's invariant out from the methods that name it as their parent.
    if point.claim == Claim::ClassInvariant {
        writeln!(out, "\nppt {}\nppt-type object", object_title(number))?;
        own.iter().try_for_each(|(watched, _)| declare(watched, "", out))?;
    }
    let class = point.object.and_then(|_| names.class_point(number));
    let has_field = |field: &Watched| own.iter().any(|(watched, _)| watched.code == field.code);
    let class = class.filter(|&class| points[class].watched.iter().all(has_field));
    let parent = class.map_or(String::new(), |class| format!("{} 1\n", object_title(class)));
    writeln!(out, "\nppt {}\nppt-type {kind}", title(number))?;
    class.iter().try_for_each(|_| write!(out, "parent parent {parent}"))?;
    own.iter().try_for_each(|(watched, _)| {
        let is_shared = class.is_some_and(|class| points[class].watched.iter().any(|field| field.code == watched.code));
        declare(watched, &if is_shared { format!("  parent {parent}") } else { String::new() }, out)
    })
}

/// Writes the declarations and then the samples, as one file.
pub(crate) fn write(names: &Names<'_>, trace: &dyn Trace, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let points = names.points;
    writeln!(out, "decl-version 2.0\nvar-comparability none")?;
    (0..points.len()).try_for_each(|point| declare_point(names, point, &mut out))?;
    let variables = (0..points.len()).map(|point| variables(points, point)).collect_vec();
    let mut count = 0;
    let mut record = |point: usize, sample: &Sample| {
        count += 1;
        let first = match points[point].claim {
            Claim::Requires => return Ok(()),
            Claim::Ensures => point - 1,
            _ => point,
        };
        for (own, listed) in variables.iter().enumerate().take(point + 1).skip(first) {
            writeln!(out, "\n{}", names.own[own].replace(' ', "\\_"))?;
            if first < point {
                writeln!(out, "{NONCE}\n{count}")?;
            }
            let base = count % (1 << 18) * OBJECTS_IN_A_SAMPLE;
            listed.iter().try_for_each(|(watched, column)| write_value(watched, sample, *column, base, &mut out))?;
        }
        io::Result::Ok(())
    };
    let mut written = Ok(());
    let visited = trace.each(&mut |point, sample| {
        if written.is_ok() {
            written = record(point, sample);
        }
    });
    visited.map_err(io::Error::other)?;
    written.and_then(|()| out.flush())
}

/// `parent` is a whole line, or nothing.
fn declare(watched: &Watched, parent: &str, out: &mut impl Write) -> io::Result<()> {
    let name = daikon_name(watched);
    let ty = &watched.ty;
    let representation = |ty: &Ty| match ty {
        Ty::Boolean => "boolean",
        Ty::Float | Ty::Double => "double",
        Ty::Array(_) | Ty::Class(_) => "hashcode",
        _ => "int",
    };
    let mut variable = |suffix: &str, kind: &str, ty: &Ty, representation: &str| {
        write!(out, "variable {name}{suffix}\n  var-kind {kind}\n  dec-type {ty}\n  rep-type {representation}\n")?;
        write!(out, "  comparability -1\n{parent}")
    };
    variable("", if name == "return" { "return" } else { "variable" }, ty, representation(ty))?;
    if let Some(element) = ty.element() {
        if watched.has_elements() {
            let kind = format!("array\n  enclosing-var {name}\n  array 1");
            variable("[..]", &kind, ty, &format!("{}[]", representation(element)))?;
        }
        variable(LENGTH, "variable", &Ty::Int, "int")?;
    }
    Ok(())
}

fn write_value(watched: &Watched, sample: &Sample, column: usize, base: i64, out: &mut impl Write) -> io::Result<()> {
    let name = daikon_name(watched);
    let mut variable = |suffix: &str, value: Option<String>| {
        writeln!(out, "{name}{suffix}\n{}", value.map_or("nonsensical\n2".to_owned(), |value| value + "\n1"))
    };
    let object = |identity: i64| if identity == 0 { "null".to_owned() } else { (base + identity).to_string() };
    let value = sample.value(column).map(|value| match &watched.ty {
        Ty::Float | Ty::Double => format!("{:?}", f64::from_bits(value as u64)).replace("inf", "Infinity"),
        Ty::Array(_) | Ty::Class(_) => object(sample.identities[column]),
        _ => value.to_string(),
    });
    variable("", value)?;
    if let Some(element) = watched.ty.element() {
        let item = |&value: &i64| if element.is_reference() { object(value) } else { value.to_string() };
        if watched.has_elements() {
            variable(
                "[..]",
                sample.array(column).map(|elements| format!("[{}]", elements.iter().map(item).join(" "))),
            )?;
        }
        variable(LENGTH, sample.value(column).filter(|length| *length >= 0).map(|length| length.to_string()))?;
    }
    Ok(())
}
