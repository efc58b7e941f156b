//! What suits a plan's protocol and radio, and which settings have any effect under them.

use super::{NodeKey, Plan, Protocol, RadioKey, RoutingKey, RuleError, TrafficKey};
use crate::choice::Choice;
use crate::error::{Error, Result};
use crate::radio::Phy;

impl Plan {
    /// For a study of MeshCore's own settings or packets.
    pub(crate) fn require_meshcore(&self, study: &str) -> Result<()> {
        match self.trial.protocol {
            Protocol::MeshCore => Ok(()),
            other => {
                Err(Error::BadInput(format!("{study} is for MeshCore, and the plan's protocol is {}", other.label())))
            }
        }
    }

    /// Whether the protocol can run with the radio and the settings that the plan gives it.
    pub(crate) fn validate_protocol(&self) -> Result<(), RuleError> {
        let protocol = self.trial.protocol;
        if !protocol.runs_on(self.radio.phy) {
            return Err(format!(
                "{} is LoRa firmware: set radio.phy to lora, or choose another protocol",
                protocol.label()
            )
            .into());
        }
        if protocol != Protocol::MeshCore && !self.bridges.is_empty() {
            return Err("the plan has bridges, which only MeshCore uses".into());
        }
        if self.routing.uses(protocol, RoutingKey::Hysteresis) { self.routing.check_hysteresis() } else { Ok(()) }
    }

    /// Moves to another kind of radio, and to a frequency that it works on.
    pub(crate) fn use_phy(&mut self, phy: Phy) {
        if phy != self.radio.phy {
            self.radio.frequency_mhz =
                phy.fixed_rate().map_or(super::Radio::default().frequency_mhz, |rate| rate.default_mhz);
        }
        self.radio.phy = phy;
    }

    /// Whether the setting has any effect with the plan's protocol and radio.
    pub(crate) fn uses_radio_key(&self, key: RadioKey) -> bool {
        match key {
            RadioKey::Phy => self.trial.protocol.is_manet() || self.radio.phy != Phy::Lora,
            RadioKey::Frequency => true,
            _ => self.radio.phy == Phy::Lora,
        }
    }

    /// The same for a setting of the traffic.
    pub(crate) fn uses_traffic_key(&self, key: TrafficKey) -> bool {
        match key {
            TrafficKey::HashSize | TrafficKey::KnownRoutes => self.trial.protocol == Protocol::MeshCore,
            TrafficKey::Adverts | TrafficKey::RequestRate | TrafficKey::RequestBytes => !self.trial.protocol.is_manet(),
            _ => true,
        }
    }

    /// The same for a node's setting.
    pub(crate) fn uses_node_key(&self, key: NodeKey) -> bool {
        use NodeKey as K;
        let protocol = self.trial.protocol;
        match key {
            K::Willingness => matches!(protocol, Protocol::Olsr | Protocol::OlsrV2),
            K::MeshtasticRole => protocol == Protocol::Meshtastic,
            K::Bandwidth | K::Sf | K::Cr | K::Duty => self.radio.phy == Phy::Lora,
            K::Chip
            | K::TxDelay
            | K::DirectTxDelay
            | K::RxDelay
            | K::FloodMax
            | K::FloodMaxUnscoped
            | K::FloodMaxAdvert
            | K::LoopDetect
            | K::Regions
            | K::NewRegions
            | K::RelayUnscoped
            | K::Firmware
            | K::Cad
            | K::InterferenceThreshold
            | K::MultiAcks
            | K::FloodAdvertInterval
            | K::AdvertInterval
            | K::AdvertHashSize
            | K::DefaultRegion
            | K::UrgentAlerts => protocol == Protocol::MeshCore,
            _ => true,
        }
    }
}
