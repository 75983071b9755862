//! `state.json`: the phase that the plan is in.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::error::{PlanError, Result};
use crate::store::{self, Change, Reading};
use crate::{Plan, PlanPhase, text};

pub(crate) const STATE: &str = "state.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanState {
    #[serde(deserialize_with = "phase_in_any_case")]
    pub phase: PlanPhase,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prd: Option<Value>,
    #[serde(default)]
    pub errors: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<String>,
    /// Keys that a person or another tool put there.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

#[derive(Debug, Clone, Default)]
pub struct StateUpdate {
    pub phase: Option<PlanPhase>,
    pub current_task: Option<String>,
    pub prd: Option<Value>,
    pub add_error: Option<Value>,
}

fn phase_in_any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PlanPhase, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(|why| D::Error::custom(format!("phase {why}")))
}

impl PlanState {
    fn new(phase: PlanPhase) -> Self {
        let started_at = Some(text::now());
        Self {
            phase,
            current_task: None,
            prd: None,
            errors: vec![],
            started_at,
            updated_at: None,
            other: Map::new(),
        }
    }

    pub(crate) fn move_to(&mut self, to: PlanPhase) -> Result<()> {
        if to != self.phase && to as u8 != self.phase as u8 + 1 {
            return Err(PlanError::IllegalPhase { from: self.phase, to });
        }
        self.phase = to;
        Ok(())
    }

    pub(crate) fn save(&mut self, change: &mut Change) -> Result<()> {
        self.updated_at = Some(text::now());
        change.write_json(STATE, self)
    }
}

impl Plan {
    pub fn state(&self) -> Result<Option<PlanState>> {
        self.read_state(&self.read_lock()?)
    }

    pub(crate) fn read_state(&self, _: &Reading) -> Result<Option<PlanState>> {
        store::read_json(&self.folder, STATE)
    }

    /// Like `update_state`, but with no state it begins one, in any phase.
    pub fn set_state(&self, update: StateUpdate) -> Result<PlanState> {
        let begin = update.phase;
        self.change_state(update, begin)
    }

    pub fn update_state(&self, update: StateUpdate) -> Result<PlanState> {
        self.change_state(update, None)
    }

    pub fn move_to(&self, phase: PlanPhase) -> Result<PlanState> {
        self.update_state(StateUpdate { phase: Some(phase), ..StateUpdate::default() })
    }

    fn change_state(&self, update: StateUpdate, begin: Option<PlanPhase>) -> Result<PlanState> {
        if begin.is_none() && !self.folder.exists() {
            return Err(PlanError::NoState);
        }
        let lock = self.write_lock()?;
        let mut state =
            self.read_state(&lock.reading)?.or(begin.map(PlanState::new)).ok_or(PlanError::NoState)?;
        state.move_to(update.phase.unwrap_or(state.phase))?;
        state.current_task = update.current_task.or(state.current_task);
        state.prd = update.prd.or(state.prd);
        state.errors.extend(update.add_error);
        let mut change = lock.change();
        state.save(&mut change)?;
        change.commit()?;
        Ok(state)
    }

    /// The one way back: to implement, for work that a delivered or complete plan turns out to lack.
    pub fn reopen(&self) -> Result<()> {
        match self.state()?.ok_or(PlanError::NoState)?.phase {
            PlanPhase::Deliver | PlanPhase::Complete => self.implement(),
            from => Err(PlanError::IllegalPhase { from, to: PlanPhase::Implement }),
        }
    }

    /// Puts the plan in implement from any phase, or begins it there, since it has tasks to do.
    pub fn implement(&self) -> Result<()> {
        let lock = self.write_lock()?;
        let mut change = lock.change();
        self.enter_implement(&lock.reading, &mut change)?;
        change.commit()
    }

    pub(crate) fn enter_implement(&self, lock: &Reading, change: &mut Change) -> Result<()> {
        let phase = PlanPhase::Implement;
        PlanState { phase, ..self.read_state(lock)?.unwrap_or_else(|| PlanState::new(phase)) }.save(change)
    }

    /// Deletes the state and nothing else. Says whether there was one.
    pub fn clear_state(&self) -> Result<bool> {
        if !self.folder.exists() {
            return Ok(false);
        }
        let lock = self.write_lock()?;
        let exists = self.folder.join(STATE).exists();
        if exists {
            let mut change = lock.change();
            change.delete(STATE);
            change.commit()?;
        }
        Ok(exists)
    }
}
