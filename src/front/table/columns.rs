//! Finds the columns of a table that is a list, by their headers.

use itertools::Itertools;

use super::grid::{Cell, Grid, filled};
use super::title::Kind;
use super::words::{EVENT, NEXT, NUMBER, REMARK, STATE, Word, is_one_of, is_remark};
use crate::diagnostic::{Diagnostic, Result};
use crate::front::names::fold;

const EFFECT: &str = "effect effects 処理内容 作用内容 処理 作用 効果";

/// The headers that each column may have; the first is the one that messages give.
pub(super) fn headers(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Machine => &[
            STATE,
            EVENT,
            "guard guards condition conditions ガード ガード条件 条件 遷移条件",
            "action actions output アクション 処理 動作",
            NEXT,
        ],
        Kind::Actions => &[
            "name action actions actionname 名前 名称 アクション アクション名",
            "pre precondition preconditions requires 事前制約 事前条件",
            EFFECT,
            "post postcondition postconditions ensures 事後制約 事後条件",
        ],
        Kind::Conditions => &[
            "name condition conditions guard 名前 名称 条件 条件名 条件判定 条件判定名",
            "test expression definition 判定内容 判定 条件式",
        ],
        Kind::Events => &[
            "name event events eventname 名前 名称 イベント イベント名",
            "condition conditions guard when 発生条件 条件",
            EFFECT,
            "optional maynevercome mayneveroccur 任意 来ないことがある 発生しないことがある",
            "outside fromoutside 外部から",
            NUMBER,
        ],
        Kind::Variables => &[
            "name variable variables 名前 名称 変数 変数名",
            "values value range type domain 値 値域 範囲 値の範囲 型 取り得る値 とりうる値",
            "initial init initialvalue 初期値 初期",
            "per perinstance localto ownedby 所属",
        ],
        Kind::Checks => &[
            "name check checks 名前 名称 検査項目 項目 検査名",
            "formula property claim 式 検査式 論理式 検査内容",
            "expect expected 期待 期待値 期待結果",
        ],
        Kind::Constants => &["name constant constants 名前 名称 定数 定数名", "value 値"],
        Kind::States => &[
            "state states name statename 状態 状態名 名前 名称",
            "parent parentstate superstate in inside within 親 親状態 上位状態",
            "kind type 種類 種別 型",
            "initial initialstate initialchild default 初期 初期状態",
            "entry onentry entryaction entryactions 入場時 入場動作",
            "exit onexit exitaction exitactions 退場時 退場動作",
        ],
        Kind::Properties => &[],
    }
}

fn is_near(words: &str, cell: &Cell) -> bool {
    let text = fold(&cell.text);
    text.len() < 80
        && words.split(' ').any(|word| word.len() > 3 && strsim::osa_distance(word, &text) <= word.chars().count() / 4)
}

fn names(kind: Kind) -> String {
    headers(kind).iter().filter(|words| **words != NUMBER).filter_map(|words| words.split(' ').next()).join(", ")
}

/// For each column of a kind of list, where it stands in the user's table.
pub(super) struct Columns(pub(super) Vec<Option<usize>>);

impl Columns {
    pub(super) fn find(kind: Kind, header: &[Cell]) -> Self {
        // `pre (事前制約)` gives a header twice.
        let word = |cell: &Cell| Word::new(cell.text.split(['(', '（', '\n']).next().unwrap_or_default());
        let header = header.iter().map(word).collect_vec();
        Self(headers(kind).iter().map(|words| header.iter().position(|word| word.is_in(words))).collect())
    }

    /// Whether `header` heads a list of this kind.
    pub(super) fn fits(kind: Kind, header: &[Cell]) -> bool {
        match (kind, Self::find(kind, header).0.as_slice()) {
            (Kind::Machine, [state, event, _, _, next]) => state.and(*event).and(*next).is_some(),
            // An id alone does not make a list one of events.
            (Kind::Events, [_, columns @ .., _]) => columns.iter().any(Option::is_some),
            (Kind::States, [_, parent, kind, ..]) => parent.or(*kind).is_some(),
            (_, columns) => columns.iter().skip(1).any(Option::is_some),
        }
    }

    /// Whether the cell is nearly the header of a column that means something.
    pub(super) fn is_slip(kind: Kind, cell: &Cell) -> bool {
        headers(kind)[1..].iter().filter(|words| **words != NUMBER).any(|words| is_near(words, cell))
    }

