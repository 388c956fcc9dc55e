//! Reads the file that `Probe.java` writes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::sample::{Coverage, Sample, Trace};
use crate::analysis::java::points::{Point, fingerprint};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::javaml::claim::Claim;

const HEADER: usize = 32;
/// The bytes that each point has after the header.
const COUNTS: usize = 16;
const WINDOW: usize = 1 << 18;
const LONGEST_ARRAY: i64 = 1 << 16;

pub(crate) struct ProbeTrace<'a> {
    path: PathBuf,
    points: &'a [Point],
    /// The newest samples, which follow the `written` bytes after them in the file.
    window: Vec<u8>,
    written: u64,
    coverage: Vec<Coverage>,
    /// Why the trace may lack samples.
    pub(crate) shortfall: Option<&'static str>,
}

impl<'a> ProbeTrace<'a> {
    /// The trace at `path`, or `None` if the file is not one of ours.
    pub(crate) fn open(path: &Path, points: &'a [Point]) -> Result<Option<Self>> {
        let samples_at = HEADER + COUNTS * points.len();
        let mut start = Vec::new();
        let unreadable = |error| unreadable(path, &error);
        let mut file = unpacked(path).map_err(unreadable)?;
        file.by_ref().take((samples_at + WINDOW) as u64).read_to_end(&mut start).map_err(unreadable)?;
        let Some((header, rest)) = start.split_at_checked(HEADER).filter(|(header, _)| header[22..] == [0; 10]) else {
            return Ok(None);
        };
        let number = |at: usize, length: usize| big_endian(&header[at..at + length]);
        if number(0, 8) != fingerprint(points) {
            return fail(Place::file(path), "this trace was not written by the probes of these sources, in this order");
        }
        let written = number(8, 8);
        let used = number(16, 4) as usize;
        let is_cut = start.len() < samples_at + WINDOW
            || io::copy(&mut file.take(written), &mut io::sink()).map_err(unreadable)? < written;
        let shortfall = match (header[20], header[21]) {
            _ if is_cut => Some("the trace is cut off"),
            (_, 1) => Some("the trace reached its limit of 2 GiB, or could not be written"),
            (0, _) => Some("the JVM halted or was killed"),
            (2, _) => Some("the program called System.exit"),
            _ => None,
        };
        let (counts, window) = rest.split_at(rest.len().min(samples_at - HEADER));
        let coverage = counts.as_chunks::<COUNTS>().0.iter().map(|own| Coverage {
            screened: big_endian(&own[..8]),
            tests: big_endian(&own[8..12]),
            is_reached: own[15] > 0,
            has_gaps: own[15] > 1,
        });
        let coverage = coverage.collect();
        let window = if is_cut && written > 0 { Vec::new() } else { window[..used.min(window.len())].to_vec() };
        Ok(Some(Self { path: path.to_owned(), points, window, written, coverage, shortfall }))
    }

    fn read(&self, bytes: &mut impl Iterator<Item = u8>, sample: &mut Sample) -> Option<usize> {
        let mut number = || {
            let mut all = 0u64;
            for shift in (0..64).step_by(7) {
                let byte = bytes.next()?;
                all |= u64::from(byte & 127) << shift;
                if byte < 128 {
                    break;
                }
            }
            Some((all >> 1) as i64 ^ -((all & 1) as i64))
        };
        let point = number()? as usize;
        let Point { watched, claim, .. } = self.points.get(point)?;
        sample.reset(watched.len());
        for (column, watched) in watched.iter().enumerate() {
            let value = number()?;
            if watched.ty.is_reference() {
                sample.identities[column] = value;
            }
            let is_array = watched.ty.element().is_some();
            sample.values[column] = if is_array { number()?.max(-1) } else { watched.ty.wrap(value) };
            // A loop's probe has a copy of an array as it was, or nothing.
            if is_array && watched.old && claim.is_statement() {
                sample.absent |= u64::from(value == 0) << column;
            }
        }
        // An array has two slots, and a listing names the second.
        let mut columns = watched.iter().enumerate().scan(-1, |slot, (column, own)| {
            *slot += 1 + i64::from(own.ty.element().is_some());
            Some((*slot, column))
        });
        while let Some(slot) = Some(number()?).filter(|slot| *slot != 0) {
            let (_, column) = columns.find(|(own, _)| *own == slot)?;
            sample.listed |= 1 << column;
            for _ in 0..Some(sample.values[column]).filter(|length| (0..=LONGEST_ARRAY).contains(length))? {
                sample.elements[column].push(number()?);
            }
        }
        sample.settle(watched);
        Some(point)
    }
}

impl Trace for ProbeTrace<'_> {
    fn each(&self, visit: &mut dyn FnMut(usize, &Sample)) -> Result<()> {
        let open = || {
            let mut file = unpacked(&self.path)?;
            io::copy(&mut file.by_ref().take((HEADER + COUNTS * self.points.len() + WINDOW) as u64), &mut io::sink())?;
            Ok(BufReader::with_capacity(WINDOW, file.take(self.written).chain(&*self.window)))
        };
        let mut bytes = open().map_err(|error| unreadable(&self.path, &error))?.bytes().map_while(io::Result::ok);
        let mut sample = Sample::default();
        let mut entry = Sample::default();
        while let Some(point) = self.read(&mut bytes, &mut sample) {
            if self.points[point].claim == Claim::Ensures {
                entry.take_start(&sample, self.points[point - 1].watched.len());
                visit(point - 1, &entry);
            }
            visit(point, &sample);
        }
        if bytes.next().is_some() { fail(Place::file(&self.path), "this trace is damaged") } else { Ok(()) }
    }

    fn coverage(&self, point: usize) -> Coverage {
        let probed = point + usize::from(self.points[point].claim == Claim::Requires);
        self.coverage.get(probed).copied().unwrap_or_default()
    }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Ends where its gzipped bytes break off, as those of a program that was killed do.
struct Unzipped(MultiGzDecoder<BufReader<File>>);

impl Read for Unzipped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0
            .read(buffer)
            .or_else(|error| if error.kind() == io::ErrorKind::UnexpectedEof { Ok(0) } else { Err(error) })
    }
}

/// The bytes of a trace, which may be gzipped, as Chicory leaves it.
pub(super) fn unpacked(path: &Path) -> io::Result<Box<dyn BufRead>> {
    const GZIP: [u8; 3] = [0x1f, 0x8b, 0x08];
    let mut file = BufReader::new(File::open(path)?);
    let is_packed = file.fill_buf()?.starts_with(&GZIP);
    Ok(if is_packed { Box::new(BufReader::new(Unzipped(MultiGzDecoder::new(file)))) } else { Box::new(file) })
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Place::file(path), format!("cannot read this trace: {error}"))
}
