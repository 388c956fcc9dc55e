//! `instrument`: a probe at each program point, and the classes that write their samples.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{self, statements};
use crate::analysis::java::points::{Point, THROWN, USUAL_EXCEPTIONS, Watched, all_points, fingerprint};
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{shape, writes};
use crate::diagnostic::Result;
use crate::ir::javaml::claim::Claim;
use crate::ir::{Ir, Node, NodeId, Tag};

const PROBE: &str = "pipelineprobe.Probe";
/// Where the sample of a call waits, or -1 if the call is not sampled.
const CALL: &str = "$call";
/// A string constant has at most 65,535 bytes (JVMS 4.4.7).
const NUMBERS_IN_A_STRING: usize = 2000;

pub(crate) fn run(ir: &mut Ir) -> Result<()> {
    let points = all_points(ir);
    at_points(ir, &points, &vec![true; points.len()])
}

/// Adds probes at those of the program's `points` that are `chosen`.
pub(crate) fn at_points(ir: &mut Ir, points: &[Point], chosen: &[bool]) -> Result<()> {
    edit::keep_originals(ir, "instrument")?;
    let numbered = || points.iter().enumerate().filter(|(number, _)| chosen[*number]);
    let numbers: FxHashMap<(NodeId, Claim), usize> =
        numbered().map(|(number, point)| ((point.subject, point.claim), number)).collect();
    let class_point = |class: NodeId| numbers.get(&(class, Claim::ClassInvariant)).copied();
    let outside = after_outside_writes(ir, &class_point)?;
    let mut olds = FxHashMap::<NodeId, IndexMap<String, String>>::default();
    for (number, point) in numbered().filter(|(_, point)| point.claim == Claim::LoopInvariant) {
        for old in point.watched.iter().filter(|watched| watched.old) {
            let value =
                if old.ty.is_reference() { format!("{PROBE}.copy({number}, {})", old.code) } else { old.code.clone() };
            let own = olds.entry(shape::member_of(ir.node(point.subject)).map_or(point.subject, Node::id)).or_default();
            own.entry(old_name(old)).or_insert_with_key(|name| format!("final {} {name} = {value};", old.ty));
        }
    }
    for (number, &Point { claim, subject, .. }) in numbered() {
        let node = ir.node(subject);
        let place = node.place();
        match claim {
            Claim::ClassInvariant => {
                let access = if outside.contains(&number) { "public final" } else { "private" };
                let method = format!("{access} void {}() {{ {} }}", sampler(number), probe(number, &points[number]));
                edit::members(ir, &method, &[], place)?.into_iter().for_each(|method| ir.append(subject, method));
            }
            Claim::Ensures => {
                let class = points[number].object.and_then(class_point);
                let class = class.map_or(String::new(), |class| format!("{}();", sampler(class)));
                let saved = olds.get(&subject).into_iter().flat_map(IndexMap::values).join("");
                around_call(ir, number, points, &saved, &class)?;
            }
            Claim::LoopPre => {
                let [pre, head, post] = [claim, Claim::LoopInvariant, Claim::LoopPost].map(|claim| {
                    let text = numbers.get(&(subject, claim)).map(|&number| probe(number, &points[number]));
                    statements(ir, &text.unwrap_or_default(), &[], place)
                });
                edit::before(ir, subject, &pre?);
                edit::after(ir, subject, &post?);
                edit::at_head(ir, subject, head?[0]);
            }
            _ => {}
        }
    }
    add_runtime(ir, points)
}

/// The name of the method that samples an object for its class's point.
fn sampler(point: usize) -> String {
    format!("$sample{point}")
}

/// Samples an object after each write to it that is not by its own methods. Gives the points of those classes.
fn after_outside_writes(ir: &mut Ir, class_point: &dyn Fn(NodeId) -> Option<usize>) -> Result<Vec<usize>> {
    let found = writes::from_outside(ir, &Resolver::new(ir));
    let mut sampled = Vec::new();
    for write in found {
        let point = ir.node(write.field).parent().and_then(|class| class_point(class.id()));
        let (Some(point), Some(writes::Statement { node, object })) = (point, write.statement) else { continue };
        let object = Vec::from_iter(object.map(|object| ir.duplicate(object)));
        let call = format!("{}{}();", if object.is_empty() { "" } else { "$$0." }, sampler(point));
        let call = statements(ir, &call, &object, ir.node(node).place())?;
        edit::after(ir, node, &call);
        sampled.push(point);
    }
    Ok(sampled)
}

