//! Finds ports among folders, and settles the sources, the kernel and the core of one.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::AsmOptions;
use super::kernel::{self, Kernel};
use crate::analysis::asm::cpu;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::input::{Input, entries, is_hidden};
use crate::front::asm::has_tags;

/// How many of the folders that hold a port may name its core.
const NAMING_FOLDERS: usize = 4;
const MOST_LISTED: usize = 5;

pub(super) fn is_c(input: &Input) -> bool {
    input.extension() == "c"
}

fn is_code(input: &Input) -> bool {
    is_c(input) || super::EXTENSIONS.contains(&input.extension().as_str())
}

/// Tells the folders that hold a port from those that do not.
pub(crate) struct Finder {
    kernels: Vec<Kernel>,
    /// Whether the user named the kernel, so that the names of files are enough.
    is_named: bool,
}

impl Finder {
    pub(crate) fn new(options: &AsmOptions) -> Result<Self> {
        Ok(Self { kernels: Kernel::candidates(options.kernel.as_deref())?, is_named: options.kernel.is_some() })
    }

    pub(crate) fn is_for_one_kernel(&self) -> bool {
        self.is_named
    }

    fn kernel_of(&self, sources: impl Fn(&Kernel) -> Vec<PathBuf>) -> Option<usize> {
        self.kernels.iter().position(|kernel| {
            let sources = sources(kernel);
            !sources.is_empty() && (self.is_named || kernel.is_told_by(&sources))
        })
    }

    pub(crate) fn is_port(&self, folder: &Path) -> bool {
        self.kernel_of(|kernel| kernel.sources_in(folder)).is_some()
    }

    /// The folders of ports, from `folder` itself to so many levels below it.
    pub(crate) fn ports_under(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || entry.file_type().is_dir() && !is_hidden(entry.path());
        let folders =
            walkdir::WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_shown);
        folders.flatten().map(walkdir::DirEntry::into_path).filter(|path| self.is_port(path)).collect()
    }
}

/// Whether a path is a port or a C source, which its extension would not give to the front end for assembler.
pub(crate) fn claims(path: &Path, options: &AsmOptions) -> bool {
    if !path.is_dir() {
        return is_c(&Input::new(path));
    }
    let is_asked_for = options.kernel.is_some() || options.build.cpu.is_some() || !options.tags.is_empty();
    let is_readme = |file: &Path| file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
    let is_design = |file: &PathBuf| file.is_file() && !is_readme(file) && !is_code(&Input::new(file));
    let depth = if entries(path).iter().any(is_design) { 0 } else { 1 };
    is_asked_for || Finder::new(options).is_ok_and(|finder| !finder.ports_under(path, depth).is_empty())
}

/// What is to be read.
pub(super) struct Port {
    pub(super) sources: Vec<Input>,
    pub(super) folder: PathBuf,
    pub(super) kernel: Option<Kernel>,
    /// What was guessed, for the report.
    pub(super) notes: Vec<String>,
}

impl Port {
    pub(super) fn find(inputs: &[Input], options: &AsmOptions) -> Result<Self> {
        let mut port = match inputs {
            [only] if only.path.is_dir() => Self::in_folder(&only.path, options)?,
            _ if let Some(folder) = inputs.iter().find(|input| input.path.is_dir()) => {
                return fail(Place::file(&folder.path), "name one port's folder, or its files; --each checks several");
            }
            _ => Self::of_files(inputs, options)?,
        };
        if let Some(kernel) = port.kernel.as_ref().filter(|_| options.kernel.is_none()) {
            let title = &kernel.manifest.title;
            port.notes
                .insert(0, format!("the kernel is {title}, as guessed from the source (`--kernel {}`)", kernel.name));
        }
        Ok(port)
    }

