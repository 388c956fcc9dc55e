//! Counts what the cells of a matrix say, if one of its headers is taken to hold the states.

use rustc_hash::FxHashMap;

use super::doubts::Style;
use super::label::{Label, names_of};
use super::matrix::{Axis, Matrix};
use super::phrase::{Piece, Vocabulary};
use super::words::{ARROWS, Caption, Mark, is_caption, is_remark, is_transition};

/// So many cells show a table's habits.
const SAMPLE: usize = 2000;

/// What one cell says.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// A state after an arrow; with `bullet`, something else after one too.
    Pointed {
        bullet: bool,
    },
    /// Only states.
    Bare,
    /// A state among other words; with `slash`, as in `action / next`.
    Mixed {
        slash: bool,
    },
    Sign,
    Dash,
    Prose,
}

pub(super) struct Evidence(FxHashMap<Kind, usize>);

fn kind_of(text: &str, vocabulary: &Vocabulary<'_>) -> Kind {
    let lines = text.lines().filter(|line| vocabulary.mark(line).is_none());
    let pieces: Vec<Vec<Piece>> = lines
        .map(|line| vocabulary.pieces(line.rsplit([']', '］']).find(|rest| !rest.is_empty()).unwrap_or(line)))
        .collect();
    let all = || pieces.iter().flatten();
    let names_state = |line: &Vec<Piece>| {
        line.iter().any(|piece| piece.state.is_some() && (piece.is_exact || line.len() == 1 || piece.follows_slash))
    };
    let is_slashed = |line: &Vec<Piece>| matches!(&line[..], [.., action, next] if action.state.is_none() && next.follows_slash && next.state.is_some());
    if pieces.is_empty() {
        if text.lines().all(|line| vocabulary.mark(line) == Some(Mark::Blank)) { Kind::Dash } else { Kind::Sign }
    } else if all().any(Piece::is_pointed_state) {
        Kind::Pointed { bullet: all().any(|piece| piece.pointed && piece.state.is_none()) }
    } else if !pieces.iter().any(names_state) {
        if text == "0" { Kind::Dash } else { Kind::Prose }
    } else if all().all(|piece| piece.state.is_some()) {
        Kind::Bare
    } else {
        Kind::Mixed { slash: pieces.iter().any(is_slashed) }
    }
}

impl Evidence {
    pub(super) fn of(matrix: &Matrix, states: &[Label]) -> Self {
        let vocabulary = Vocabulary::new(states, None);
        let mut kinds = FxHashMap::default();
        let mut counts = FxHashMap::default();
        for cell in matrix.cells().filter(|parts| !parts[0].is_empty()).take(SAMPLE).map(super::grid::Cell::joined) {
            let kind = *kinds.entry(cell.text).or_insert_with_key(|text| kind_of(text, &vocabulary));
            *counts.entry(kind).or_insert(0) += 1;
        }
        Self(counts)
    }

    fn count(&self, test: fn(Kind) -> bool) -> usize {
        self.0.iter().filter(|(kind, _)| test(**kind)).map(|(_, count)| count).sum()
    }

    pub(super) fn pointed(&self) -> usize {
        self.count(|kind| matches!(kind, Kind::Pointed { .. }))
    }

    /// The cells that name a state.
    pub(super) fn named(&self) -> usize {
        self.count(|kind| matches!(kind, Kind::Pointed { .. } | Kind::Bare | Kind::Mixed { .. }))
    }

    pub(super) fn prose(&self) -> usize {
        self.count(|kind| kind == Kind::Prose)
    }

    /// How much of the body is explained.
    pub(super) fn merit(&self) -> i64 {
        let weight = |kind: Kind| match kind {
            Kind::Pointed { .. } | Kind::Bare => 10,
            Kind::Mixed { .. } => 6,
            Kind::Sign => 5,
            Kind::Dash => 3,
            Kind::Prose => 0,
        };
        self.0.iter().map(|(kind, count)| weight(*kind) * *count as i64).sum()
    }

    pub(super) fn style(&self) -> Style {
        let bare = self.count(|kind| kind == Kind::Bare);
        Style {
            has_arrows: self.pointed() > 0 && 3 * self.pointed() >= 2 * self.named(),
            has_bullets: self.count(|kind| kind == Kind::Pointed { bullet: true }) > 0,
            has_slashes: self.count(|kind| kind == Kind::Mixed { slash: true }) > 0,
            is_bare: bare > 2 && bare == self.named() && bare >= self.prose(),
        }
    }
}

