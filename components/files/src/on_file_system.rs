//! Processors that work on whichever file system they are registered with.

use std::sync::Arc;

use leat_file_store::FileSystem;
use leat_sdk::{Component, ConfigError, Processor, Registry, Setup};

pub trait OnFileSystem: Component {
    /// [`Component::build`] calls it with this machine's.
    fn build_on(self, files: Arc<dyn FileSystem>, setup: &mut Setup) -> Result<Processor, ConfigError>;

    fn register_on(registry: &mut Registry, files: &Arc<dyn FileSystem>) {
        let files = files.clone();
        registry.processor_with(Self::spec(), move |config: Self, setup| config.build_on(files.clone(), setup));
    }
}
