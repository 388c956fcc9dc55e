//! Rounds in which each process sends words to each other, as epochs of a timely dataflow.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::net::{Shutdown, TcpStream};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use timely::WorkerConfig;
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::allocator::{Allocator, ProcessBuilder};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::{Operator, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;

use super::peers::Peers;

/// How often a process that waits looks for a loss.
const LOOK: Duration = Duration::from_millis(20);

/// From whom, to whom, in which round, and what.
type Letter = (usize, usize, u64, Vec<u64>);

/// Why the processes cannot go on together.
#[derive(Debug, thiserror::Error)]
pub(super) enum Lost {
    #[error("the search lost {0}")]
    Peer(String),
    #[error("the search lost a process, which was silent for {0} s (--cluster-wait)")]
    Silence(u64),
}

/// A socket that notes its failure and never reports it, because timely's threads would panic.
struct Socket {
    stream: TcpStream,
    rank: usize,
    lost: Arc<OnceLock<usize>>,
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.stream.read(buffer) {
                Ok(count @ 1..) => return Ok(count),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => {
                    _ = self.lost.set(self.rank);
                    std::thread::park();
                }
            }
        }
    }
}

impl Write for Socket {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        if self.stream.write_all(buffer).is_err() {
            _ = self.lost.set(self.rank);
        }
        Ok(buffer.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Socket {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { stream: self.stream.try_clone()?, rank: self.rank, lost: self.lost.clone() })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.stream.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.stream.shutdown(how)
    }
}

/// Timely's parts are never dropped: that would wait for processes that may be gone. They end with the command.
pub(super) struct Link<'a> {
    pub(super) peers: &'a Peers,
    worker: ManuallyDrop<Worker>,
    input: ManuallyDrop<InputHandleVec<u64, Letter>>,
    probe: ProbeHandle<u64>,
    arrived: Rc<RefCell<Vec<Letter>>>,
    lost: Arc<OnceLock<usize>>,
    streams: Vec<TcpStream>,
}

impl<'a> Link<'a> {
    pub(super) fn new(peers: &'a Peers, streams: Vec<Option<TcpStream>>) -> io::Result<Self> {
        let lost = Arc::new(OnceLock::new());
        let own = streams.iter().flatten().map(TcpStream::try_clone).collect::<io::Result<_>>()?;
        let socket =
            |(rank, stream): (usize, Option<TcpStream>)| Some(Socket { stream: stream?, rank, lost: lost.clone() });
        let sockets = streams.into_iter().enumerate().map(socket).collect();
        let hooks = Hooks::default();
        let threads = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, guard) = initialize_networking_from_sockets(threads, sockets, peers.rank, 1, hooks)?;
        std::mem::forget(guard);
        let allocator = Allocator::Tcp(builders.remove(0).build());
        // Without a clock, a worker that waits never sleeps.
        let mut worker = Worker::new(WorkerConfig::default(), allocator, Some(Instant::now()));

        let mut input = InputHandleVec::<u64, Letter>::new();
        let probe = ProbeHandle::new();
        let arrived = Rc::new(RefCell::new(Vec::new()));
        let tray = arrived.clone();
        worker.dataflow(|scope| {
            let by_addressee = Exchange::new(|(_, to, ..): &Letter| *to as u64);
            let letters = input.to_stream(scope);
            let delivered =
                letters.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(by_addressee, "deliver", |_, _| {
                    move |letters, _| letters.for_each(|_, letters| tray.borrow_mut().append(letters))
                });
            delivered.probe_with(&probe);
        });
        Ok(Self {
            peers,
            worker: ManuallyDrop::new(worker),
            input: ManuallyDrop::new(input),
            probe,
            arrived,
            lost,
            streams: own,
        })
    }

    pub(super) fn count(&self) -> usize {
        self.peers.addresses.len()
    }

    /// Sends each process its words, and gives what each has sent to this one.
    pub(super) fn exchange(&mut self, outgoing: Vec<Vec<u64>>) -> Result<Vec<Vec<u64>>, Lost> {
        let round = *self.input.time();
        for (to, words) in outgoing.into_iter().enumerate() {
            self.input.send((self.peers.rank, to, round, words));
        }
        self.input.advance_to(round + 1);
        let start = Instant::now();
        while self.probe.less_equal(&round) {
            if let Some(&rank) = self.lost.get() {
                return Err(Lost::Peer(self.peers.name(rank)));
            }
            if start.elapsed() > self.peers.patience {
                return Err(Lost::Silence(self.peers.patience.as_secs()));
            }
            self.worker.step_or_park(Some(LOOK));
        }
        let mut incoming = vec![Vec::new(); self.count()];
        for (from, .., words) in self.arrived.borrow_mut().extract_if(.., |(_, _, sent, _)| *sent == round) {
            incoming[from] = words;
        }
        Ok(incoming)
    }

    /// By rank: what each process says to all.
    pub(super) fn gather(&mut self, words: Vec<u64>) -> Result<Vec<Vec<u64>>, Lost> {
        self.exchange(vec![words; self.count()])
    }

    /// Whether it is true of any process.
    pub(super) fn any(&mut self, truth: bool) -> Result<bool, Lost> {
        Ok(self.gather(vec![truth.into()])?.contains(&vec![1]))
    }

    /// One that gets through this round knows that all have got through the one before, so it may go.
    pub(super) fn part(mut self) {
        _ = self.gather(Vec::new());
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        self.streams.iter().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }
}
