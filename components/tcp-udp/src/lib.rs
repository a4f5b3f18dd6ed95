//! Listeners for TCP, UDP and syslog, which have no acknowledgement.

mod processors;
mod receiver;
mod syslog;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<processors::ListenTcp>()
        .processor::<processors::ListenUdp>()
        .processor::<processors::ListenSyslog>();
}
