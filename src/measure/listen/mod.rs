//! Listening to a radio's packet log or to a broker. It transmits nothing, and takes no message off a radio.
//!
//! [`listen`] feeds a [`Monitor`], which knows the present, and a [`History`], which keeps counts by the hour.

mod change;
mod history;
mod hour;
mod monitor;
mod recent;
mod report;

use std::time::{Duration, Instant};

use jiff::Timestamp;

pub use self::change::{BeforeAndAfter, DEFAULT_DAYS};
pub use self::history::{History, Hours};
pub use self::hour::{Hour, HourNumber, ObserverCounts};
pub use self::monitor::Monitor;
pub use self::report::ListenReport;

use super::Say;
use super::keys::short_key;
use crate::device::{
    Address, AddressError, Broker, BrokerAddress, BrokerEvent, Companion, DeviceError, ObserverPacket, Radio, Secret,
};
use crate::error::{Error, Result};
use crate::meshcore::wire::WireFrame;
use crate::progress::Progress;

const UPDATE_INTERVAL: Duration = Duration::from_millis(500);
const SAVE_INTERVAL: Duration = Duration::from_secs(60);
/// A radio that has been silent for this long is asked whether it is still there.
const PRESENCE_INTERVAL: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_RETRY: Duration = Duration::from_secs(60);
const RETRY_STEP: Duration = Duration::from_millis(50);
/// A longer gap between two looks at the clock means that the computer slept.
const MAX_TICK_S: f64 = 10.0;
const RECALLED_HOURS: i64 = 7 * 24;

/// What to listen to.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Radio(Address),
    Broker { address: BrokerAddress, topic: Option<String>, password: Option<Secret> },
}

/// How long to listen, and where what is heard goes.
pub struct Listening<'a> {
    /// Without one, until it is cancelled.
    pub duration: Option<Duration>,
    pub history: Option<&'a History>,
    pub progress: &'a Progress,
    pub say: Say<'a>,
    /// Is called twice a second, and when the connection is lost.
    pub on_update: &'a dyn Fn(&Monitor),
}

enum Feed {
    Radio { companion: Box<Companion>, heard_at: Instant },
    Broker(Broker),
}

impl Source {
    /// A radio or a broker. Under `is_offline`, only a radio.
    pub fn parse(text: &str, topic: Option<String>, password: Option<Secret>, is_offline: bool) -> Result<Self> {
        if !BrokerAddress::is_meant(text) {
            return match text.parse() {
                Ok(address) => Ok(Self::Radio(address)),
                Err(AddressError::NotARadio) => {
                    Err(Error::BadInput(format!("{}; {}", AddressError::NotARadio, AddressError::NotABroker)))
                }
                Err(cause) => Err(cause.into()),
            };
        }
        let address: BrokerAddress = text.parse()?;
        if is_offline {
            return Err(Error::BadInput("a broker is a server, and none is contacted while offline".into()));
        } else if password.is_some() && address.user().is_none() {
            return Err(Error::BadInput("a password needs a user's name, as in mqtts://NAME@HOST".into()));
        }
        Ok(Self::Broker { address, topic, password })
    }

    /// To be shown before connecting.
    pub fn warning(&self) -> Option<&'static str> {
        matches!(self, Self::Broker { address, password: Some(_), .. } if address.is_plain())
            .then_some("The password goes to this broker unencrypted. An mqtts:// or wss:// address would protect it.")
    }

    /// Also gives the name under which the history files it.
    fn open(&self, monitor: &mut Monitor, progress: &Progress) -> Result<(Feed, String), DeviceError> {
        match self {
            Self::Radio(address) => {
                // No message is fetched, so none comes.
                let companion = Box::new(Radio::open(address, Box::new(drop), progress)?.into_companion()?);
                monitor.modem = companion.own.tuning.modem();
                let name = format!("radio {}", short_key(&companion.own.key.public()));
                Ok((Feed::Radio { companion, heard_at: Instant::now() }, name))
            }
            Self::Broker { address, topic, password } => {
                let mut broker = Broker::open(address, topic.as_deref(), password.as_ref())?;
                let started = Instant::now();
                while broker.next_event()? != Some(BrokerEvent::Subscribed) {
                    DeviceError::check(progress)?;
                    if started.elapsed() > PRESENCE_INTERVAL {
                        return Err(DeviceError::BrokerRefused("it did not confirm the subscription".into()));
                    }
                }
                let name = [address.to_string()].into_iter().chain(topic.clone()).collect::<Vec<_>>().join(" ");
                Ok((Feed::Broker(broker), name))
            }
        }
    }
}

