//! The stored state graph as CTL sees it, with a flag for each node as a set.

use super::ctl::Structure;
use super::cycles::{Edge, Fairness};
use super::graph::StateGraph;
use super::limits::{Limits, Stop};
use crate::model::{Expr, Run};

pub(super) struct Labelling<'a> {
    pub(super) states: &'a StateGraph<'a>,
    pub(super) limits: &'a Limits<'a>,
}

#[derive(Default)]
pub(super) struct Lasso {
    stem: Vec<Edge>,
    cycle: Vec<Edge>,
}

impl Labelling<'_> {
    fn end(&self, path: &Lasso) -> u32 {
        self.states.graph.end(self.states.initial, &path.stem)
    }
}

impl Structure for Labelling<'_> {
    type Set = Vec<bool>;
    type Path = Lasso;

    fn label(&mut self, condition: &Expr, unknown: bool) -> Result<Vec<bool>, Stop> {
        self.limits.allow(0)?;
        Ok(self.states.label(condition, unknown))
    }

    fn complement(&mut self, set: Vec<bool>) -> Result<Vec<bool>, Stop> {
        Ok(set.into_iter().map(|holds| !holds).collect())
    }

    fn both(&mut self, first: Vec<bool>, second: Vec<bool>) -> Result<Vec<bool>, Stop> {
        Ok(first.into_iter().zip(second).map(|(first, second)| first && second).collect())
    }

    fn either(&mut self, first: Vec<bool>, second: Vec<bool>) -> Result<Vec<bool>, Stop> {
        Ok(first.into_iter().zip(second).map(|(first, second)| first || second).collect())
    }

    fn fair(&mut self, set: Vec<bool>) -> Result<Vec<bool>, Stop> {
        Ok(set.into_iter().zip(0..).map(|(holds, node)| holds && self.states.is_fair(node)).collect())
    }

    fn next(&mut self, goal: &Vec<bool>) -> Result<Vec<bool>, Stop> {
        self.limits.allow(0)?;
        let leads_there = |node: u32| self.states.graph.successors(node).iter().any(|&next| goal[next as usize]);
        Ok((0..=self.states.sink).map(leads_there).collect())
    }

    fn until(&mut self, allowed: Option<&Vec<bool>>, goal: Vec<bool>) -> Result<Vec<bool>, Stop> {
        self.limits.allow(0)?;
        Ok(self.states.reaching(|node| allowed.is_none_or(|allowed| allowed[node as usize]), goal))
    }

    fn always(&mut self, inside: &Vec<bool>) -> Result<Vec<bool>, Stop> {
        self.limits.allow(0)?;
        Ok(self.states.staying(|node| inside[node as usize]).1)
    }

    fn start(&self) -> Lasso {
        Lasso::default()
    }

    fn ends_in(&mut self, path: &Lasso, set: &Vec<bool>) -> Result<bool, Stop> {
        Ok(set[self.end(path) as usize])
    }

    fn cross(&mut self, path: &mut Lasso, goal: &Vec<bool>) -> Result<(), Stop> {
        let graph = &self.states.graph;
        let here = self.end(path);
        path.stem.extend(graph.edges(here).find(|&edge| goal[graph.targets[edge] as usize]).map(|edge| (here, edge)));
        Ok(())
    }

    fn walk(&mut self, path: &mut Lasso, allowed: Option<&Vec<bool>>, goal: &Vec<bool>) -> Result<(), Stop> {
        let is_allowed = |node: u32| allowed.is_none_or(|allowed| allowed[node as usize]);
        let way = self.states.graph.path_to(self.end(path), is_allowed, |node| goal[node as usize]);
        path.stem.extend(way.unwrap_or_default());
        Ok(())
    }

    fn circle(&mut self, path: &mut Lasso, inside: &Vec<bool>) -> Result<(), Stop> {
        let states = self.states;
        let allowed = |node: u32| inside[node as usize];
        let fairness = Fairness { required: states.required.into(), marks: &|edge| states.marks(edge) };
        let lasso = states.graph.lasso(self.end(path), allowed, &states.staying(allowed).0, &fairness);
        let (way, cycle) = lasso.unwrap_or_default();
        path.stem.extend(way);
        path.cycle = cycle;
        Ok(())
    }

    fn run(&self, path: &Lasso) -> Run {
        self.states.run(&path.stem, &path.cycle)
    }
}
