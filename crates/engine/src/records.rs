//! Reading what the store has kept: processor state. These calls block.

use crate::engine::blocking;
use crate::error::Result;
use crate::reconcile::{Pause, Renewal};
use crate::{Engine, EngineError};

impl Engine {
    /// How many keys a processor's state has, and a stretch of them with their values.
    pub fn state(&self, id: &str, offset: u64, limit: usize) -> (u64, Vec<(String, String)>) {
        let Ok(stage) = self.core.stage(id) else { return (0, Vec::new()) };
        let state = self.core.store.state(&stage.wiring.state);
        let stretch = state.iter().skip(offset as usize).take(limit);
        (state.len() as u64, stretch.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    /// A running processor is paused for it, and then starts over.
    pub async fn clear_state(&self, id: &str) -> Result<()> {
        let (core, stage) = (self.core.clone(), self.core.stage(id)?);
        let _editing = self.core.editing.lock().await;
        let _pause = Pause::of(&self.core, vec![id.into()]).await?;
        let (plan, scope) = (core.board.lock().plan.clone(), stage.wiring.state.clone());
        blocking(move || core.store.clear_state(&scope)).await?;
        let leadership = self.core.board.lock().role.leadership.clone().filter(|_| stage.is_primary_only());
        if let Some(leadership) = leadership {
            leadership.share_whole(&self.core, &stage.wiring.state).await.map_err(EngineError::BadRequest)?;
        }
        // Built anew, since it may remember things of its own that went with the state.
        self.bring_to(plan, Renewal { afresh: vec![id.into()], ..Renewal::default() }).await.map(drop)
    }
}
