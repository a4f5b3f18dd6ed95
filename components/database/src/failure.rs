//! Sends a FlowFile to `failure` with the attributes in which NiFi gives the cause.

use leat_sdk::{Error, FlowFile, Result, Transaction};

/// A database may quote a whole value in its message.
const MAX_MESSAGE_BYTES: usize = 4096;

/// Bad data fails the FlowFile, with the message in `attribute`. A fault is passed on.
pub fn fail_with(attribute: &str, error: Error, mut flowfile: FlowFile, tx: &mut Transaction) -> Result<()> {
    let Error::Data(reason) = error else { return Err(error) };
    let message = tx.mask_secrets(&reason);
    flowfile.set(attribute, &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]);
    tx.fail(flowfile, reason)
}
