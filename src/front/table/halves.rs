//! Joins the parts of a state table that is printed in halves, or a list that is printed under several headings.

use super::evidence::Evidence;
use super::label::Label;
use super::list::{List, Role};
use super::matrix::Matrix;
use super::reading::Layout;
use super::states::any_but;
use crate::front::names::{Names, fold};

/// Adds `other` to `first` if it goes on with it, and says whether it does.
pub(super) fn join(first: &mut Layout, other: &Layout) -> bool {
    match (first, other) {
        (Layout::Matrix(first), Layout::Matrix(other)) => {
            direction(first, other).map(|is_below| first.join(other, is_below)).is_some()
        }
        (Layout::List(first), Layout::List(other)) => goes_on(first, other).then(|| first.join(other)).is_some(),
        (Layout::Matrix(_), Layout::List(_)) | (Layout::List(_), Layout::Matrix(_)) => false,
    }
}

/// Halves have one header in common, and no label of the other. Whether the second goes below the first.
fn direction(first: &Matrix, other: &Matrix) -> Option<bool> {
    let is_same = |one: &[Label], two: &[Label]| {
        one.iter().map(|label| fold(&label.name)).eq(two.iter().map(|label| fold(&label.name)))
    };
    let is_below = is_same(&first.top.labels, &other.top.labels);
    let [shared, ours, theirs] = match is_below {
        true => [&first.top.labels, &first.side.labels, &other.side.labels],
        false if is_same(&first.side.labels, &other.side.labels) => {
            [&first.side.labels, &first.top.labels, &other.top.labels]
        }
        false => return None,
    };
    let known = Names::of(ours.iter().map(|label| &label.name));
    // Two machines may have the same events, but their cells do not name each other's states.
    let names = |matrix: &Matrix, states: &[Label]| Evidence::of(matrix, states).named() > 0;
    let is_linked = (names(first, shared) && names(other, shared)) || names(first, theirs) || names(other, ours);
    (theirs.iter().all(|label| known.find(&label.name).is_none()) && is_linked).then_some(is_below)
}

/// The parts of one list have the same header and lead into each other. Either no state has rows in both, or no event.
fn goes_on(first: &List, other: &List) -> bool {
    let has_same_header =
        first.header().iter().map(|cell| fold(&cell.text)).eq(other.header().iter().map(|cell| fold(&cell.text)));
    let sources = |list: &List| list.texts(Role::State).into_iter().filter(|state| any_but(state).is_none()).collect();
    let [ours, theirs]: [rustc_hash::FxHashSet<String>; 2] = [first, other].map(sources);
    let is_linked = !first.texts(Role::Next).is_disjoint(&theirs) || !other.texts(Role::Next).is_disjoint(&ours);
    let adds_events = theirs.is_subset(&first.texts(Role::Next).union(&ours).cloned().collect())
        && first.texts(Role::Event).is_disjoint(&other.texts(Role::Event));
    has_same_header && ((is_linked && ours.is_disjoint(&theirs)) || adds_events)
}
