//! An MQTT broker to which observers send the frames that they hear. Ridgehop only subscribes.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use reqwest::Url;
use rumqttc::{Client, Connection, ConnectionError, Event, MqttOptions, Packet, QoS, SubscribeReasonCode, Transport};
use serde::Deserialize;
use serde_json::Value;

use super::{AddressError, DeviceError, Secret};
use crate::meshcore::PublicKey;
use crate::meshcore::wire::WireFrame;

/// The usual topic, and the flat one that some observers use.
const DEFAULT_TOPICS: [&str; 2] = ["meshcore/+/+/packets", "meshcore/packets"];
/// A larger MQTT packet ends the connection.
const MAX_MQTT_BYTES: usize = 256 << 10;
/// A packet's JSON is under 2 kB. A larger one is not parsed.
const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// When this many wait, reading stops, and the broker holds or drops the rest.
const MAX_QUEUED_EVENTS: usize = 1024;
const KEEP_ALIVE_S: u16 = 30;
const EVENT_WAIT: Duration = Duration::from_millis(100);
/// No LoRa chip reports more, either way.
const MAX_SNR_DB: f64 = 32.0;

/// The address of a broker, perhaps with a user's name, and never with a password.
#[derive(Clone, Debug, PartialEq)]
pub struct BrokerAddress {
    url: Url,
    /// As it was typed. A URL would escape the `@` of an e-mail address.
    user: Option<String>,
}

/// A connection to a broker. Once it is lost, a new one has to be opened.
pub struct Broker {
    events: Receiver<Result<BrokerEvent, DeviceError>>,
    client: Client,
}

/// Something that came from a broker.
#[derive(Debug, PartialEq)]
pub enum BrokerEvent {
    Subscribed,
    Packet(ObserverPacket),
    /// A message that is no frame which an observer received.
    Other,
}

/// A frame as one observer heard it.
#[derive(Clone, Debug, PartialEq)]
pub struct ObserverPacket {
    pub observer: PublicKey,
    pub snr_db: Option<f64>,
    pub frame: WireFrame,
}

/// All else that a message says follows from the frame, or cannot be trusted.
#[derive(Deserialize)]
struct Published {
    origin_id: String,
    direction: Option<String>,
    raw: String,
    #[serde(rename = "SNR")]
    snr: Option<Value>,
}

impl ObserverPacket {
    pub fn parse(message: &[u8]) -> Option<Self> {
        if message.len() > MAX_MESSAGE_BYTES {
            return None;
        }
        let published: Published = serde_json::from_slice(message).ok()?;
        // In a row for a transmission, `raw` is the last frame that was received.
        if published.direction.is_some_and(|direction| direction != "rx") {
            return None;
        }
        let snr_db = published.snr.and_then(|snr| snr.as_f64().or_else(|| snr.as_str()?.parse().ok()));
        Some(Self {
            observer: PublicKey::try_from(published.origin_id).ok()?,
            snr_db: snr_db.filter(|snr| snr.abs() <= MAX_SNR_DB),
            frame: WireFrame::from_hex(&published.raw).ok()?,
        })
    }
}

impl BrokerAddress {
    /// Whether `text` is meant as a broker rather than as a radio.
    pub(crate) fn is_meant(text: &str) -> bool {
        ["mqtt://", "mqtts://", "ws://", "wss://"].iter().any(|scheme| text.trim().starts_with(scheme))
    }

    pub fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// Whether a password would travel unencrypted.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.url.scheme(), "mqtt" | "ws")
    }

    fn options(&self) -> Result<MqttOptions, Box<dyn std::error::Error>> {
        let id = format!("ridgehop{:08x}", RandomState::new().hash_one(0) as u32);
        let host = self.url.host_str().unwrap_or_default();
        let tcp = |default_port| rumqttc::Broker::tcp(host, self.url.port().unwrap_or(default_port));
        Ok(match self.url.scheme() {
            "ws" => MqttOptions::new(id, rumqttc::Broker::websocket(self.to_string())?),
            "wss" => MqttOptions::try_websocket_with_default_tls(id, self.to_string())?,
            "mqtts" => MqttOptions::builder(id, tcp(8883)).transport(Transport::try_tls_with_default_config()?).build(),
            _ => MqttOptions::new(id, tcp(1883)),
        })
    }
}

