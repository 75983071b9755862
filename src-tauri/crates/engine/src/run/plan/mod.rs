//! The runs that work on a plan: its loop, each task's run, and the conversations that write it.

mod briefing;
mod evidence;
mod planning;
mod task_loop;
mod terms;

pub(super) use briefing::sample_spec;
