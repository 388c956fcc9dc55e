//! Runs a back end's rules over a tree.

use std::cell::{Cell, RefCell};
use std::path::{Component, PathBuf};
use std::sync::{Arc, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Object};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value};
use rayon::prelude::*;

use super::node::{NodeValue, Page};
use super::rules::{Rule, Rules};
use super::straight::Part;
use super::{BackEnd, compare, filters, java};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::{Ir, MAX_DEPTH, NodeId, Tag, deeper};

/// A rule may apply a few others to its own node before it goes down a level.
const MOST_NESTED_RULES: usize = 3 * MAX_DEPTH;

thread_local! {
    static NESTED_RULES: Cell<usize> = const { Cell::new(0) };
    /// The node of the innermost rule that failed.
    static FAILED_AT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// What a back end printed.
pub(crate) struct OutputFile {
    /// The path under the output folder, for a back end that writes several files.
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: String,
}

/// The variables of one rule: its node, that node's fields, and the arguments of `apply`.
#[derive(Debug)]
struct Scope {
    node: Arc<NodeValue>,
    arguments: Option<Value>,
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        match key {
            "node" => Some(Value::from_dyn_object(self.node.clone())),
            "ir" => Some(self.node.value_of(self.node.page.ir.root())),
            "tag" | "attrs" | "children" => self.node.field(key),
            _ => self.arguments.as_ref()?.as_object()?.get_value_by_str(key),
        }
    }
}

/// Prints `ir` with `back_end`, whose templates also see `globals`.
pub(crate) fn render(back_end: &BackEnd, ir: Arc<Ir>, globals: Vec<(&'static str, Value)>) -> Result<Vec<OutputFile>> {
    let (environment, rules) = environment(back_end, globals)?;
    let page =
        |id: NodeId| Arc::new(NodeValue { page: Arc::new(Page { ir: ir.clone(), names: Mutex::default() }), id });
    let print = |node: &Arc<NodeValue>, mode: &str| {
        apply_rule(&environment, &rules, node.clone(), mode, None).map_err(|error| {
            let node = FAILED_AT.take().unwrap_or_default();
            Errors::from(rules.explain(&error).hint(format!("it was printing {node}")))
        })
    };
    let Some(name) = &back_end.files else {
        return Ok(vec![OutputFile { path: None, text: print(&page(Ir::ROOT), "")? }]);
    };
    let tag = Tag::from_name(name).ok_or_else(|| {
        Diagnostic::error(Place::NONE, format!("`files` names `{name}`, which is no element of the IR"))
    })?;
    let mut units = Vec::new();
    let mut stack = vec![ir.root()];
    while let Some(node) = stack.pop() {
        if node.tag() == tag {
            units.push(node.id());
        } else {
            stack.extend(std::iter::successors(node.last(), |child| child.previous()));
        }
    }
    let file = |id: NodeId| {
        let node = page(id);
        let path = PathBuf::from(print(&node, "path")?.trim());
        if path.as_os_str().is_empty() || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return fail(
                node.node().place(),
                format!("the output path `{}` would not lie inside the output folder", path.display()),
            );
        }
        Ok(OutputFile { path: Some(path), text: print(&node, "")? })
    };
    units.into_par_iter().map(file).collect::<Vec<_>>().into_iter().collect()
}

fn environment(back_end: &BackEnd, globals: Vec<(&'static str, Value)>) -> Result<(Environment<'static>, Arc<Rules>)> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_debug(true);
    let is_markup = matches!(back_end.extension.as_deref(), Some("html" | "htm" | "xml" | "svg"));
    environment.set_auto_escape_callback(move |_| if is_markup { AutoEscape::Html } else { AutoEscape::None });
    filters::install(&mut environment);
    compare::install(&mut environment);
    globals.into_iter().for_each(|(name, value)| environment.add_global(name, value));

    let mut rules = Rules::new(is_markup);
    let is_single = back_end.templates.len() == 1 && back_end.dialect.is_none() && back_end.inherited == 0;
    back_end.templates.iter().try_for_each(|file| rules.add(&mut environment, file, is_single))?;
    let rules = Arc::new(rules);
    java::install(&mut environment, &rules);
    let shared = rules.clone();
    environment.add_function("apply", move |state: &State<'_, '_>, nodes: &Value, arguments: Kwargs| {
        let text = apply(state.env(), &shared, nodes, &arguments)?;
        Ok::<_, Error>(if is_markup { Value::from_safe_string(text) } else { Value::from(text) })
    });
    Ok((environment, rules))
}

