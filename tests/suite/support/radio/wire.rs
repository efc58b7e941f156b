//! The cable to the fake radio: within the process on a clock of its own, on loopback, or on a pseudo-terminal.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ridgehop::device::{Mailbox, Radio, Transport};
use ridgehop::keyed::Key;
use ridgehop::progress::Progress;

use super::FakeMesh;

const POLL: Duration = Duration::from_millis(5);
/// From a request to its answer by air.
const AIR_MS: u64 = 100;

/// The chances that a frame is lost or comes twice, and that a packet is lost on air.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    pub seed: u64,
    pub loss: f64,
    pub repeats: f64,
    pub air_loss: f64,
    /// A frame comes in two parts, each up to this late, and text may come before it.
    pub max_delay_ms: u64,
}

#[derive(Clone)]
pub struct Shared(Arc<Mutex<FakeMesh>>);

type Watcher = Box<dyn FnMut(&FakeMesh) + Send>;

struct Wire {
    mesh: Shared,
    /// The repeater whose console it leads to, if not to the companion.
    console: Option<usize>,
    faults: Faults,
    draws: u64,
    incoming: Vec<u8>,
    outgoing: VecDeque<(u64, Vec<u8>)>,
    /// Sees the mesh before and after every request.
    watcher: Watcher,
}

impl Wire {
    fn new(mesh: &Shared, console: Option<usize>, faults: Faults) -> Self {
        let watcher = Box::new(|_: &FakeMesh| {});
        Self { mesh: mesh.clone(), console, faults, draws: 0, incoming: Vec::new(), outgoing: VecDeque::new(), watcher }
    }

    fn draw(&mut self) -> f64 {
        self.draws += 1;
        Key::for_trial(self.faults.seed, 0).with(self.draws).uniform()
    }

    fn emit(&mut self, bytes: &[u8], now_ms: u64) {
        let cut = (self.draw() * bytes.len() as f64) as usize;
        for part in [&bytes[..cut], &bytes[cut..]].into_iter().filter(|part| !part.is_empty()) {
            let due = now_ms + (self.draw() * self.faults.max_delay_ms as f64) as u64;
            let due = self.outgoing.back().map_or(due, |(last, _)| due.max(*last));
            self.outgoing.push_back((due, part.to_vec()));
        }
    }

    fn emit_frame(&mut self, body: &[u8], now_ms: u64) {
        if self.faults.max_delay_ms > 0 && self.draw() < 0.1 {
            self.emit(b"DEBUG: noise -> fine\r\n", now_ms);
        }
        let copies = usize::from(self.draw() >= self.faults.loss) + usize::from(self.draw() < self.faults.repeats);
        for _ in 0..copies {
            self.emit(&[&[0x3E, body.len() as u8, 0], body].concat(), now_ms);
        }
    }

    fn take_in(&mut self, bytes: &[u8]) {
        let shared = self.mesh.clone();
        let mut mesh = shared.lock();
        let now_ms = mesh.now_ms;
        if let Some(node) = self.console {
            for &byte in bytes.iter().filter(|&&byte| byte != b'\n') {
                self.emit(&[byte], now_ms);
                if byte == b'\r' {
                    let line = String::from_utf8_lossy(&std::mem::take(&mut self.incoming)).into_owned();
                    self.emit(format!("\n  -> {}\r\n", mesh.type_at(node, &line)).as_bytes(), now_ms);
                } else if byte != 0 {
                    self.incoming.push(byte);
                }
            }
            return;
        }
        self.incoming.extend(bytes);
        while let [marker, length, _, rest @ ..] = &self.incoming[..] {
            assert!(*marker == 0x3C && *length <= 176, "not a frame: {:?}", self.incoming);
            let Some(body) = rest.get(..usize::from(*length)).map(Vec::from) else { break };
            self.incoming.drain(..3 + body.len());
            (self.watcher)(&mesh);
            let is_lost = self.draw() < self.faults.air_loss;
            let [replies, by_air] = mesh.handle(&body, is_lost);
            (self.watcher)(&mesh);
            for frame in replies {
                self.emit_frame(&frame, now_ms);
            }
            for frame in by_air {
                self.emit_frame(&frame, now_ms + AIR_MS);
            }
        }
        for frame in std::mem::take(&mut mesh.pushes) {
            self.emit_frame(&frame, now_ms);
        }
    }

