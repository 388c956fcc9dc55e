//! The processes of a cluster: which one this is, and the sockets to the others once all have agreed on what to check.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::check::limits::Limits;
use crate::diagnostic::{Diagnostic, Place, Result, fail};

/// Raise this with each change to what the processes say to each other, or to how a state is given its owner.
const PROTOCOL: u32 = 1;
const MOST_PROCESSES: usize = 256;
/// Those of MPI come first, since `mpirun` in a Slurm job passes on Slurm's number of the node.
const RANK_VARIABLES: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];
const RETRY: Duration = Duration::from_millis(10);
/// How long a caller may take to say who it is.
const GREETING_TIME: Duration = Duration::from_secs(3);
const LONGEST_GREETING: u64 = 1 << 10;

#[derive(clap::Args)]
#[group(id = "peers")]
pub(crate) struct Flags {
    /// Divide the states among processes at these addresses, each started with this same command
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', value_parser = address)]
    #[arg(conflicts_with_all = ["engine", "search"])]
    cluster: Vec<String>,
    /// Which of them this one is, from 0 [default: what Slurm or mpirun says]
    #[arg(long, value_name = "I", requires = "cluster")]
    rank: Option<usize>,
    /// How long to wait for another process
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "cluster", hide_short_help = true)]
    cluster_wait: u32,
}

fn address(text: &str) -> std::result::Result<String, &'static str> {
    let text = text.trim();
    let has_port = text
        .rsplit_once(':')
        .is_some_and(|(host, port)| !host.is_empty() && port.parse().is_ok_and(|port: u16| port > 0));
    if has_port { Ok(text.to_owned()) } else { Err("an address is a host and a port, such as `node1:7100`") }
}

impl Flags {
    pub(crate) fn peers(self) -> Result<Option<Peers>> {
        let Self { cluster: addresses, rank, cluster_wait } = self;
        let count = addresses.len();
        if count == 0 {
            return Ok(None);
        }
        if count > MOST_PROCESSES {
            return fail(Place::NONE, format!("--cluster is past the limit of {MOST_PROCESSES} processes"));
        }
        if let Some(address) = addresses.iter().duplicates().next() {
            return fail(Place::NONE, format!("--cluster names `{address}` twice"));
        }
        let given = || RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
        match rank.or_else(given) {
            Some(rank) if rank < count => {
                Ok(Some(Peers { addresses, rank, patience: Duration::from_secs(cluster_wait.into()) }))
            }
            Some(rank) => fail(Place::NONE, format!("the rank is {rank}, but --cluster has ranks 0 to {}", count - 1)),
            None => fail(Place::NONE, "--cluster needs --rank, unless Slurm or mpirun starts the process"),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Peers {
    /// By rank.
    pub(super) addresses: Vec<String>,
    pub(super) rank: usize,
    pub(super) patience: Duration,
}

/// The line that each end of a socket starts with.
#[derive(Serialize, Deserialize)]
struct Greeting {
    pipeline: String,
    rank: usize,
    processes: usize,
    model: u64,
}

impl Greeting {
    /// Says this, and gives what the other end says.
    fn exchange(&self, mut socket: &TcpStream) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.write_all(format!("{}\n", serde_json::to_string(self)?).as_bytes())?;
        let mut line = String::new();
        // What follows the line is timely's, so nothing may be read ahead.
        BufReader::with_capacity(1, socket.take(LONGEST_GREETING)).read_line(&mut line)?;
        socket.set_read_timeout(None)?;
        Ok(serde_json::from_str(&line)?)
    }

    fn objection(&self, theirs: &Self) -> Option<String> {
        if theirs.pipeline != self.pipeline {
            Some(format!("runs version {:?} of pipeline, and this is {:?}", theirs.pipeline, self.pipeline))
        } else if theirs.processes != self.processes {
            Some(format!("has {} processes in its --cluster, and this has {}", theirs.processes, self.processes))
        } else {
            (theirs.model != self.model).then(|| "checks another model, or has other flags".to_owned())
        }
    }
}

impl Peers {
    pub(crate) fn is_first(&self) -> bool {
        self.rank == 0
    }

    pub(super) fn name(&self, rank: usize) -> String {
        self.addresses.get(rank).map_or(format!("rank {rank}"), |address| format!("rank {rank} at {address}"))
    }

    /// By rank: the socket to each other process. Each calls those before it.
    pub(super) fn meet(&self, model: u64, limits: &Limits<'_>) -> Result<Vec<Option<TcpStream>>> {
        let count = self.addresses.len();
        let own = &self.addresses[self.rank];
        let listener = TcpListener::bind(own).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener =
            listener.map_err(|error| Diagnostic::error(Place::NONE, format!("cannot listen at {own}: {error}")))?;
        let pipeline = format!("{}/{PROTOCOL}", env!("CARGO_PKG_VERSION"));
        let greeting = Greeting { pipeline, rank: self.rank, processes: count, model };
        let deadline = limits.deadline.into_iter().fold(Instant::now() + self.patience, Instant::min);
        let mut sockets: Vec<Option<TcpStream>> = (0..count).map(|_| None).collect();
        // A process that is refused still meets the rest, so that each of them can name the cause.
        let mut refusal = None;
        while let Some(missing) = (0..count).find(|&rank| rank != self.rank && sockets[rank].is_none()) {
            if Instant::now() >= deadline || limits.allow(0).is_err() {
                let absent = format!("{} did not come in time (--cluster-wait)", self.name(missing));
                return fail(Place::NONE, refusal.unwrap_or(absent));
            }
            let is_calling = missing < self.rank;
            let socket = if is_calling {
                call(&self.addresses[missing])
            } else {
                listener.accept().ok().map(|(socket, _)| socket)
            };
            // One that is called answers only when it has met those before it.
            let time =
                if is_calling { deadline.saturating_duration_since(Instant::now()) + RETRY } else { GREETING_TIME };
            let greeted = |socket: TcpStream| {
                socket.set_read_timeout(Some(time)).ok()?;
                Some((greeting.exchange(&socket).ok()?, socket))
            };
            let Some((theirs, socket)) = socket.and_then(greeted) else {
                std::thread::sleep(RETRY);
                continue;
            };
            let objection =
                greeting.objection(&theirs).map(|objection| format!("{} {objection}", self.name(theirs.rank)));
            refusal = refusal.or(objection);
            let is_awaited = if is_calling { theirs.rank == missing } else { theirs.rank > self.rank };
            match sockets.get_mut(theirs.rank) {
                Some(place @ None) if is_awaited => *place = Some(socket),
                _ => {
                    let mistaken = format!("another process takes itself for rank {}; each needs its own", theirs.rank);
                    return fail(Place::NONE, refusal.unwrap_or(mistaken));
                }
            }
        }
        refusal.map_or(Ok(sockets), |refusal| fail(Place::NONE, refusal))
    }
}

fn call(address: &str) -> Option<TcpStream> {
    address.to_socket_addrs().ok()?.find_map(|address| TcpStream::connect_timeout(&address, GREETING_TIME).ok())
}
