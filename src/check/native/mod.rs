//! Compiles a program to machine code, with Cranelift.
//!
//! The code handles only the states in which no claim fails. It leaves the others to the interpreter, which names them.

mod function;
mod values;

use cranelift_codegen::ir::{AbiParam, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use function::Part;
use rustc_hash::FxHashMap;

use super::layout::Field;
use super::limits::Limits;
use super::program::{Outcomes, Program};
use crate::model::{ProcedureId, VarId};

/// The code is given room for all the successors that a state could have, which must be at most this many words.
const MOST_WORDS: usize = 1 << 22;
/// What a function returns if a claim fails.
const FAILED: i64 = -1;

/// Takes a state, where its successors go, where their steps go, and the marks. Returns how many there are, or [`FAILED`].
type Entry = unsafe extern "C" fn(*const u64, *mut u64, *mut u32, *mut bool) -> i64;

pub(super) struct Native {
    entry: Entry,
    width: usize,
    most_successors: usize,
    marks: usize,
    _code: Code,
    /// The code holds their addresses.
    _arrays: Arrays,
}

/// The fields of each array that is indexed by a computed value. A last one, of no bits, stands for a bad index.
type Arrays = FxHashMap<VarId, Box<[Field]>>;

/// Owns the executable memory.
struct Code(Option<JITModule>);

// SAFETY: a shared `Code` gives no access to its module.
unsafe impl Sync for Code {}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the one pointer into the memory is in the `Native` that is being dropped.
        self.0.take().into_iter().for_each(|module| unsafe { module.free_memory() });
    }
}

/// What the functions of one program share while they are written.
struct Unit<'p, 'a> {
    program: &'p Program<'a>,
    module: &'p mut JITModule,
    unwritten: Vec<(FuncId, Part<'p, 'a>)>,
    procedures: FxHashMap<ProcedureId, FuncId>,
    arrays: Arrays,
}

impl<'p, 'a> Unit<'p, 'a> {
    /// Every function has the signature of an [`Entry`].
    fn declare(&mut self, part: Part<'p, 'a>) -> FuncId {
        let mut signature = self.module.make_signature();
        signature.params.extend([AbiParam::new(types::I64); 4]);
        signature.returns.push(AbiParam::new(types::I64));
        let id = self.module.declare_anonymous_function(&signature).expect("a function with no name clashes with none");
        self.unwritten.push((id, part));
        id
    }

    fn write_all(&mut self, limits: &Limits<'_>) -> Option<()> {
        let mut context = self.module.make_context();
        let mut scratch = FunctionBuilderContext::new();
        while let Some((id, part)) = self.unwritten.pop() {
            limits.allow(0).ok()?;
            context.func.signature = self.module.declarations().get_function_decl(id).signature.clone();
            function::write(self, FunctionBuilder::new(&mut context.func, &mut scratch), part);
            self.module.define_function(id, &mut context).ok()?;
            self.module.clear_context(&mut context);
        }
        self.module.finalize_definitions().ok()
    }
}

/// A module for this processor, if Cranelift knows it.
fn module() -> Option<JITModule> {
    let mut flags = settings::builder();
    let chosen = [("opt_level", "speed"), ("enable_verifier", "false"), ("unwind_info", "false"), ("is_pic", "false")];
    chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
    let target = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    let names = cranelift_module::default_libcall_names();
    (target.pointer_type() == types::I64).then(|| JITModule::new(JITBuilder::with_isa(target, names)))
}

impl Native {
    /// `None` if the system allows no such code, or time is up. The interpreter then gives the same results.
    pub(super) fn compile(program: &Program<'_>, limits: &Limits<'_>) -> Option<Self> {
        let width = program.layout.width();
        let most_successors = program.steps.most() + 1;
        if most_successors.saturating_mul(width) > MOST_WORDS {
            return None;
        }
        let mut code = Code(module());
        let module = code.0.as_mut()?;
        let mut unit = Unit {
            program,
            module,
            unwritten: Vec::new(),
            procedures: FxHashMap::default(),
            arrays: Arrays::default(),
        };
        let entry = unit.declare(Part::Whole);
        unit.write_all(limits)?;
        // SAFETY: the function was declared with this signature, in the platform's own calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(unit.module.get_finalized_function(entry)) };
        Some(Self { entry, width, most_successors, marks: program.numbers.marks(), _arrays: unit.arrays, _code: code })
    }

    /// As [`Program::successors`]. If a claim fails it adds nothing, and returns false.
    #[inline(always)]
    pub(super) fn successors(&self, state: &[u64], next: &mut Vec<u64>, outcomes: &mut Outcomes) -> bool {
        let Outcomes { steps, marks, .. } = outcomes;
        assert!(state.len() == self.width && marks.len() == self.marks && steps.is_empty());
        next.reserve(self.most_successors * self.width);
        steps.reserve(self.most_successors);
        // SAFETY: the code reads one state, writes only marks that exist, and fills as many successors and steps as it
        // says, which the dispatch tree bounds by the room that was just reserved.
        unsafe {
            let free = next.as_mut_ptr().add(next.len());
            let count = (self.entry)(state.as_ptr(), free, steps.as_mut_ptr(), marks.as_mut_ptr());
            let Ok(count) = usize::try_from(count) else { return false };
            next.set_len(next.len() + count * self.width);
            steps.set_len(count);
        }
        true
    }
}