    /// The kind of list that `header` can hardly fail to head.
    pub(super) fn kind_of(header: &[Cell]) -> Option<Kind> {
        let count = |kind: Kind| {
            Self::find(kind, header).0.iter().take(if kind == Kind::Events { 4 } else { usize::MAX }).flatten().count()
                + usize::from(header[0].is_empty())
        };
        let kinds = [Kind::Conditions, Kind::Checks, Kind::Variables, Kind::Events, Kind::Actions, Kind::Machine];
        let is_sure = |&kind: &Kind| Self::fits(kind, header) && count(kind) >= headers(kind).len().min(3);
        kinds.into_iter().filter(is_sure).max_by_key(|&kind| count(kind))
    }

    /// The rows under the header, each with one cell for each column of the kind, and warnings about other columns.
    pub(super) fn rows(kind: Kind, grid: &Grid, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Vec<Cell>>> {
        // A list of actions or events may have only their names and descriptions.
        let has_names =
            |row: &Vec<Cell>| matches!(kind, Kind::Actions | Kind::Events) && Self::find(kind, row).0[0].is_some();
        let Some(top) =
            grid.rows.iter().position(|row| Self::fits(kind, row)).or_else(|| grid.rows.iter().position(has_names))
        else {
            let error = Diagnostic::error(grid.place(), format!("this `{}` table has no header row", kind.title()));
            return Err(error.hint(format!("its columns are {}", names(kind))).into());
        };
        Self::find(kind, &grid.rows[top]).rows_under(kind, grid, top, warnings)
    }

    /// As [`Self::rows`], for a header that is known to be the row `top`.
    pub(super) fn rows_under(
        self,
        kind: Kind,
        grid: &Grid,
        top: usize,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Vec<Cell>>> {
        let header = &grid.rows[top];
        let body = &grid.rows[top + 1..];
        let Self(mut columns) = self;
        let is_aside = |cell: &Cell| is_one_of(&cell.text, REMARK) || is_one_of(&cell.text, NUMBER);
        let has_text = |column: usize| body.iter().map(|row| &row[column]).find(|cell| !cell.is_empty());
        let meant = columns
            .iter()
            .zip(headers(kind))
            .filter(|(_, words)| **words != NUMBER)
            .filter_map(|(column, _)| column.as_ref());
        let first_known = meant.min().copied().unwrap_or_default();
        let unnamed = (0..first_known)
            .filter(|&column| has_text(column).is_some())
            .min_by_key(|&column| is_aside(&header[column]));
        columns[0] = columns[0].or(unnamed);
        for (column, cell) in header.iter().enumerate().filter(|(column, _)| !columns.contains(&Some(*column))) {
            let stray = body.iter().find(|row| {
                !row[column].is_empty() && filled(*row).len() > 1 && (column == 0 || row[column] != row[column - 1])
            });
            let Some(stray) = stray.filter(|_| !is_aside(cell)) else { continue };
            // In a workbook, no delimiter can have pushed a cell out there.
            let is_text = cell.place.source.sheet_name().is_none();
            if cell.is_empty() && column > 0 && columns.contains(&Some(column - 1)) && is_text {
                let error = Diagnostic::error(stray[column].place, "this cell is under no header");
                return Err(error.hint("in CSV, put quotation marks round a cell that holds the delimiter").into());
            } else if headers(kind)
                .iter()
                .zip(&columns)
                .filter(|(_, found)| kind != Kind::Machine || found.is_none())
                .any(|(words, _)| *words != NUMBER && is_near(words, cell))
            {
                let error =
                    Diagnostic::error(cell.place, format!("the column `{}` is misspelled or given twice", cell.name()));
                return Err(error.hint(format!("the columns are {}", names(kind))).into());
            } else if !cell.is_empty() {
                let warning = Diagnostic::warning(cell.place, format!("the column `{}` is passed over", cell.name()));
                warnings.push(warning.hint(format!("the columns are {}", names(kind))));
            }
        }
        let is_note = |&(index, row): &(usize, &Vec<Cell>)| match filled(row).as_slice() {
            [] => true,
            [only] if !row[..=columns[0].unwrap_or_default()].contains(only) => false,
            [only] => {
                let may_be_bare =
                    matches!(kind, Kind::Actions | Kind::Events) && row.iter().filter(|cell| cell == only).count() == 1;
                is_remark(&only.text) || (!may_be_bare && (grid.is_blank(top + index) || row.get(1) == Some(only)))
            }
            _ => row.iter().map(|cell| &cell.text).eq(header.iter().map(|cell| &cell.text)) || row == header,
        };
        let pick = |(_, row): (usize, &Vec<Cell>)| {
            let absent = Cell::at(filled(row)[0].place);
            columns.iter().map(|column| column.map_or(absent.clone(), |column| row[column].clone())).collect()
        };
        let rows: Vec<Vec<Cell>> = body.iter().enumerate().filter(|row| !is_note(row)).map(pick).collect();
        rows.iter().flatten().try_for_each(Cell::check)?;
        Ok(rows)
    }
}