    fn of_files(inputs: &[Input], options: &AsmOptions) -> Result<Self> {
        let is_tagged = |input: &Input| input.bytes().is_ok_and(|bytes| has_tags(&String::from_utf8_lossy(&bytes)));
        let wants_pack = options.kernel.is_some() || options.tags.is_empty() && !inputs.iter().any(is_tagged);
        let mut kernel = None;
        if wants_pack && !options.is_bare {
            let mut finder = Finder::new(options)?;
            let paths = inputs.iter().map(|input| input.path.clone()).collect_vec();
            kernel = finder.kernel_of(|_| paths.clone()).map(|index| finder.kernels.swap_remove(index));
        }
        let parent = inputs.first().and_then(|input| input.path.parent()).filter(|it| !it.as_os_str().is_empty());
        Ok(Self {
            sources: inputs.to_vec(),
            folder: parent.unwrap_or(Path::new(".")).to_owned(),
            kernel,
            notes: Vec::new(),
        })
    }

    fn in_folder(folder: &Path, options: &AsmOptions) -> Result<Self> {
        let mut finder = Finder::new(options)?;
        let ports = match () {
            () if options.kernel.is_none() && !options.tags.is_empty() || options.is_bare => Vec::new(),
            () if finder.is_port(folder) => vec![folder.to_owned()],
            () => finder.ports_under(folder, usize::MAX),
        };
        let (folder, kernel, paths) = match &ports[..] {
            [] if finder.is_named => {
                let kernel = &finder.kernels[0];
                let message =
                    format!("this folder holds no port of {}, which has {}", kernel.manifest.title, kernel.mark());
                return Err(Diagnostic::error(Place::file(folder), message)
                    .hint("name the port's files instead")
                    .into());
            }
            [] => (folder, None, code_in(folder)?),
            [only] => {
                let index = finder.kernel_of(|kernel| kernel.sources_in(only)).unwrap_or_default();
                let kernel = finder.kernels.swap_remove(index);
                let paths = kernel.sources_in(only);
                (only.as_path(), Some(kernel), paths)
            }
            several => {
                let listed = several.iter().take(MOST_LISTED).map(|path| path.display()).join(", ");
                let error =
                    Diagnostic::error(Place::file(folder), format!("this folder holds {} ports", several.len()));
                return Err(error.hint(format!("add --each, or name one, such as {listed}")).into());
            }
        };
        let names = paths.iter().map(|path| path.strip_prefix(folder).unwrap_or(path).display()).join(", ");
        let notes = vec![format!("the port's sources are {names}")];
        Ok(Self { sources: paths.into_iter().map(Input::new).collect(), folder: folder.to_owned(), kernel, notes })
    }

    /// The core that the port's name or text points to, and what does so.
    pub(super) fn guess_core(&self, texts: &[&str]) -> Result<(String, String)> {
        let whole = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let folders = whole.iter().rev().take(NAMING_FOLDERS);
        let files = self.sources.iter().filter_map(|source| source.path.file_name());
        let names = files.chain(folders).map(|name| name.to_string_lossy().into_owned());
        let lines = texts.iter().flat_map(|text| text.lines()).map(|line| line.split_whitespace().join(" "));
        let directives = lines.filter(|line| line.starts_with(".cpu "));
        let named = names.chain(directives).find_map(|name| Some((cpu::guess(&name)?, format!("`{name}`"))));
        let has_mret = || texts.iter().any(|text| text.split(|c: char| !c.is_alphanumeric()).contains(&"mret"));
        named.or_else(|| has_mret().then(|| ("rv32".to_owned(), "its `mret`".to_owned()))).ok_or_else(|| {
            let families = cpu::titles().sorted().join(" or ");
            let error =
                Diagnostic::error(Place::file(&self.folder), format!("nothing names a {families} core for this port"));
            error.hint("if it is for one, name it with --cpu").into()
        })
    }
}

/// The assembler and the C that are directly in a folder.
fn code_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let paths =
        files.filter(|path| path.is_file() && !is_hidden(path) && is_code(&Input::new(path))).sorted().collect_vec();
    if paths.is_empty() {
        let hint = format!("the kernels with a pack are {}", kernel::names().join(", "));
        return Err(Diagnostic::error(Place::file(folder), "this folder holds no assembler and no C")
            .hint(hint)
            .into());
    }
    Ok(paths)
}
