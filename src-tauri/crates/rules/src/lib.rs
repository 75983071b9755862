//! Decides whether saved rules cover an agent's request.
