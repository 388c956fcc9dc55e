//! Remembers what each action did by the cells that it read, so that the machine runs once for all states that agree.

use rustc_hash::FxHashMap;

use super::RowId;
use super::states::Packed;
use crate::analysis::asm::machine::{CellId, ValueId};

/// An action at a line, by its number among those that are tried there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub(super) line: usize,
    pub(super) number: usize,
}

/// An action with all its choices, in the states that agree on some cells.
pub(super) struct Attempt {
    pub(super) site: Site,
    pub(super) cells: Vec<CellId>,
    pub(super) rows: Vec<RowId>,
    pub(super) is_enabled: bool,
    /// Whether the rows say all. They do not if a task goes on, since the values that it needs count as no reads.
    pub(super) is_whole: bool,
    /// A state that agrees, in which a task has run, if symmetry needs one and one was met.
    pub(super) witness: Option<Packed>,
}

#[derive(Clone, Copy)]
enum Node {
    /// With its own number.
    Test(u32, CellId),
    Leaf(u32),
}

/// Where a node hangs.
#[derive(Clone, Copy)]
enum Branch {
    Root(Site),
    Under(u32, ValueId),
}

/// A decision tree for each site.
#[derive(Default)]
pub(super) struct Attempts {
    pub(super) all: Vec<Attempt>,
    /// By line, and then by number.
    roots: Vec<Vec<Option<Node>>>,
    branches: FxHashMap<(u32, ValueId), Node>,
    tests: u32,
}

impl Attempts {
    pub(super) fn bytes(&self) -> usize {
        self.all.len() * 2 * size_of::<Attempt>() + self.branches.len() * 48
    }

    /// The index of the attempt that agrees with a state.
    pub(super) fn find(&self, site: Site, value: impl FnMut(CellId) -> ValueId) -> Option<usize> {
        self.descend(site, value).ok()
    }

    fn descend(&self, site: Site, mut value: impl FnMut(CellId) -> ValueId) -> Result<usize, Branch> {
        let root = self.roots.get(site.line).and_then(|roots| *roots.get(site.number)?);
        let mut node = root.ok_or(Branch::Root(site))?;
        loop {
            match node {
                Node::Leaf(index) => return Ok(index as usize),
                Node::Test(test, cell) => {
                    let value = value(cell);
                    node = *self.branches.get(&(test, value)).ok_or(Branch::Under(test, value))?;
                }
            }
        }
    }

    /// Adds an attempt that was made in a state, unless one agrees with that already, and gives its index.
    pub(super) fn add(&mut self, mut attempt: Attempt, value: impl Fn(CellId) -> ValueId) -> usize {
        let mut tested = Vec::new();
        let found = self.descend(attempt.site, |cell| {
            tested.push(cell);
            value(cell)
        });
        let mut branch = match found {
            Ok(index) => return index,
            Err(branch) => branch,
        };
        for cell in attempt.cells {
            if !tested.contains(&cell) {
                self.hang(branch, Node::Test(self.tests, cell));
                branch = Branch::Under(self.tests, value(cell));
                self.tests += 1;
                tested.push(cell);
            }
        }
        attempt.cells = tested;
        self.hang(branch, Node::Leaf(self.all.len() as u32));
        self.all.push(attempt);
        self.all.len() - 1
    }

    fn hang(&mut self, branch: Branch, node: Node) {
        match branch {
            Branch::Under(test, value) => _ = self.branches.insert((test, value), node),
            Branch::Root(Site { line, number }) => {
                self.roots.resize_with(self.roots.len().max(line + 1), Vec::new);
                let roots = &mut self.roots[line];
                roots.resize(roots.len().max(number + 1), None);
                roots[number] = Some(node);
            }
        }
    }
}
