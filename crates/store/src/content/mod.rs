//! The content repository.
//!
//! A slab is an append-only file into which many FlowFiles' content is packed. One piece of
//! content is a run of blocks, each `length: u32, checksum: u32, bytes`, and all but the last are
//! full. So any range of it can be found, and checked, without reading the rest.

mod cache;
mod claim;
mod external;
mod io;
mod reader;
mod slabs;
mod writer;

pub(crate) use cache::DownloadCache;
pub use claim::{Claim, SlabRange};
pub use external::{ExternalRange, ExternalSource, Reference};
pub(crate) use external::{Sources, is_reference};
pub(crate) use io::ContentIo;
pub use reader::ContentReader;
pub(crate) use reader::Window;
pub(crate) use slabs::{SlabFile, SlabUse, Slabs};
pub use writer::ContentWriter;

const BLOCK_BYTES: u64 = 32 << 10;
const BLOCK_HEADER_BYTES: u64 = 8;
/// Content up to this size stays in the claim.
const INLINE_BYTES: usize = 64;

/// Covers the block's place too, so that a whole block in the wrong place is found out.
fn block_checksum(slab: u64, block: u64, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial((slab.rotate_left(23) ^ block ^ (block >> 32)) as u32);
    hasher.update(bytes);
    hasher.finalize()
}
