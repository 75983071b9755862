//! The .hermes-coding files and the task graph.
