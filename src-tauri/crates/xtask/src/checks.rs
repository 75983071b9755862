use std::time::Instant;

use anyhow::{Result, ensure};

/// Runs checks to the last one, so that one run shows all that is wrong.
#[derive(Default)]
pub struct Checks {
    summary: Vec<String>,
    failed: Vec<&'static str>,
}

impl Checks {
    pub fn check(&mut self, name: &'static str, check: impl FnOnce() -> Result<()>) {
        eprintln!("\n== {name}");
        let began = Instant::now();
        let result = check();
        let verdict = if result.is_ok() { "ok" } else { "FAILED" };
        self.summary.push(format!("{verdict:<7}{name} ({} s)", began.elapsed().as_secs()));
        if let Err(error) = result {
            eprintln!("error: {error:#}");
            self.failed.push(name);
        }
    }

    pub fn finish(self) -> Result<()> {
        eprintln!("\n{}", self.summary.join("\n"));
        ensure!(self.failed.is_empty(), "these failed: {}", self.failed.join(", "));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_kept_while_later_checks_pass() {
        let mut checks = Checks::default();
        checks.check("first", || anyhow::bail!("on purpose"));
        checks.check("second", || Ok(()));
        assert_eq!(checks.finish().unwrap_err().to_string(), "these failed: first");
    }
}
