//! Walks every state of a task and every action of a task and a plan, with the real engine.

#![cfg(unix)]

mod plans;
mod scene;
mod tasks;

/// Every value of an enum, so that a new one has to be walked too.
fn every<T: ts_rs::TS + serde::de::DeserializeOwned>() -> Vec<T> {
    let names = T::inline(&ts_rs::Config::new());
    names.split('|').map(|name| serde_json::from_str(name).unwrap()).collect()
}
