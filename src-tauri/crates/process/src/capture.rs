//! Runs a command that nobody talks to, such as the tests, and keeps what it prints.

use std::{
    io::{self, PipeReader, Read},
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tokio::{
    fs::File,
    io::AsyncWriteExt,
    sync::mpsc,
    time::{Instant, MissedTickBehavior},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Child, EXCERPT_LIMIT, Masker, PlainText, Secrets, Spawn, SpawnError,
    child::{LINGER, Reach},
    excerpt::Ends,
    exit_code,
    system::Os,
    wait_awake,
};

const CHUNK: usize = 64 * 1024;
const QUEUED_CHUNKS: usize = 8;
const SHOW_EVERY: Duration = Duration::from_millis(150);
/// A command that prints without end must not fill the disk.
pub const OUTPUT_FILE_LIMIT: u64 = 2 << 30;
const FILE_IS_FULL: &str = "\n[The output passed 2 GiB. The rest is not kept in this file.]\n";

pub type OnText = Box<dyn FnMut(&str) + Send>;

pub struct Capture {
    /// Gets the output as plain text, up to [`OUTPUT_FILE_LIMIT`]. It is replaced, and its folder is created.
    pub file: PathBuf,
    pub timeout: Duration,
    pub cancel: CancellationToken,
    /// Gets the same text as the file, as it arrives.
    pub on_text: Option<OnText>,
}

impl Capture {
    pub fn new(file: impl Into<PathBuf>, timeout: Duration) -> Self {
        Self { file: file.into(), timeout, cancel: CancellationToken::new(), on_text: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Exited(i32),
    TimedOut,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Captured {
    pub ending: Ending,
    /// All the output or, past [`EXCERPT_LIMIT`], its start, its end and the name of the file.
    pub excerpt: String,
    pub duration: Duration,
}

impl Captured {
    /// The shell did not find the command, or was not allowed to run it.
    pub fn could_not_start(&self) -> bool {
        matches!(self.ending, Ending::Exited(code) if Os::CURRENT.could_not_start(code, &self.excerpt))
    }
}

impl Spawn {
    /// Runs the command with no input and `CI=true`, and leaves none of its processes behind.
    /// Both output streams go to one text, in order, with secrets masked.
    pub async fn capture(&self, capture: Capture) -> Result<Captured, SpawnError> {
        let Capture { file, timeout, cancel, on_text } = capture;
        let unwritable = |source| SpawnError::Write { file: file.clone(), source };
        let mut log = Log::create(&file, self.secrets(), on_text).await.map_err(unwritable)?;

        let (reader, stdout) = io::pipe().map_err(|e| self.io(e))?;
        let stderr = stdout.try_clone().map_err(|e| self.io(e))?;
        let streams = [Stdio::null(), stdout.into(), stderr.into()];
        let began = Instant::now();
        let mut child = self.clone().env_default("CI", "true").launch(streams, Reach::Tree)?;
        let mut chunks = read_in_background(reader).map_err(|e| self.io(e))?;

        let closed = CancellationToken::new();
        let stopped = CancellationToken::new();
        let copy = async {
            log.copy(&mut chunks, &stopped).await.map_err(unwritable)?;
            closed.cancel();
            Ok(())
        };
        let supervise = async {
            let ending = ending_of(&mut child, timeout, &cancel).await.map_err(|e| self.io(e))?;
            let duration = began.elapsed();
            if matches!(ending, Ending::Exited(_)) {
                let _ = tokio::time::timeout(LINGER, closed.cancelled()).await;
            }
            child.stop().await;
            stopped.cancel();
            Ok::<_, SpawnError>((ending, duration))
        };
        let ((), (ending, duration)) = tokio::try_join!(copy, supervise)?;
        Ok(Captured { ending, duration, excerpt: log.ends.excerpt(Some(&file)) })
    }
}

async fn ending_of(child: &mut Child, timeout: Duration, cancel: &CancellationToken) -> io::Result<Ending> {
    tokio::select! {
        biased;
        () = cancel.cancelled() => Ok(Ending::Cancelled),
        status = child.wait() => Ok(Ending::Exited(exit_code(status?))),
        () = wait_awake(timeout) => Ok(Ending::TimedOut),
    }
}

/// A thread of its own, because an anonymous pipe cannot be read asynchronously on Windows.
fn read_in_background(mut pipe: PipeReader) -> io::Result<mpsc::Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel(QUEUED_CHUNKS);
    std::thread::Builder::new().name("capture".into()).spawn(move || {
        let mut buffer = vec![0; CHUNK];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(count @ 1..) if sender.blocking_send(buffer[..count].to_vec()).is_ok() => {}
                _ => return,
            }
        }
    })?;
    Ok(receiver)
}

struct Log {
    file: File,
    cleaner: PlainText,
    masker: Masker,
    /// How many more bytes the file may take.
    room: u64,
    ends: Ends,
    on_text: Option<OnText>,
}

impl Log {
    async fn create(path: &std::path::Path, secrets: Secrets, on_text: Option<OnText>) -> io::Result<Self> {
        if let Some(folder) = path.parent() {
            tokio::fs::create_dir_all(folder).await?;
        }
        let mut options = File::options();
        #[cfg(unix)]
        options.mode(0o600);
        let file = options.write(true).create(true).truncate(true).open(path).await?;
        let (cleaner, masker) = (PlainText::new(), Masker::new(secrets));
        Ok(Self { file, cleaner, masker, room: OUTPUT_FILE_LIMIT, ends: Ends::new(EXCERPT_LIMIT), on_text })
    }

    /// Copies until the pipe closes, or shortly after `stopped` if something out of reach holds it open.
    async fn copy(
        &mut self,
        chunks: &mut mpsc::Receiver<Vec<u8>>,
        stopped: &CancellationToken,
    ) -> io::Result<()> {
        let mut show = tokio::time::interval_at(Instant::now() + SHOW_EVERY, SHOW_EVERY);
        show.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let text = tokio::select! {
                biased;
                () = stopped.cancelled() => break,
                _ = show.tick() => self.cleaner.settle(),
                chunk = chunks.recv() => match chunk {
                    Some(chunk) => self.cleaner.push(&chunk),
                    None => break,
                },
            };
            self.write(&text).await?;
        }
        // Only time spent waiting counts, so that a slow disk cannot cut off the end of the output.
        let mut patience = LINGER;
        for _ in 0..4 * QUEUED_CHUNKS {
            let waiting = Instant::now();
            let Ok(Some(chunk)) = tokio::time::timeout(patience, chunks.recv()).await else { break };
            patience = patience.saturating_sub(waiting.elapsed());
            let text = self.cleaner.push(&chunk);
            self.write(&text).await?;
        }
        let rest = self.cleaner.finish();
        self.write(&rest).await?;
        let held = self.masker.finish();
        self.keep(&held).await?;
        self.file.flush().await
    }

    async fn write(&mut self, text: &str) -> io::Result<()> {
        let text = self.masker.push(text);
        self.keep(&text).await
    }

    async fn keep(&mut self, text: &str) -> io::Result<()> {
        self.ends.push(text);
        if text.is_empty() || self.room == 0 {
            return Ok(());
        }
        self.room = self.room.saturating_sub(text.len() as u64);
        for text in [text].into_iter().chain((self.room == 0).then_some(FILE_IS_FULL)) {
            if let Some(on_text) = &mut self.on_text {
                on_text(text);
            }
            self.file.write_all(text.as_bytes()).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn past_its_limit_the_file_says_so_and_the_excerpt_still_has_the_end() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("output.txt");
        let mut log = Log { room: 8, ..Log::create(&path, Secrets::default(), None).await.unwrap() };
        for line in ["first\n", "second\n", "last\n"] {
            log.write(line).await.unwrap();
        }
        log.file.flush().await.unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), format!("first\nsecond\n{FILE_IS_FULL}"));
        assert_eq!(log.ends.excerpt(None), "first\nsecond\nlast\n");
    }
}
