//! TLS settings that the network components share.
