//! The NuSMV engine: asks for each specification by name, and maps traces back to steps.
//!
//! NuSMV exits with 0 whatever it finds, prints no names with its results, and shows only what changed in a trace.

use std::process::Command;
use std::time::Instant;

use itertools::Itertools;

use super::process::{self, Program, Scratch};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::{Answer, Assertion, Claims, Findings, Form, Model, Replayer, Role, Run, Variable};
use crate::passes::shape::nusmv::STEPS_IN_A_GROUP;

const NUSMV: Program = Program {
    name: "NuSMV",
    variable: "PIPELINE_NUSMV",
    install: "install NuSMV 2.5 or later from its makers, FBK (nusmv.fbk.eu)",
};
const MARK: &str = "@@";

/// Checks `model`. `print` gives a model's text.
///
/// Formulas about runs are checked apart from the rest. They need fairness, which slows every other check, and which
/// under a scenario would change what `stuck` means.
pub(crate) fn check(
    model: &Model,
    print: &dyn Fn(&Model) -> Result<String>,
    deadline: Option<Instant>,
) -> Result<Findings> {
    let claims = Claims::of(model);
    let mut findings = Findings { answers: vec![Answer::Unknown(None); claims.len()], ..Findings::default() };
    let has_formulas = claims.iter().any(|claim| claim.is_about_runs(model));
    for is_fair in [false, true].into_iter().take(1 + usize::from(has_formulas)) {
        let is_wanted = |claim: &Assertion| claim.is_about_runs(model) == is_fair;
        let mut part = model.clone();
        part.assertions.retain(|claim| claim.form == Form::Always || is_wanted(claim));
        part.justice.retain(|_| is_fair);
        let found = check_as_printed(&part, &print(&part)?, &is_wanted, deadline)?;
        for (claim, answer) in Claims::of(&part).iter().zip(found.answers).filter(|(claim, _)| is_wanted(claim)) {
            findings.answers[claims.number(claim)] = answer;
        }
        findings.states = if is_fair { findings.states } else { found.states };
        findings.stopped = findings.stopped.or(found.stopped);
    }
    Ok(findings)
}

