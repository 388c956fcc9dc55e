//! Reads what Daikon prints in its default format, as JML about the source's own variables.

use itertools::Itertools;

use super::infer::{Finding, Inferred};
use super::names::Names;
use super::term::bare;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::front::java::parse_jml;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::operator::Typing;
use crate::ir::view::{Expr, FieldAccess, Var};
use crate::ir::{Ir, Node, Tag};

const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

/// A finding for each point that the output names.
pub(crate) fn import(
    text: &str,
    source: Source,
    names: &Names<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Option<Finding>>> {
    let mut sections = Vec::<(&str, Vec<&str>)>::new();
    for (before, line) in std::iter::once("").chain(text.lines().map(str::trim_end)).tuple_windows() {
        let is_noise = line.is_empty()
            || line.starts_with([' ', '='])
            || ["Exiting Daikon", "Warning", "getConfidence"].iter().any(|start| line.starts_with(start));
        if before.starts_with("=====") && line.contains(":::") {
            sections.push((line, Vec::new()));
        } else if let Some((_, lines)) = sections.last_mut().filter(|_| !is_noise) {
            lines.push(line);
        }
    }
    let mut findings = names.points.iter().map(|_| None::<Finding>).collect_vec();
    let mut lost = 0;
    // `EXIT7` is about one `return`, and `EXIT;condition=` about some calls.
    let is_general = |title: &str| !title.ends_with(|c: char| c.is_ascii_digit()) && !title.contains(';');
    for (title, lines) in sections.iter().filter(|(title, _)| is_general(title)) {
        let Some(point) = names.point(title) else { continue };
        // Daikon prints what is true of all the methods of an object once, and so not at the loop's own point.
        let class = title.split_once('(').and_then(|(head, _)| head.rsplit_once('.')).map_or("", |(class, _)| class);
        let is_head = names.points[point].claim == Claim::LoopInvariant;
        let has_object = is_head || names.points[point].object.is_some();
        let shared = sections.iter().filter(|(title, _)| has_object && title.strip_suffix(":::OBJECT") == Some(class));
        let section = shared.flat_map(|(_, lines)| lines).chain(lines).copied().collect_vec();
        let all = if is_head { &section } else { lines };
        let jml = all.iter().map(|line| Line { names, point, section: &section }.jml(line)).collect_vec();
        lost += jml[all.len() - lines.len()..].iter().filter(|jml| jml.is_none()).count();
        let claims = jml.into_iter().flatten().unique().map(|jml| Inferred { jml, ..Inferred::default() });
        findings[point].get_or_insert_default().claims.extend(claims);
    }
    if findings.iter().all(Option::is_none) {
        return fail(
            Place::whole(source),
            "this names no program point of the sources; it must be Daikon's output in its default format",
        );
    }
    if lost > 0 {
        warnings.push(Diagnostic::warning(
            Place::whole(source),
            format!("{lost} of Daikon's lines have no form in JML at their place, and are left out"),
        ));
    }
    Ok(findings)
}

struct Line<'a> {
    names: &'a Names<'a>,
    point: usize,
    section: &'a [&'a str],
}

/// An array, and the first index and the end of a part of it.
struct Slice {
    array: String,
    low: String,
    end: String,
    is_old: bool,
}

impl Slice {
    fn at(&self, index: &str) -> String {
        if self.is_old { format!("\\old({}[{index}])", self.array) } else { format!("{}[{index}]", self.array) }
    }
}