/// Whether a table that no title vouches for only describes its states, and mentions one by chance.
pub(super) fn is_description(matrix: &Matrix, states: &[Label], moves: usize) -> bool {
    let evidence = Evidence::of(matrix, states);
    let has_captions = matrix.side.caption.is_some() && matrix.top.caption.is_some();
    !has_captions && evidence.named() == 0 && 3 * moves < evidence.prose()
}

/// How many labels look like something else: a cell, a caption or a note.
pub(super) fn odd_labels(matrix: &Matrix) -> usize {
    let is_cell = |name: &str| {
        is_transition(name) && !name.starts_with("#>") && !name.starts_with('[') && !name.eq_ignore_ascii_case("x")
    };
    let is_dash =
        |name: &str| name.len() > 1 && !name.contains(char::is_alphanumeric) && super::words::mark(name).is_some();
    let is_odd = |label: &&Label| {
        (is_cell(&label.name) && !label.is_initial)
            || is_dash(&label.name)
            || is_caption(&label.name)
            || is_remark(&label.name)
    };
    matrix.side.labels.iter().chain(&matrix.top.labels).filter(is_odd).count() + matrix.detached
}

/// Whether both headers hold states, and the cells the events between them.
pub(super) fn is_state_by_state(matrix: &Matrix) -> bool {
    let top = names_of(&matrix.top.labels);
    let captions = [matrix.side.caption, matrix.top.caption];
    let shared = matrix.side.labels.iter().filter(|label| top.exact(&label.name).is_some()).count();
    let is_square = shared > 1 && 4 * shared >= 3 * matrix.side.labels.len().max(matrix.top.labels.len());
    // `Next state` also stands over the events of a table whose cells are next states.
    let shares_any = matrix.side.labels.iter().any(|label| top.find(&label.name).is_some());
    let is_said = (captions.contains(&Some(Caption::Next)) && shares_any) || captions == [Some(Caption::State); 2];
    let has_arrows = || matrix.texts().any(|text| ARROWS.iter().any(|arrow| text.contains(arrow)));
    is_said || (is_square && !captions.contains(&Some(Caption::Event)) && !has_arrows())
}

/// Whether the states run along the top, if anything tells. An action table may name actions after events.
pub(super) fn states_across(matrix: &Matrix, has_actions: bool) -> Option<bool> {
    let says = |caption: Option<Caption>| match caption? {
        Caption::State => Some(true),
        Caption::Event => Some(false),
        Caption::Next | Caption::Other => None,
    };
    let by_marks = |axis: &Axis| {
        let has_entry = axis.labels.iter().any(|label| label.is_entry_or_exit().0);
        axis.labels.iter().any(|label| label.waits || label.is_initial).then_some(true).or(has_entry.then_some(false))
    };
    let by_mentions = || {
        let [top, side] = [&matrix.top, &matrix.side].map(|axis| Evidence::of(matrix, &axis.labels));
        let counts = [(top.pointed(), side.pointed()), (top.named(), side.named())];
        counts.into_iter().find(|(top, side)| *top > 2 * side || *side > 2 * top).map(|(top, side)| top > side)
    };
    // `State / Event` is written for either order, so it is doubted if the cells name only the other header.
    let is_belied = |across: bool| {
        let [states, events] = if across { [&matrix.top, &matrix.side] } else { [&matrix.side, &matrix.top] };
        let names = names_of(&events.labels);
        let is_event = |text: &&str| names.exact(text.trim_start_matches(['→', '-', '>', ' '])).is_some();
        let naming = matrix.texts().take(SAMPLE).filter(is_event).count();
        states.labels.len() > 1 && naming > 1 && !has_actions && Evidence::of(matrix, &states.labels).named() == 0
    };
    if let Some(across) = says(matrix.top.caption).or(says(matrix.side.caption).map(|down| !down)) {
        return (!is_belied(across)).then_some(across);
    }
    by_mentions()
        .or(by_marks(&matrix.top))
        .or(by_marks(&matrix.side).map(|down| !down))
        .or(says(matrix.corner).map(|down| !down))
}
