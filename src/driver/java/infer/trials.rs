//! Calls the pure static methods with fresh inputs, which may break what the tests bore out by accident.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::analysis::java::lower::Effects;
use crate::analysis::java::points::Point;
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::shape;
use crate::diagnostic::Result;
use crate::invariant::fresh::{self, Value};
use crate::invariant::infer::{Inference, Trace};
use crate::ir::Ir;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{Callable, Visibility};
use crate::tools::java::jdk::Build;
use crate::tools::process;

const LONGEST: Duration = Duration::from_secs(30);

pub(super) fn source(build: &Build) -> Result<PathBuf> {
    build.scratch.write("runner/Fresh.java", include_str!("Fresh.java"))
}

/// The entries of the methods that have run, that any caller may give any input, and that do nothing but compute.
fn entries(source: &Ir, points: &[Point], trace: &dyn Trace) -> Vec<usize> {
    let resolver = Resolver::new(source);
    let effects = Effects::new(source, &resolver);
    let is_tried = |(number, point): (usize, &Point)| {
        let node = source.node(point.subject);
        let is_open = |method: Callable<'_>| method.visibility() != Some(Visibility::Private) && shape::is_static(node);
        point.claim == Claim::Requires
            && trace.coverage(number).is_reached
            && fresh::can_make(point, shape::parameters(node).count())
            && node.view().is_some_and(|method| is_open(method) && effects.is_contained(method))
    };
    points.iter().enumerate().positions(is_tried).collect()
}

/// The calls of one method, as `Fresh.java` reads them.
fn paragraph(source: &Ir, point: &Point, calls: &[Vec<Value>]) -> String {
    let node = source.node(point.subject);
    let word = |value: &Value| match value {
        Value::Null => "null".to_owned(),
        Value::Scalar(value) => value.to_string(),
        Value::List(elements) => format!("[ {}", elements.iter().join(" ")),
    };
    let wholes = point.watched.iter().filter(|own| own.base.is_none());
    let types = wholes.map(|own| own.ty.to_string().replace("java.lang.", "")).join("\t");
    let method = format!("{}\t{}", shape::binary_name(node.parent().unwrap_or(node)), shape::member_name(node));
    [method, types].into_iter().chain(calls.iter().map(|call| call.iter().map(word).join("\t"))).join("\n")
}

/// Makes up to `count` calls of each method, and gives the paths of their traces.
pub(super) fn run(
    source: &Ir,
    points: &[Point],
    trace: &dyn Trace,
    build: &Build,
    count: usize,
) -> Result<Vec<PathBuf>> {
    let entries = entries(source, points, trace);
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let inference = Inference::new(points, trace, &|point| entries.contains(&point))?;
    let calls = entries.iter().map(|&entry| (entry, fresh::inputs(&inference, entry, count)));
    let calls = calls.filter(|(_, calls)| !calls.is_empty());
    let paragraphs = calls.map(|(entry, calls)| paragraph(source, &points[entry], &calls)).collect_vec();
    let deadline = Instant::now() + LONGEST;
    let mut traces = Vec::new();
    let mut done = 0;
    while done < paragraphs.len() && Instant::now() < deadline {
        let path = build.scratch.path().join(format!("fresh{done}"));
        let mut java = build.java()?;
        java.arg(format!("-Dpipeline.trace={}", path.display())).args([
            "-Dpipeline.thrifty=true",
            "-Xmx256m",
            "pipelinetests.Fresh",
        ]);
        let output = process::run(&mut java, paragraphs[done..].join("\n\n").as_bytes(), Some(deadline))?;
        crate::job::go_on()?;
        done += output.text().lines().filter(|line| *line == "done").count().max(1);
        traces.extend(path.exists().then_some(path));
    }
    Ok(traces)
}
