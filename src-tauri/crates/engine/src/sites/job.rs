//! A number and a port that no other run has, so that suites can keep out of each other's way.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use umpire_furnishing::Variables;

use crate::error::{Error, Result};
use crate::home::{Home, create_private, short_name};

/// Below those that systems hand out by themselves. Each job has ten, for suites that need several.
const FIRST_PORT: u16 = 20_000;
const PORTS_EACH: u16 = 10;
const BLOCKS: u16 = 1200;

/// Both are held by OS locks, until this is dropped or its process ends.
pub(crate) struct Job {
    number: u32,
    port: Option<u16>,
    locks: Vec<File>,
}

impl Job {
    /// The lowest number that is free in the project.
    pub fn take(home: &Home, project: i64) -> Result<Self> {
        let (folder, mut job) = (home.project_folder(project).join("jobs"), Self::with_port(home)?);
        while !job.hold(&folder, job.number)? {
            job.number += 1;
        }
        Ok(job)
    }

    /// For a run that tests only while none of its children does, and so leaves every number to them.
    pub fn with_port(home: &Home) -> Result<Self> {
        let mut job = Self { number: 1, port: None, locks: Vec::new() };
        // Data folders know nothing of each other, so each starts at a port of its own.
        let start = u16::from_str_radix(&short_name(home.path())[..3], 16).unwrap_or(0);
        let is_free = |port: u16| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
        for port in (start..start + BLOCKS).map(|block| FIRST_PORT + block % BLOCKS * PORTS_EACH) {
            // The lock comes first, since even a look at a port can take it from its holder's tests.
            if job.hold(&home.path().join("ports"), port.into())? {
                if (port..port + PORTS_EACH).all(is_free) {
                    job.port = Some(port);
                    break;
                }
                job.release();
            }
        }
        Ok(job)
    }

    fn hold(&mut self, folder: &Path, name: u32) -> Result<bool> {
        create_private(folder)?;
        let path = folder.join(format!("{name}.lock"));
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(Error::at(&path))?;
        match file.try_lock() {
            Ok(()) => self.locks.push(file),
            Err(std::fs::TryLockError::WouldBlock) => return Ok(false),
            Err(std::fs::TryLockError::Error(error)) => return Err(Error::at(&path)(error)),
        }
        Ok(true)
    }

    /// Closing is not enough while a process that is being started has the file too.
    fn release(&mut self) {
        self.locks.drain(..).for_each(|file| drop(file.unlock()));
    }

    pub fn variables(&self) -> Variables {
        let port = self.port.map(|port| ("UMPIRE_PORT".into(), port.to_string()));
        [("UMPIRE_JOB".into(), self.number.to_string())].into_iter().chain(port).collect()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_differ_pass_over_a_port_in_use_and_give_their_number_back() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let [one, two] = [(); 2].map(|()| Job::take(&home, 1).unwrap());
        assert_eq!((one.number, two.number), (1, 2));
        assert_ne!(one.port, two.port);
        let in_use = one.port.unwrap();
        let _server = TcpListener::bind((Ipv4Addr::LOCALHOST, in_use + 3)).unwrap();
        drop(one);
        let next = Job::take(&home, 1).unwrap();
        assert_eq!(next.number, 1);
        assert!(![Some(in_use), two.port, None].contains(&next.port));
    }
}
