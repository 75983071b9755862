//! What the page may ask for. Each command is declared once, for Tauri and for the page's types.

use std::ops::Deref;
use std::path::PathBuf;

use tauri::Wry;
use tauri::ipc::{CommandArg, CommandItem, Invoke, InvokeError};
use tauri::{Manager, async_runtime};
use tokio::sync::OnceCell;
use umpire_engine::{Error, ErrorCode, Result, Umpire};

/// Makes each function a command. Tauri fills in the first parameter, and the page gives the rest.
macro_rules! commands {
    ($(
        $(#[$docs:meta])*
        async fn $name:ident($host:ident: $host_type:ty $(, $argument:ident: $type:ty)* $(,)?) -> Result<$gives:ty>
        $body:block
    )*) => {
        $(
            $(#[$docs])*
            #[tauri::command(rename_all = "snake_case")]
            async fn $name($host: $host_type $(, $argument: $type)*) -> umpire_engine::Result<$gives> {
                let answer: umpire_engine::Result<$gives> = async $body.await;
                answer.map_err(super::for_window)
            }
        )*

        pub const GROUP: super::Group = super::Group {
            names: &[$(stringify!($name)),*],
            handle: tauri::generate_handler![$($name),*],
            #[cfg(test)]
            declare: |all| {$(
                let arguments = [$(format!("{}: {}", stringify!($argument), all.name::<$type>())),*];
                let gives = all.name::<$gives>();
                all.command(stringify!($name), &arguments, &gives);
            )*},
        };
    };
}

mod agents;
mod app;
mod plan;
mod projects;
mod review;
mod runs;

pub use projects::open_folder;

pub struct Group {
    names: &'static [&'static str],
    handle: fn(Invoke<Wry>) -> bool,
    #[cfg(test)]
    pub declare: fn(&mut crate::typescript::Declarations),
}

pub const GROUPS: &[Group] =
    &[agents::GROUP, app::GROUP, plan::GROUP, projects::GROUP, review::GROUP, runs::GROUP];

pub fn handle(invoke: Invoke<Wry>) -> bool {
    let group = GROUPS.iter().find(|group| group.names.contains(&invoke.message.command()));
    group.is_some_and(|group| (group.handle)(invoke))
}

/// What the app found when it started.
pub struct Opened {
    pub engine: Result<Umpire>,
    /// The project that the command line named.
    pub folder: Option<PathBuf>,
}

/// A command that takes this fails with the reason why the journal could not be opened.
struct Engine(Umpire);

impl<'de> CommandArg<'de, Wry> for Engine {
    fn from_command(command: CommandItem<'de, Wry>) -> Result<Self, InvokeError> {
        Ok(Self(command.message.webview_ref().state::<Opened>().engine.clone()?))
    }
}

impl Deref for Engine {
    type Target = Umpire;

    fn deref(&self) -> &Umpire {
        &self.0
    }
}

/// Returns once the login shell has given its variables. Only what looks for programs or starts them waits for that.
pub async fn login_shell() {
    static ASKED: OnceCell<()> = OnceCell::const_new();
    ASKED.get_or_init(umpire_engine::process::adopt_login_shell).await;
}

/// The window has controls for what the terminal has commands for.
fn for_window(error: Error) -> Error {
    Error { next_step: error.next_step.as_deref().and_then(umpire_engine::next_step_for_window), ..error }
}

fn failure(error: impl ToString) -> Error {
    Error::new(ErrorCode::General, error.to_string())
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    async_runtime::spawn_blocking(work).await.map_err(failure)
}
