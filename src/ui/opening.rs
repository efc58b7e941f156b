//! Opens the window, with the first graphics back end that works.

use std::any::Any;
use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::Command;

use eframe::egui_wgpu::WgpuSetupCreateNew;
use eframe::wgpu::{Backends, Instance};

use super::app::App;
use super::update::{Dialogs, Start};
use crate::error::{Error, Result};
use crate::preferences::{Home, LaunchOptions};

const BACK_ENDS: [(&str, Backends); 4] = [
    ("Direct3D 12", Backends::DX12),
    ("Metal", Backends::METAL),
    ("Vulkan", Backends::VULKAN),
    ("OpenGL", Backends::GL),
];
/// Hands the failures so far to a new process, one to a line.
const FAILURES_VARIABLE: &str = "RIDGEHOP_GRAPHICS_FAILURES";
const COMMANDS_STILL_WORK: &str = "The commands in ridgehop --help need no display.";

/// Why one attempt gave no window.
enum Failure {
    Graphics(String),
    /// The graphics library panics at many of a driver's errors. The event loop cannot be run again after that.
    Panic(String),
    /// No other back end would do better, as when there is no display.
    Other(eframe::Error),
}

/// Opens the window, and returns when it is closed.
pub fn open(launch: LaunchOptions) -> Result<()> {
    let layout_file = launch.home.as_ref().map(Home::layout_file);
    let mut start = Some(prepare(launch)?);
    let earlier = std::env::var(FAILURES_VARIABLE).unwrap_or_default();
    let mut failures: Vec<_> = earlier.lines().map(str::to_owned).collect();
    let attempts = attempts();
    while let Some(&(name, back_ends)) = attempts.get(failures.len()) {
        let (cause, needs_restart) = match run(&mut start, back_ends, layout_file.as_deref()) {
            Ok(()) => return Ok(()),
            Err(Failure::Graphics(cause)) => (cause, false),
            Err(Failure::Panic(cause)) => (cause, true),
            Err(Failure::Other(cause)) => {
                return Err(Error::Failed(format!("the window could not be opened: {cause}. {COMMANDS_STILL_WORK}")));
            }
        };
        let failure = format!("{name}: {}", Vec::from_iter(cause.split_whitespace()).join(" "));
        let _ = writeln!(io::stderr(), "warning: could not draw with {failure}");
        failures.push(failure);
        if needs_restart && failures.len() < attempts.len() {
            // It may hold the locks of unsaved changes, which the new process must be able to offer.
            drop(start);
            return restart(&failures).map_err(|cause| Error::Failed(format!("could not start again: {cause}")));
        }
    }
    let advice = format!("Install or update the driver of your graphics card. {COMMANDS_STILL_WORK}");
    show_dialog(&format!("Ridgehop could not open its window. {advice}\n\nIt tried:\n{}", failures.join("\n")));
    Err(Error::Failed(format!("the window could not be opened, since no graphics back end works. {advice}")))
}

fn prepare(launch: LaunchOptions) -> Result<Start> {
    // Whoever double-clicks a file sees no terminal.
    let needs_dialog = launch.file.as_deref().is_some_and(Path::is_file) && !io::stderr().is_terminal();
    Start::prepare(launch).inspect_err(|error| {
        if needs_dialog {
            show_dialog(&format!("Ridgehop could not open the plan.\n\n{error}"));
        }
    })
}

/// First all back ends together, so that the best graphics card is chosen, and then each alone.
fn attempts() -> Vec<(&'static str, Backends)> {
    let allowed = Backends::from_env().unwrap_or(Backends::all()) & Instance::enabled_backend_features();
    let mut attempts = Vec::from_iter(BACK_ENDS.into_iter().filter(|&(_, back_end)| allowed.contains(back_end)));
    if attempts.len() != 1 {
        attempts.insert(0, ("the usual choice", allowed));
    }
    attempts
}

/// Takes `start` once the graphics work, and then returns when the window is closed.
fn run(start: &mut Option<Start>, back_ends: Backends, layout_file: Option<&Path>) -> Result<(), Failure> {
    let create_app: eframe::AppCreator<'_> = Box::new(|creation| {
        walkers::install_renderer(creation.wgpu_render_state.as_ref());
        let start = start.take().expect("no attempt follows one that opened the window");
        Ok(Box::new(App::from_start(&creation.egui_ctx, start, Dialogs::Native)))
    });
    let options = options(back_ends, layout_file);
    let ended = panic::catch_unwind(AssertUnwindSafe(|| eframe::run_native("Ridgehop", options, create_app)));
    let has_opened = start.is_none();
    match ended {
        Ok(Err(eframe::Error::Wgpu(cause))) if !has_opened => Err(Failure::Graphics(cause.to_string())),
        Ok(result) => result.map_err(Failure::Other),
        Err(payload) if has_opened => panic::resume_unwind(payload),
        Err(payload) => Err(Failure::Panic(panic_message(&*payload))),
    }
}

fn options(back_ends: Backends, layout_file: Option<&Path>) -> eframe::NativeOptions {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).expect("the icon is a PNG");
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("ridgehop")
        .with_icon(icon)
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([640.0, 360.0]);
    let persistence_path = layout_file.map(Path::to_owned);
    let mut options = eframe::NativeOptions { viewport, persistence_path, ..Default::default() };
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.instance_descriptor.backends = back_ends;
    options.wgpu_options.wgpu_setup = setup.into();
    options
}

fn panic_message(payload: &(dyn Any + Send)) -> String {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("it failed").to_owned()
}

/// Leaves the remaining attempts to a new process.
fn restart(failures: &[String]) -> io::Result<()> {
    let mut program = Command::new(std::env::current_exe()?);
    program.args(std::env::args_os().skip(1)).env(FAILURES_VARIABLE, failures.join("\n"));
    cfg_select! {
        unix => Err(std::os::unix::process::CommandExt::exec(&mut program)),
        // Waiting here would leave windows that answer no messages, which can stall other programs.
        _ => program.spawn().map(drop),
    }
}

fn show_dialog(text: &str) {
    rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("Ridgehop").set_description(text).show();
}