/// One sample has a call's entry and its end, so the call counts for its `requires` only if it returns.
fn around_call(ir: &mut Ir, exit: usize, points: &[Point], saved: &str, class: &str) -> Result<()> {
    let [entry, returned, threw] = [exit - 1, exit, exit + 1].map(|number| &points[number]);
    let routine = ir.node(entry.subject);
    let place = routine.place();
    let body = routine.child(Tag::Block).map_or(entry.subject, Node::id);
    let first_class = if routine.tag() == Tag::Method { class } else { "" };
    let held = entry.watched.len();

    let own_exceptions = reads(threw, held + USUAL_EXCEPTIONS.len());
    let on_throw = format!("if ({CALL} >= 0) {PROBE}.threw({}, {CALL}, {THROWN}){own_exceptions}.end();", exit + 1);
    let on_throw = statements(ir, &on_throw, &[], place)?;
    edit::on_throw(ir, body, &on_throw)?;

    let on_return = format!("if ({CALL} >= 0) {PROBE}.resume({exit}, {CALL}){}.end(); {class}", reads(returned, held));
    let on_return = statements(ir, &on_return, &[], place)?;
    edit::at_exit(ir, entry.subject, &on_return)?;

    let start = format!("final int {CALL} = {PROBE}.due({exit}) ? {PROBE}.at({exit}){}.hold() : -1;", reads(entry, 0));
    let start = statements(ir, &[saved, first_class, &start].concat(), &[], place)?;
    edit::prepend(ir, body, &start);
    Ok(())
}

fn add_runtime(ir: &mut Ir, points: &[Point]) -> Result<()> {
    let integers = points.iter().flat_map(|point| &point.constants).chain([&0]).unique();
    let integers = integers.flat_map(|&value| [value, value.wrapping_neg()]);
    let integers = integers.flat_map(|value| [value.saturating_sub(1), value, value.saturating_add(1)]);
    let reals = points.iter().flat_map(|point| &point.reals).chain(&[1.0, f64::INFINITY]);
    let reals = reals.flat_map(|&real| [real, -real]).map(|real| real.to_bits() as i64);
    let bounds = integers.chain(reals).sorted().dedup().collect_vec();
    let bounds = bounds.chunks(NUMBERS_IN_A_STRING).map(|chunk| format!("\"{}\"", chunk.iter().join(" "))).join(", ");
    let exceptions = USUAL_EXCEPTIONS.map(|class| format!(".add(thrown instanceof {class})")).concat();
    let trace_file = include_str!("probe/TraceFile.java")
        .replace("$$fingerprint", &format!("{}L", fingerprint(points) as i64))
        .replace("$$points", &points.len().to_string());
    let probe = include_str!("probe/Probe.java").replace("$$exceptions", &format!("probe{exceptions}"));
    edit::add_file(ir, "Probe.java", &probe)?;
    edit::add_file(ir, "Site.java", include_str!("probe/Site.java"))?;
    edit::add_file(ir, "Screen.java", &include_str!("probe/Screen.java").replace("$$bounds", &bounds))?;
    edit::add_file(ir, "TraceFile.java", &trace_file)
}

fn old_name(old: &Watched) -> String {
    format!("$old_{}", old.code.replace('.', "$"))
}

/// The calls that add a point's values from the column `first` on.
fn reads(point: &Point, first: usize) -> String {
    let read = |watched: &Watched| {
        let nothing = match &watched.ty {
            Ty::Boolean => "false",
            ty if ty.is_reference() => "null",
            _ => "0",
        };
        let code = match watched.base.map(|base| &point.watched[base].code) {
            _ if watched.old => old_name(watched),
            Some(base) if watched.is_size() => format!("{PROBE}.size({base})"),
            Some(base) => format!("{base} == null ? {nothing} : {}", watched.code),
            None => watched.code.clone(),
        };
        match &watched.ty {
            Ty::Array(_) => format!(".array({code}, {})", watched.has_elements()),
            Ty::Class(_) => format!(".ref({code})"),
            _ => format!(".add({code})"),
        }
    };
    point.watched[first..].iter().map(read).join("")
}

/// A statement that is a call, and so may also stand in the header of a `for`.
fn probe(number: usize, point: &Point) -> String {
    format!("{PROBE}.done({PROBE}.due({number}) && {PROBE}.at({number}){}.end());", reads(point, 0))
}