    /// Runs in real time, until the other end goes or it is `unplugged`.
    fn serve(&mut self, stream: &mut (impl Read + Write), unplugged: &AtomicBool) -> io::Result<()> {
        let started = Instant::now();
        let start_ms = self.mesh.lock().now_ms;
        let mut buffer = [0; 512];
        while !unplugged.swap(false, Relaxed) {
            let count = match stream.read(&mut buffer) {
                Ok(0) => break,
                Err(cause) if matches!(cause.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => 0,
                outcome => outcome?,
            };
            let now_ms = start_ms + started.elapsed().as_millis() as u64;
            self.mesh.lock().now_ms = now_ms;
            self.take_in(&buffer[..count]);
            while let Some((_, bytes)) = self.outgoing.pop_front_if(|(due, _)| *due <= now_ms) {
                stream.write_all(&bytes)?;
            }
        }
        Ok(())
    }
}

impl Transport for Wire {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.take_in(bytes);
        Ok(())
    }

    /// Waiting only moves the mesh's clock on.
    fn receive(&mut self, wait: Duration) -> io::Result<Vec<u8>> {
        self.take_in(&[]);
        let mut mesh = self.mesh.lock();
        let until = mesh.now_ms + wait.as_millis() as u64;
        let (due, bytes) = self.outgoing.pop_front_if(|(due, _)| *due <= until).unwrap_or((until, Vec::new()));
        mesh.now_ms = mesh.now_ms.max(due);
        Ok(bytes)
    }

    fn clock(&self) -> Duration {
        Duration::from_millis(self.mesh.lock().now_ms)
    }
}

/// A fake radio that another process can connect to.
pub struct Served {
    pub address: String,
    unplugged: Arc<AtomicBool>,
}

impl Served {
    /// Ends the present connection. On loopback, a new one can be made.
    pub fn unplug(&self) {
        self.unplugged.store(true, Relaxed);
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.unplug();
    }
}

impl Shared {
    pub fn new(mesh: FakeMesh) -> Self {
        Self(Arc::new(Mutex::new(mesh)))
    }

    pub fn lock(&self) -> MutexGuard<'_, FakeMesh> {
        self.0.lock().unwrap()
    }

    /// On a good cable, where no message of the owner's is expected.
    pub fn connect(&self) -> Radio {
        self.connect_with(Faults::default(), Box::new(|_| {}))
    }

    pub fn connect_with(&self, faults: Faults, mailbox: Mailbox) -> Radio {
        Radio::over(Box::new(Wire::new(self, None, faults)), mailbox, &Progress::default()).unwrap()
    }

    pub fn connect_watched(&self, progress: &Progress, watcher: impl FnMut(&FakeMesh) + Send + 'static) -> Radio {
        let wire = Wire { watcher: Box::new(watcher), ..Wire::new(self, None, Faults::default()) };
        Radio::over(Box::new(wire), Box::new(drop), progress).unwrap()
    }

    pub fn connect_console(&self, repeater: usize) -> Radio {
        let faults = Faults { max_delay_ms: 20, ..Faults::default() };
        Radio::over(Box::new(Wire::new(self, Some(repeater), faults)), Box::new(drop), &Progress::default()).unwrap()
    }

    pub fn on_loopback(&self, faults: Faults) -> Served {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let served = Served { address: format!("tcp://{}", listener.local_addr().unwrap()), unplugged: Arc::default() };
        let unplugged = Arc::clone(&served.unplugged);
        let mesh = self.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                stream.set_read_timeout(Some(POLL)).and(stream.set_nodelay(true)).unwrap();
                let _ = Wire::new(&mesh, None, faults).serve(&mut stream, &unplugged);
            }
        });
        served
    }

    /// The companion, or the `console` of that repeater.
    #[cfg(unix)]
    pub fn on_pty(&self, console: Option<usize>, faults: Faults) -> Served {
        use serialport::SerialPort;
        let (mut near, far) = serialport::TTYPort::pair().unwrap();
        near.set_timeout(POLL).unwrap();
        let served = Served { address: far.name().unwrap(), unplugged: Arc::default() };
        let unplugged = Arc::clone(&served.unplugged);
        let mut wire = Wire::new(self, console, faults);
        std::thread::spawn(move || {
            let _ = wire.serve(&mut near, &unplugged);
            // While this end is open, the terminal outlives each program that uses it.
            drop(far);
        });
        served
    }
}