fn check_as_printed(
    model: &Model,
    source: &str,
    is_wanted: &dyn Fn(&Assertion) -> bool,
    deadline: Option<Instant>,
) -> Result<Findings> {
    let program = NUSMV.locate()?;
    let folder = Scratch::new()?;
    // The invariant that a `reach` claim's run refutes is printed as a comment.
    let source = &source.replace("\n--> INVARSPEC", "\nINVARSPEC");
    let specifications = source.lines().filter_map(|line| match line.split(' ').take(3).collect_tuple()? {
        ("INVARSPEC", "NAME", name) => Some(("check_invar", name)),
        ("CTLSPEC", "NAME", name) => Some(("check_ctlspec", name)),
        ("LTLSPEC", "NAME", name) => Some(("check_ltlspec", name)),
        _ => None,
    });
    let claims = Claims::of(model).iter().collect_vec();
    let number = |name: &str| {
        name.strip_prefix("claim_")
            .and_then(|rest| rest.split('_').next())
            .and_then(|number| number.parse::<usize>().ok())
    };
    let wanted = specifications.filter(|(_, name)| {
        number(name).and_then(|number| claims.get(number - 1)).is_some_and(|claim| is_wanted(claim))
    });
    let commands = wanted.map(|(command, name)| format!("echo {MARK}{name}\n{command} -P \"{name}\"\n")).join("");
    // Steps interleave, so their relation is a sum: NuSMV's default, a product of parts, takes many times as long.
    let settings = "set on_failure_script_quits\nset traces_show_defines 0\nset partition_method Monolithic\n";
    // Inboxes and arrays need their variables sorted anew. On a register-level model that takes forty times as long.
    // The queues of a statechart are in a good order already.
    let is_shared = |variable: &Variable| variable.is_array && variable.role != Role::Internal;
    let has_arrays = !model.inboxes.is_empty() || model.variables.iter().any(is_shared);
    let reorder = if has_arrays { "set dynamic_reorder\n" } else { "" };
    let start = "read_model -i model.smv\ngo\ncompute_reachable\nprint_reachable_states\n";
    folder.write("script", format!("{settings}{reorder}{start}{commands}echo {MARK}end\nquit\n"))?;
    folder.write("model.smv", source)?;
    let output = process::run(
        Command::new(program).args(["-s", "-source", "script"]).current_dir(folder.path()),
        b"quit\n",
        deadline,
    )?
    .unless_crashed("NuSMV")?;
    let text = String::from_utf8_lossy(&output.stdout);
    if let Some(status) = output.status
        && !text.contains(&format!("{MARK}end"))
    {
        let said =
            String::from_utf8_lossy(&output.stderr).lines().filter(|line| !line.trim().is_empty()).take(6).join("\n");
        let error = Diagnostic::error(Place::NONE, format!("NuSMV could not take this model ({status}): {said}"));
        return Err(error.hint("`pipeline run --emit nusmv` shows what it was given").into());
    }
    // The last section is the end mark, or was cut off.
    let sections = text.split(MARK).skip(1).tuple_windows().filter_map(|(section, _)| section.split_once('\n'));
    let sections: rustc_hash::FxHashMap<&str, &str> = sections.map(|(name, section)| (name.trim(), section)).collect();
    let answer = |(index, claim): (usize, &Assertion)| {
        let [main, sure] =
            ["", "_sure"].map(|suffix| sections.get(format!("claim_{}{suffix}", index + 1).as_str()).copied());
        let has_sure = source.contains(&format!("NAME claim_{}_sure ", index + 1));
        let proves = claim.form == Form::Reach || claim.goal(!model.justice.is_empty()).is_some_and(|goal| goal.proves);
        match main.and_then(truth) {
            Some(true) if proves => Answer::False(None),
            Some(true) if !has_sure || sure.and_then(truth) == Some(true) => Answer::True(None),
            Some(false) if proves => Answer::True(main.map(|trace| run(model, claim, trace))),
            Some(false) => Answer::False(main.map(|trace| run(model, claim, trace)).filter(|run| {
                claim.form != Form::Ctl || *run != Run::default() || claim.goal(false).is_some_and(|goal| !goal.proves)
            })),
            _ => Answer::Unknown(None),
        }
    };
    let states = text.split("reachable states: ").nth(1).and_then(|rest| rest.split(' ').next()?.parse::<f64>().ok());
    Ok(Findings {
        answers: claims.iter().copied().enumerate().map(answer).collect(),
        states: (states.unwrap_or_default() as u64).into(),
        stopped: output.stopped.map(|stop| stop.message("the search")),
        ..Findings::default()
    })
}

fn truth(section: &str) -> Option<bool> {
    let line = section.lines().find(|line| line.starts_with("-- invariant") || line.starts_with("-- specification"))?;
    [true, false].into_iter().find(|truth| line.trim_end().ends_with(&format!(" is {truth}")))
}

/// The run of a trace. NuSMV marks each state that equals the last as the start of the loop, so this tries them all.
fn run(model: &Model, claim: &Assertion, trace: &str) -> Run {
    let count = model.steps().count() as i64;
    let mut steps = Vec::new();
    let mut starts = Vec::new();
    let mut group = 0;
    let mut step = 0;
    let mut is_first = true;
    let mut is_marked = false;
    for line in trace.lines().map(str::trim) {
        let value = |name: &str| line.strip_prefix(name)?.strip_prefix(" = ")?.parse::<i64>().ok();
        (group, step) = (value("v_chosen_group").unwrap_or(group), value("v_chosen_step").unwrap_or(step));
        is_marked |= line.starts_with("-- Loop starts here");
        if line.starts_with("-> State:") {
            let number = group * STEPS_IN_A_GROUP + step;
            steps.extend((!std::mem::take(&mut is_first) && number < count).then_some(number as usize));
            starts.extend(std::mem::take(&mut is_marked).then_some(steps.len()));
        }
    }
    let runs = starts.into_iter().dedup().map(|start| Run { steps: steps.clone(), cycle: Some(start) }).collect_vec();
    let shows_it = |run: &&Run| Replayer::new(model).replay(run).is_ok_and(|mut replay| replay.confirm(claim).is_ok());
    let is_lasso = matches!(claim.form, Form::Ltl | Form::Ctl);
    runs.iter().filter(|_| is_lasso).find(shows_it).cloned().unwrap_or(Run::finite(steps))
}
