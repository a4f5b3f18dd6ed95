//! Files on an SFTP server. It is a `FileStore`; listing, fetching and putting are those of local files.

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
