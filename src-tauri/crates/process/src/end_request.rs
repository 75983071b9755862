//! Ctrl-C, SIGTERM and their like, sent to Umpire itself.

/// Listens from now on, so that a signal during start-up is not fatal.
#[cfg(unix)]
pub fn request_to_end(also_hang_up: bool) -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let hang_up = also_hang_up.then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hang_up?.recv().await } => {}
        }
    })
}

/// A console that closes ends its programs whatever they do, so that is always listened for.
#[cfg(windows)]
pub fn request_to_end(_also_hang_up: bool) -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = pause.recv() => {}
            _ = close.recv() => {}
        }
    })
}
