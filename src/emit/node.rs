//! The tree as templates see it.

use std::fmt;
use std::sync::{Arc, Mutex};

use minijinja::value::{Object, from_args};
use minijinja::{Error, ErrorKind, State, Value};

use super::attributes::{Attrs, extensions};
use super::names::Names;
use crate::diagnostic::Diagnostic;
use crate::ir::extension::is_extension;
use crate::ir::view::BinaryExpr;
use crate::ir::{Ir, Node, NodeId, Tag};

/// What the rules that print one file share.
pub(super) struct Page {
    pub(super) ir: Arc<Ir>,
    pub(super) names: Mutex<Names>,
    pub(super) warnings: Mutex<Vec<Diagnostic>>,
}

/// A node, as a template value.
#[derive(Clone)]
pub(super) struct NodeValue {
    pub(super) page: Arc<Page>,
    pub(super) id: NodeId,
}

impl NodeValue {
    /// A node on a page of its own.
    pub(super) fn first_of_page(ir: Arc<Ir>, id: NodeId) -> Arc<Self> {
        Arc::new(Self { page: Arc::new(Page { ir, names: Mutex::default(), warnings: Mutex::default() }), id })
    }

    pub(super) fn node(&self) -> Node<'_> {
        self.page.ir.node(self.id)
    }

    /// Another node of the same page.
    pub(super) fn other(&self, node: Node<'_>) -> Arc<Self> {
        Arc::new(Self { page: self.page.clone(), id: node.id() })
    }

    pub(super) fn value_of(&self, node: Node<'_>) -> Value {
        Value::from_dyn_object(self.other(node))
    }

    fn optional(&self, node: Option<Node<'_>>) -> Value {
        node.map_or(Value::from(()), |node| self.value_of(node))
    }

    fn list<'a>(&self, nodes: impl Iterator<Item = Node<'a>>) -> Value {
        Value::from(nodes.map(|node| self.value_of(node)).collect::<Vec<_>>())
    }

    pub(super) fn field(&self, name: &str) -> Option<Value> {
        let node = self.node();
        let binary = || node.view().map(BinaryExpr::op);
        Some(match name {
            "tag" => Value::from(node.tag().name()),
            "attrs" => Value::from_object(Attrs { node: self.clone(), is_typed: false }),
            "typed" => Value::from_object(Attrs { node: self.clone(), is_typed: true }),
            "extensions" => Value::from(extensions(node, None)),
            "children" => self.list(node.children()),
            "first" => self.optional(node.first()),
            "last" => self.optional(node.last()),
            "parent" => self.optional(node.parent()),
            "next" => self.optional(node.next()),
            "previous" => self.optional(node.previous()),
            "at" => Value::from(node.place().to_string()),
            "position" => Value::from(node.place().within_file()),
            "file" => Value::from(node.place().source.path()),
            "line" => Value::from(node.place().line),
            "column" => Value::from(node.place().column),
            "end_line" => Value::from(node.place().end_line),
            "end_column" => Value::from(node.place().end_column),
            "sheet" => Value::from(node.place().source.sheet_name()),
            "precedence" => binary().map_or(Value::from(()), |op| Value::from(op.precedence() as u8)),
            "typing" => binary().map_or(Value::from(()), |op| Value::from(format!("{:?}", op.typing()).to_lowercase())),
            _ => return None,
        })
    }
}

impl fmt::Debug for NodeValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node().fmt(f)
    }
}

impl Object for NodeValue {
    fn repr(self: &Arc<Self>) -> minijinja::value::ObjectRepr {
        minijinja::value::ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.field(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.field(key)
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, method: &str, args: &[Value]) -> Result<Value, Error> {
        if !matches!(method, "child" | "all" | "descendants" | "ancestor") {
            return Err(ErrorKind::UnknownMethod.into());
        }
        let (name,): (Option<&str>,) = from_args(args)?;
        if name.is_some_and(is_extension) {
            let own = || extensions(self.node(), name);
            return Ok(match method {
                "child" => Value::from(own().into_iter().next()),
                "all" => Value::from(own()),
                "descendants" => self.node().subtree().flat_map(|node| extensions(node, name)).collect(),
                _ => Value::from(()),
            });
        }
        let unknown = |name: &str| Error::new(ErrorKind::InvalidOperation, format!("the IR has no element `{name}`"));
        let tag = name.map(|name| Tag::from_name(name).ok_or_else(|| unknown(name))).transpose()?;
        let node = self.node();
        let wanted = |node: &Node<'_>| tag.is_none_or(|tag| node.tag() == tag);
        Ok(match method {
            "child" => self.optional(node.children().find(wanted)),
            "all" => self.list(node.children().filter(wanted)),
            "descendants" => self.list(node.subtree().skip(1).filter(wanted)),
            _ => self.optional(node.ancestors().find(wanted)),
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &minijinja::value::DynObject) -> Option<std::cmp::Ordering> {
        other.downcast_ref::<Self>().map(|other| self.id.cmp(&other.id))
    }
}
