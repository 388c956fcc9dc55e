//! Fair cycles of a product: the nodes that lead to one (Emerson and Lei, LICS 1986), and one such cycle.

use super::graph::{Duty, States};
use super::paths::Path;
use super::product::{Only, Product, Sets, is_empty};
use crate::check::limits::Stop;

/// What a fair cycle must have.
pub(super) enum Need {
    Duty(Duty),
    /// An edge whose arrow puts off none of these marks.
    Edge(u64),
}

impl Need {
    fn states(&self) -> States {
        match self {
            Self::Duty(duty) => duty.states,
            Self::Edge(_) => States::NONE,
        }
    }

    /// The edges that will do, and the process that they move.
    fn edges(&self) -> Option<(Only<'_>, Option<usize>)> {
        match self {
            Self::Duty(duty) => {
                duty.mover.as_ref().map(|(mover, steps)| (Only { steps: Some(steps), kept: 0 }, Some(*mover)))
            }
            Self::Edge(kept) => Some((Only { steps: None, kept: *kept }, None)),
        }
    }
}

impl Product<'_, '_> {
    /// Those of the model, and those of an automaton with these `marks`.
    pub(super) fn needs(&mut self, marks: u64) -> Result<Vec<Need>, Stop> {
        let promises = (0..u64::BITS).map(|bit| marks & 1 << bit).filter(|mark| *mark != 0);
        let edges = promises.chain([0]).map(Need::Edge);
        Ok(self.graph.duties()?.into_iter().map(Need::Duty).chain(edges).collect())
    }

    /// The nodes of `within` that meet `need`, themselves or by an edge that stays there.
    fn meeting(&mut self, need: &Need, within: &Sets) -> Result<Sets, Stop> {
        let nodes = self.meet(within, &self.everywhere(need.states()))?;
        let Some((only, _)) = need.edges() else { return Ok(nodes) };
        let sources = self.before(within, within, only)?;
        self.union(&nodes, &sources)
    }

    /// The nodes from which a fair run stays in `within`.
    pub(super) fn staying(&mut self, mut within: Sets, needs: &[Need]) -> Result<Sets, Stop> {
        let mut unchanged = 0;
        for need in needs.iter().cycle() {
            if unchanged == needs.len() || is_empty(&within) {
                break;
            }
            let goal = self.meeting(need, &within)?;
            let left = self.reaching(&within, goal)?;
            unchanged = if left == within { unchanged + 1 } else { 0 };
            within = left;
        }
        Ok(within)
    }

    /// Goes on from the end of `path` round a fair cycle. It ends in `fair`, which is what [`Self::staying`] gave.
    pub(super) fn circle(&mut self, path: &mut Path, mut fair: Sets, needs: &[Need]) -> Result<(), Stop> {
        loop {
            let start = path.steps.len();
            let knot = self.only(path.end());
            for need in needs {
                if !self.has_met(path, start, need)? {
                    let goal = self.meeting(need, &fair)?;
                    self.walk(path, &fair, &goal)?;
                }
                if let Some((only, mover)) = need.edges()
                    && !self.has_met(path, start, need)?
                {
                    self.cross(path, &fair, only, mover)?;
                }
            }
            let end = self.only(path.end());
            let home = if end == knot { knot.clone() } else { self.reaching(&fair, knot.clone())? };
            if self.overlap(&end, &home)? {
                path.cycle = Some(start);
                return self.walk(path, &home, &knot);
            }
            // No way leads back, so the cycle is further on, where nothing leads back either.
            fair = fair.iter().zip(home).map(|(fair, home)| self.graph.minus(*fair, home)).collect::<Result<_, _>>()?;
        }
    }

    /// Whether `path` is known to meet `need` after its first `start` edges.
    fn has_met(&mut self, path: &Path, start: usize, need: &Need) -> Result<bool, Stop> {
        for point in &path.points[start..] {
            if self.graph.meet(point.node, need.states())? != States::NONE {
                return Ok(true);
            }
        }
        let mut movers = path.steps[start..].iter().map(|step| step.and_then(|step| self.graph.mover(step)));
        Ok(match need {
            Need::Duty(Duty { mover: Some((process, _)), .. }) => movers.any(|mover| mover == Some(*process)),
            Need::Edge(0) => movers.next().is_some(),
            Need::Duty(_) | Need::Edge(_) => false,
        })
    }
}