impl Line<'_> {
    fn jml(&self, line: &str) -> Option<String> {
        let halves = |op: &'static str| {
            let (left, right) = line.strip_prefix('(')?.strip_suffix(')')?.split_once(&format!(")  {op}  ("))?;
            Some((left, op, right))
        };
        let Some((left, op, right)) = halves("==>").or_else(|| halves("<==>")) else { return self.simple(line) };
        let [left, right] = [self.simple(left)?, self.simple(right)?];
        // A guard makes a side true where Daikon did not look, so only a conclusion may have one.
        let is_guarded = |side: &str| side.contains("==>");
        match (is_guarded(&left), is_guarded(&right)) {
            (false, false) => Some(format!("{left} {op} {right}")),
            (false, true) => Some(format!("{left} ==> ({right})")),
            (true, false) if op == "<==>" => Some(format!("{right} ==> ({left})")),
            (true, _) => None,
        }
    }

    fn simple(&self, line: &str) -> Option<String> {
        let mut ir = Ir::new();
        let text = self.translate(Some(line.trim_end_matches(" (elementwise)")).filter(|line| line.len() < 2000)?)?;
        let claim = parse_jml(&mut ir, &text, Place::NONE).ok()?;
        let is_claim = |node: Node<'_>| match node.view() {
            Some(Expr::BinaryExpr(binary)) => {
                matches!(binary.op().typing(), Typing::Order | Typing::Equality | Typing::Logic)
            }
            other => matches!(other, Some(Expr::QuantifiedExpr(_))),
        };
        // Daikon's claims are only about the samples in which each of their parts has a value.
        let is_never_null = |array: &str| {
            self.section
                .iter()
                .any(|line| line.strip_suffix(" != null").and_then(|name| self.scalar(name)).as_deref() == Some(array))
        };
        let mut guards = Vec::new();
        for node in ir.node(claim).subtree().collect_vec().into_iter().rev() {
            let at = |text: String| {
                if node.ancestors().any(|outer| outer.tag() == Tag::OldExpr) { format!("\\old({text})") } else { text }
            };
            let array = match node.tag() {
                Tag::ArrayRef => node.first()?,
                Tag::FieldAccess if node.view().map(FieldAccess::field) == Some("length") => node.first()?,
                Tag::Send => node.first()?.first()?,
                _ => continue,
            };
            let array = text_of(array);
            if node.tag() == Tag::ArrayRef && self.is_list(&array) {
                return None;
            }
            let index = text_of(node.last()?);
            guards.extend((!is_never_null(&array)).then(|| at(format!("{array} != null"))));
            if node.tag() == Tag::ArrayRef && !node.ancestors().any(|outer| outer.tag() == Tag::QuantifiedExpr) {
                guards.push(at(format!("0 <= {index} && {index} < {array}.length")));
            }
        }
        let text = text_of(ir.node(claim));
        is_claim(ir.node(claim)).then(|| {
            if guards.is_empty() { text } else { format!("{} ==> {text}", guards.iter().unique().join(" && ")) }
        })
    }

    fn translate(&self, line: &str) -> Option<String> {
        let k = &self.names.points[self.point].index;
        let over = |word: &str, slice: &Slice, from: &str, body: String| {
            format!("(\\{word} int {k}; {} {from} {k} && {k} {}; {body})", slice.low, slice.end)
        };
        let neighbours = |slice: &str, op: &str| {
            self.slice(slice).map(|slice| {
                over("forall", &slice, "<", format!("{} {op} {}", slice.at(&format!("{k} - 1")), slice.at(k)))
            })
        };
        let choices = |subject: &str, set: &str| {
            Some(
                set.strip_suffix(" }")?
                    .split(", ")
                    .map(|value| Some(format!("{subject} == {}", self.scalar(value)?)))
                    .collect::<Option<Vec<_>>>()?
                    .join(" || "),
            )
        };
        if let Some(slice) = line.strip_suffix(" elements are equal") {
            neighbours(slice, "==")
        } else if let Some((slice, op)) = line.split_once(" sorted by ") {
            neighbours(slice, op)
        } else if let Some((slice, rest)) = line.split_once(" elements ") {
            let slice = self.slice(slice)?;
            let (op, other) = rest.split_once(' ')?;
            let body = match rest.strip_prefix("one of { ") {
                Some(set) => choices(&slice.at(k), set)?,
                None => format!(
                    "{} {} {}",
                    slice.at(k),
                    COMPARISONS.iter().find(|known| **known == op)?,
                    self.scalar(other)?
                ),
            };
            Some(over("forall", &slice, "<=", body))
        } else if let Some((subject, set)) = line.split_once(" one of { ") {
            choices(&self.scalar(subject)?, set)
        } else if let Some((value, slice)) = line.split_once(" in ") {
            let slice = self.slice(slice)?;
            Some(over("exists", &slice, "<=", format!("{} == {}", slice.at(k), self.scalar(value)?)))
        } else if let Some((equation, modulus)) = line.strip_suffix(')').and_then(|line| line.split_once("(mod ")) {
            let (value, rest) = equation.split_once(" == ")?;
            Some(format!("({} - {}) % {} == 0", self.scalar(value)?, self.scalar(rest.trim())?, self.scalar(modulus)?))
        } else if let Some((left, right)) =
            line.split_once(" == ").and_then(|(left, right)| self.slice(left).zip(self.slice(right)))
        {
            let is_whole = |slice: &Slice| slice.low == "0" && slice.end == format!("< {}.length", slice.array);
            (left.low == right.low && (left.end == right.end || is_whole(&left) && is_whole(&right)))
                .then(|| over("forall", &left, "<=", format!("{} == {}", left.at(k), right.at(k))))
        } else {
            self.scalar(line)
        }
    }

    /// Daikon speaks of a `List` as of an array.
    fn is_list(&self, name: &str) -> bool {
        let point = &self.names.points[self.point];
        let name = bare(name).trim_start_matches("this.");
        let watched =
            point.watched.iter().find(|own| own.name.trim_start_matches("this.") == name).map(|own| own.ty.clone());
        let subject = self.names.ir.node(point.subject);
        let variables = shape::parameters(subject).map(Var::FormalArgument);
        let classes = std::iter::once(subject).chain(subject.ancestors()).filter(|outer| shape::is_class(*outer));
        let mut variables = variables.chain(classes.flat_map(Node::views).map(Var::Field));
        let ty = watched.or_else(|| variables.find(|own| own.name() == name).and_then(Ty::declared));
        matches!(ty, Some(Ty::Class(_)))
    }

    fn slice(&self, text: &str) -> Option<Slice> {
        let old = text.strip_prefix("orig(").and_then(|rest| rest.strip_suffix(')'));
        let (array, inside) = old.unwrap_or(text).strip_suffix(']')?.split_once('[')?;
        let array = self.names.variable(self.point, array)?;
        let (low, high) = if inside.is_empty() { ("0", "") } else { inside.split_once("..")? };
        let end = match high.strip_suffix("-1") {
            _ if old.is_some() && (!inside.is_empty() || self.names.points[self.point].claim != Claim::Ensures) => {
                return None;
            }
            _ if high.is_empty() => format!("< {array}.length"),
            Some(end) => format!("< {}", self.scalar(end)?),
            None => format!("<= {}", self.scalar(high)?),
        };
        Some(Slice { array, low: self.scalar(low)?, end, is_old: old.is_some() })
    }

    /// An expression, word by word. In a loop's `EXIT`, `orig` is the start of the loop, which JML cannot name.
    fn scalar(&self, text: &str) -> Option<String> {
        let is_word = |c: char| c.is_alphanumeric() || "_$.".contains(c);
        let mut jml = String::new();
        let mut rest = Some(text).filter(|text| !text.contains(['"', '\\', '/', ';']))?;
        while let Some(first) = rest.chars().next() {
            let (word, mut after) = rest.split_at(if is_word(first) {
                rest.find(|c| !is_word(c)).unwrap_or(rest.len())
            } else {
                first.len_utf8()
            });
            let piece = match word {
                "size"
                    if let Some((array, more)) = after.strip_prefix('(').and_then(|inner| inner.split_once("[])")) =>
                {
                    after = more;
                    let whole = self.names.variable(self.point, array)?;
                    format!("{whole}.{}", if self.is_list(&whole) { "size()" } else { "length" })
                }
                // Under `orig` it means the value now, which JML can say only if that is the same.
                "post" if after.starts_with('(') => return None,
                "orig" if after.starts_with('(') => {
                    (self.names.points[self.point].claim == Claim::Ensures).then(|| "\\old".to_owned())?
                }
                _ if !is_word(first) || first.is_ascii_digit() || matches!(word, "null" | "true" | "false") => {
                    word.to_owned()
                }
                _ => self.names.variable(self.point, word)?,
            };
            let squared = after.strip_prefix("**2");
            jml += &if squared.is_some() && is_word(first) { format!("{piece} * {piece}") } else { piece };
            rest = squared.filter(|_| is_word(first)).unwrap_or(after);
        }
        Some(jml)
    }
}