/// `apply(nodes, mode=, sep=, ...)`: the text of a node, of each node of a list, or of none.
fn apply(
    environment: &Environment<'_>,
    rules: &Rules,
    nodes: &Value,
    arguments: &Kwargs,
) -> std::result::Result<String, Error> {
    let option = |name: &'static str| if arguments.has(name) { arguments.peek::<&str>(name) } else { Ok("") };
    let mode = option("mode")?;
    let separator = option("sep")?;
    let variables = arguments.args().next().map(|_| Value::from(arguments.clone()));
    let one = |node: Arc<NodeValue>| apply_rule(environment, rules, node, mode, variables.clone());
    if let Some(node) = nodes.downcast_object() {
        return one(node);
    }
    if nodes.is_undefined() {
        return Err(Error::new(ErrorKind::UndefinedError, "`apply` was given an undefined value"));
    }
    let mut text = String::new();
    for (index, node) in nodes.try_iter()?.enumerate() {
        text += if index > 0 { separator } else { "" };
        text += &one(node
            .downcast_object()
            .ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "`apply` takes a node or a list of nodes"))?)?;
    }
    Ok(text)
}

pub(super) fn apply_rule(
    environment: &Environment<'_>,
    rules: &Rules,
    node: Arc<NodeValue>,
    mode: &str,
    arguments: Option<Value>,
) -> std::result::Result<String, Error> {
    let tag = node.node().tag();
    let nested = NESTED_RULES.get();
    let problem = |message: String| Err(Error::new(ErrorKind::InvalidOperation, message));
    NESTED_RULES.set(nested + 1);
    let text = match rules.find(tag, mode) {
        _ if nested >= MOST_NESTED_RULES => problem(format!("rules are nested past the limit of {MOST_NESTED_RULES}")),
        Some(rule) => deeper(|| run(environment, rules, rule, &node, arguments)),
        None if tag == Tag::Ir => {
            node.node().children().map(|unit| apply_rule(environment, rules, node.other(unit), mode, None)).collect()
        }
        None => problem(format!("the back end has no rule for `{tag}`")),
    };
    NESTED_RULES.set(nested);
    if text.is_err() {
        FAILED_AT.with_borrow_mut(|failed| _ = failed.get_or_insert_with(|| format!("{node:?}")));
    }
    text
}

fn run(
    environment: &Environment<'_>,
    rules: &Rules,
    rule: &Rule,
    node: &Arc<NodeValue>,
    arguments: Option<Value>,
) -> std::result::Result<String, Error> {
    // An argument could hide the function `apply`.
    let straight = rule.straight.as_ref().filter(|_| arguments.is_none());
    if let Some(parts) = straight.and_then(|straight| straight.parts(node.node())) {
        let mut text = String::new();
        let printed = parts.into_iter().try_for_each(|part| {
            match part {
                Part::Text(part) => text += part,
                Part::Apply(Some(other)) => text += &apply_rule(environment, rules, node.other(other), "", None)?,
                Part::Apply(None) => {}
            }
            Ok::<_, Error>(())
        });
        // An error that has no line yet gets this rule's from the template engine.
        if !printed.as_ref().is_err_and(|error| error.line().is_none()) {
            return printed.map(|()| text);
        }
    }
    environment.get_template(&rule.template)?.render(Value::from_object(Scope { node: node.clone(), arguments }))
}
