//! `instrument`: a probe at each program point, and the class that writes their samples.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{self, statements};
use crate::analysis::java::points::{Point, Watched, all_points, fingerprint};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Result;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{Callable, Visibility};
use crate::ir::{Ir, Node, NodeId, Tag};

const PROBE: &str = "pipelineprobe.Probe";

pub(crate) fn run(ir: &mut Ir) -> Result<()> {
    edit::keep_originals(ir, "instrument")?;
    let points = all_points(ir);
    let probes: FxHashMap<(NodeId, Claim), String> =
        points.iter().enumerate().map(|(number, point)| ((point.subject, point.claim), probe(number, point))).collect();
    let mut olds = FxHashMap::<NodeId, IndexMap<String, String>>::default();
    for (number, point) in points.iter().enumerate() {
        for old in point.watched.iter().filter(|watched| watched.old) {
            let value =
                if old.ty.is_reference() { format!("{PROBE}.copy({number}, {})", old.code) } else { old.code.clone() };
            let own = olds.entry(shape::member_of(ir.node(point.subject)).map_or(point.subject, Node::id)).or_default();
            own.entry(old_name(old)).or_insert_with_key(|name| format!("final {} {name} = {value};", old.ty));
        }
    }
    let text = |subject: NodeId, claim: Claim| probes.get(&(subject, claim)).map_or("", String::as_str);
    for &Point { claim, subject, .. } in &points {
        let node = ir.node(subject);
        let place = ir.node(subject).place();
        match claim {
            Claim::Requires => {
                // A compact constructor ends before the fields are set, and a private method may see them half done.
                let is_whole = !shape::is_static(node) && node.child(Tag::FormalArguments).is_some();
                let is_method = node.tag() == Tag::Method;
                let is_open = !is_method || node.view().and_then(Callable::visibility) != Some(Visibility::Private);
                let class = node
                    .parent()
                    .filter(|_| is_whole && is_open)
                    .map_or("", |class| text(class.id(), Claim::ClassInvariant));
                let body = node.child(Tag::Block).map_or(subject, Node::id);
                let exit = statements(ir, &[text(subject, Claim::Ensures), class].concat(), &[], place)?;
                edit::at_exit(ir, subject, &exit)?;
                let saved = olds.get(&subject).into_iter().flat_map(IndexMap::values).join("");
                let entry = statements(
                    ir,
                    &[saved.as_str(), text(subject, claim), if is_method { class } else { "" }].concat(),
                    &[],
                    place,
                )?;
                edit::prepend(ir, body, &entry);
            }
            Claim::LoopPre => {
                let [pre, head, post] = [claim, Claim::LoopInvariant, Claim::LoopPost]
                    .map(|claim| statements(ir, text(subject, claim), &[], place));
                edit::before(ir, subject, &pre?);
                edit::after(ir, subject, &post?);
                edit::at_head(ir, subject, head?[0]);
            }
            _ => {}
        }
    }
    let source = include_str!("Probe.java").replace("$$fingerprint", &format!("{}L", fingerprint(&points) as i64));
    edit::add_file(ir, "Probe.java", &source.replace("$$points", &points.len().to_string()))
}

fn old_name(old: &Watched) -> String {
    format!("$old_{}", old.code.replace('.', "$"))
}

fn probe(number: usize, point: &Point) -> String {
    let read = |watched: &Watched| {
        let code = if watched.old { old_name(watched) } else { watched.code.clone() };
        match &watched.ty {
            Ty::Array(element) => format!(".array({code}, {})", element.is_integral()),
            Ty::Class(_) => format!(".add({code} != null)"),
            _ => format!(".add({code})"),
        }
    };
    format!("{PROBE}.at({number}){}.end();", point.watched.iter().map(read).join(""))
}