impl FromStr for BrokerAddress {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let url = Url::parse(text.trim()).ok().filter(|url| Self::is_meant(text) && url.has_host());
        let url = url.ok_or(AddressError::NotABroker)?;
        if url.password().is_some() {
            return Err(AddressError::HasPassword);
        }
        let authority = text.split(['/', '?', '#']).nth(2).unwrap_or_default();
        let user = authority.rsplit_once('@').map(|(user, _)| user.to_owned()).filter(|user| !user.is_empty());
        Ok(Self { url, user })
    }
}

impl fmt::Display for BrokerAddress {
    /// Without the user's name, or a query, which may hold a token.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = self.url.port().map(|port| format!(":{port}")).unwrap_or_default();
        write!(
            formatter,
            "{}://{}{port}{}",
            self.url.scheme(),
            self.url.host_str().unwrap_or_default(),
            self.url.path()
        )
    }
}

impl Broker {
    /// Starts to connect. Without a `topic`, it takes the packets of every observer.
    pub fn open(address: &BrokerAddress, topic: Option<&str>, password: Option<&Secret>) -> Result<Self, DeviceError> {
        let shown = address.to_string();
        let failed = |cause: String| DeviceError::Unreachable { address: shown.clone(), cause };
        let mut options = address.options().map_err(|cause| failed(cause.to_string()))?;
        options.set_keep_alive(KEEP_ALIVE_S).set_max_packet_size(MAX_MQTT_BYTES, MAX_MQTT_BYTES);
        match (address.user(), password) {
            (Some(user), Some(password)) => _ = options.set_credentials(user, password.reveal().to_owned()),
            (Some(user), None) => _ = options.set_username(user),
            (None, _) => {}
        }
        let topics = topic.map_or(DEFAULT_TOPICS.to_vec(), |topic| vec![topic]);
        let built = Client::builder(options).capacity(topics.len() + 1).try_build();
        let (client, connection) = built.map_err(|cause| failed(cause.to_string()))?;
        for topic in &topics {
            client.try_subscribe(*topic, QoS::AtMostOnce).map_err(|_| failed(format!("\"{topic}\" is not a topic")))?;
        }
        let (sender, events) = mpsc::sync_channel(MAX_QUEUED_EVENTS);
        let topic_count = topics.len();
        std::thread::spawn(move || pass_on(connection, topic_count, &shown, &sender));
        Ok(Self { events, client })
    }

    /// The next event, if one comes soon.
    pub fn next_event(&mut self) -> Result<Option<BrokerEvent>, DeviceError> {
        match self.events.recv_timeout(EVENT_WAIT) {
            Ok(event) => event.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(DeviceError::BrokerRefused("it closed the connection".into())),
        }
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        // The thread ends either way, at its next event.
        let _ = self.client.try_disconnect();
    }
}

/// Runs until the connection fails or nobody listens.
fn pass_on(
    mut connection: Connection,
    mut topics_left: usize,
    address: &str,
    sender: &SyncSender<Result<BrokerEvent, DeviceError>>,
) {
    for event in connection.iter() {
        let event = match event {
            // A retained message is an old one.
            Ok(Event::Incoming(Packet::Publish(message))) if !message.retain => {
                Ok(ObserverPacket::parse(&message.payload).map_or(BrokerEvent::Other, BrokerEvent::Packet))
            }
            Ok(Event::Incoming(Packet::SubAck(answer)))
                if answer.return_codes.contains(&SubscribeReasonCode::Failure) =>
            {
                topics_left = topics_left.saturating_sub(1);
                if topics_left > 0 {
                    continue;
                }
                Err(DeviceError::BrokerRefused("this account may not subscribe to that topic".into()))
            }
            Ok(Event::Incoming(Packet::SubAck(_))) => Ok(BrokerEvent::Subscribed),
            Ok(_) => continue,
            Err(ConnectionError::ConnectionRefused(code)) => {
                Err(DeviceError::BrokerRefused(format!("{code:?}. Check the user's name and the password")))
            }
            Err(cause) => Err(DeviceError::Unreachable { address: address.to_owned(), cause: cause.to_string() }),
        };
        let is_last = event.is_err();
        if sender.send(event).is_err() || is_last {
            return;
        }
    }
}
