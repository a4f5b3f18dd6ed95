//! What a node is started with, and what tells one run of it from another.

use std::path::PathBuf;
use std::time::Duration;

pub struct Settings {
    /// As `host:port,host:port`.
    pub zookeeper: String,
    pub name: String,
    pub node: String,
    /// Where the other nodes reach this one.
    pub address: String,
    /// The same on every node.
    pub secret: String,
    /// How long ZooKeeper waits for a node before it counts it as gone.
    pub timeout: Duration,
    /// A PEM file with the authority of the other nodes' certificates.
    pub authorities: Option<PathBuf>,
}

/// This run of this node's process.
pub struct OwnNode {
    pub settings: Settings,
    /// Of its data folder.
    pub store: u64,
    /// Callers show the one and are shown the other. Both are new at each start, and only ZooKeeper tells them.
    pub key: String,
    pub proof: String,
}

impl OwnNode {
    pub fn new(settings: Settings, store: u64) -> Self {
        Self { settings, store, key: leat_http::new_secret(), proof: leat_http::new_secret() }
    }

    pub fn node_name(&self) -> &str {
        &self.settings.node
    }
}