impl Feed {
    /// Takes in what comes within a short wait.
    fn pass_to(&mut self, monitor: &mut Monitor) -> Result<(), DeviceError> {
        match self {
            Self::Radio { companion, heard_at } => match companion.next_packet()? {
                Some(logged) => {
                    *heard_at = Instant::now();
                    let observer = companion.own.key.public();
                    match WireFrame::parse(&logged.frame) {
                        Ok(frame) => {
                            monitor.hear(
                                ObserverPacket { observer, snr_db: Some(logged.snr_db), frame },
                                Timestamp::now(),
                            );
                        }
                        Err(_) => monitor.passed_over += 1,
                    }
                }
                None if heard_at.elapsed() > PRESENCE_INTERVAL => {
                    *heard_at = Instant::now();
                    companion.check_presence()?;
                }
                None => {}
            },
            Self::Broker(broker) => match broker.next_event()? {
                Some(BrokerEvent::Packet(packet)) => monitor.hear(packet, Timestamp::now()),
                Some(BrokerEvent::Other) => monitor.passed_over += 1,
                Some(BrokerEvent::Subscribed) | None => {}
            },
        }
        Ok(())
    }
}

/// Listens until the time is up or it is cancelled, and neither is an error. A connection that is lost is made again.
pub fn listen(source: &Source, monitor: &mut Monitor, listening: &Listening<'_>) -> Result<()> {
    let Listening { progress, say, .. } = *listening;
    let (mut feed, mut name) = source.open(monitor, progress)?;
    if let Some(history) = listening.history {
        let now = HourNumber::of(Timestamp::now());
        monitor.recall(&history.hours(&name, [now.plus(-RECALLED_HOURS), now])?);
    }
    let end = listening.duration.map(|duration| Instant::now() + duration);
    let is_over = || progress.is_cancelled() || end.is_some_and(|end| Instant::now() >= end);
    loop {
        progress.begin("Listening", 1);
        say(format!("Listening to {name}."));
        let outcome = follow(&mut feed, &name, monitor, listening, &is_over);
        drop(feed);
        let saved = save(monitor, listening.history, &name);
        let Err(cause) = outcome else { return saved };
        progress.begin("Connecting", 1);
        say(format!("Connecting again: {cause}."));
        monitor.outage = Some(cause.to_string());
        monitor.passing.clear();
        (listening.on_update)(monitor);
        let Some(reopened) = reopen(source, monitor, progress, &is_over) else { return saved };
        monitor.outage = None;
        (feed, name) = reopened;
    }
}

fn save(monitor: &mut Monitor, history: Option<&History>, name: &str) -> Result<()> {
    history.map_or(Ok(()), |history| history.add(name, &monitor.unsaved))?;
    monitor.unsaved.clear();
    Ok(())
}

fn follow(
    feed: &mut Feed,
    name: &str,
    monitor: &mut Monitor,
    listening: &Listening<'_>,
    is_over: &dyn Fn() -> bool,
) -> Result<(), DeviceError> {
    let mut ticked_at = Timestamp::now();
    let mut updated_at = Instant::now();
    let mut saved_at = Instant::now();
    while !is_over() {
        feed.pass_to(monitor)?;
        let now = Timestamp::now();
        let seconds = now.duration_since(ticked_at).as_secs_f64();
        ticked_at = now;
        if (0.0..MAX_TICK_S).contains(&seconds) {
            monitor.note_listening(seconds, now);
        }
        if updated_at.elapsed() >= UPDATE_INTERVAL {
            (listening.on_update)(monitor);
            updated_at = Instant::now();
        }
        if saved_at.elapsed() >= SAVE_INTERVAL {
            if let Err(cause) = save(monitor, listening.history, name) {
                (listening.say)(format!("{cause}. Trying again in a minute."));
            }
            saved_at = Instant::now();
        }
    }
    Ok(())
}

/// `None` once listening is over.
fn reopen(
    source: &Source,
    monitor: &mut Monitor,
    progress: &Progress,
    is_over: &dyn Fn() -> bool,
) -> Option<(Feed, String)> {
    let mut pause = FIRST_RETRY;
    loop {
        let started = Instant::now();
        while started.elapsed() < pause {
            if is_over() {
                return None;
            }
            std::thread::sleep(RETRY_STEP);
        }
        if let Ok(opened) = source.open(monitor, progress) {
            return Some(opened);
        }
        pause = (2 * pause).min(MAX_RETRY);
    }
}
