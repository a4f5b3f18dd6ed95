//! SFTP.

mod processors;
mod session;
mod store;
mod transfer;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<processors::ListSftp>()
        .processor::<processors::FetchSftp>()
        .processor::<processors::PutSftp>();
}
