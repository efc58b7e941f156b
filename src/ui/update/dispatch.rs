//! What each command does, or who does it.

use std::sync::Arc;

use egui::ViewportCommand;

use super::{
    Controller, documents, edits, files, guide, import, playback, prompts, radio, site, start, studies, transfers,
};
use crate::export::{MeshFormat, ReportFormat};
use crate::plan::Plan;
use crate::study::coverage::Layer;
use crate::study::interface::Workspace;
use crate::study::operator::compare::CompareStudy;
use crate::study::operator::regions::RegionsStudy;
use crate::ui::command::{Command, LayerCommand, MapCommand, NoticeCommand};
use crate::ui::kit::widgets::search_field_id;
use crate::ui::model::document::Document;
use crate::ui::model::fit::area_to_fit;
use crate::ui::model::map::{DockTab, PathPoint, Tool, area_around};
use crate::ui::model::prompt::MeshExport;
use crate::ui::model::radio::RadioPage;
use crate::ui::model::studies::Page;
use crate::ui::state::{FileDialog, Prompt, State};

const DEFAULT_BLUR_KM: f64 = 1.0;

pub fn perform(controller: &mut Controller, command: Command) {
    let plan = controller.state.plan();
    if command.closes_the_plan() {
        controller.discarded = Some(controller.state.document.revision());
    }
    let state = &mut controller.state;
    match command {
        Command::New => {
            documents::replace_document(controller, Document::untitled(Plan::default()));
            controller.state.tool = Tool::Repeater;
            controller.state.layers.layer = Some(Layer::Chance);
        }
        Command::OpenFile(path) => documents::open(controller, path),
        Command::OpenExample(example) => documents::replace_document(controller, Document::untitled(example.plan())),
        Command::Save => documents::save(controller, None),
        Command::Quit => {
            controller.is_quitting = true;
            controller.context.send_viewport_cmd(ViewportCommand::Close);
        }

        Command::Open => files::ask_for_files(controller, FileDialog::Open),
        Command::LoadMesh => files::ask_for_files(controller, FileDialog::LoadMesh),
        Command::LoadTracks => files::ask_for_files(controller, FileDialog::Tracks),
        Command::Import => files::ask_for_files(controller, FileDialog::Import),
        Command::LoadPackets => files::ask_for_files(controller, FileDialog::Packets),
        Command::SaveAs => files::ask_for_files(controller, FileDialog::Save(None)),
        Command::Export(format) => files::ask_for_files(controller, FileDialog::Export(format)),
        Command::ExportTrial(file) => files::ask_for_files(controller, FileDialog::ExportTrial(file)),
        Command::Report => {
            files::ask_for_files(controller, FileDialog::Report { format: ReportFormat::Html, blur_km: None })
        }
        Command::ReportMap => {
            files::ask_for_files(controller, FileDialog::Report { format: ReportFormat::Kmz, blur_km: None })
        }
        Command::AddTerrainFiles => files::ask_for_files(controller, FileDialog::TerrainFiles),
        Command::AddTerrainFolder => files::ask_for_files(controller, FileDialog::TerrainFolder),

        Command::LoadFromServer => state.prompt = Some(Prompt::Server(state.preferences.mesh_server.clone())),
        Command::Paste => state.prompt = Some(Prompt::Paste(String::new())),
        Command::ExportMesh => {
            let options = MeshExport { format: MeshFormat::Csv, links_only: false, blur_km: None };
            state.prompt = Some(Prompt::ExportMesh(options));
        }
        Command::BlurredReport => state.prompt = Some(Prompt::BlurredReport { km: DEFAULT_BLUR_KM }),
        Command::Preferences => state.prompt = Some(Prompt::Preferences(state.preferences.clone())),
        Command::Palette => state.prompt = Some(Prompt::Palette),
        Command::Prompt(command) => prompts::perform(controller, command),

        Command::FetchPacket => import::fetch_packet(controller),
        Command::DownloadTerrain => {
            if let Some((area, _)) = state.map_view {
                state.prompt = Some(Prompt::Download { area, size: None });
                controller.terrain_loader.measure(area);
            }
        }
        Command::RetryDownloads => {
            state.terrain_error = None;
            state.map_generation += 1;
            controller.terrain_loader.retry();
        }

        Command::Edit(edit) => edits::apply(state, &edit),
        Command::Undo => state.document.history.undo(),
        Command::Redo => state.document.history.redo(),
        Command::Delete => edits::delete_selection(state),
        Command::Duplicate => edits::duplicate_selection(state),
        Command::Place(role, position) => edits::place(state, role, position),
        Command::MakeRegion(members) => edits::make_region(state, &members),
        Command::Apply(proposal) => studies::apply_proposal(controller, &proposal),
        Command::Try(proposal) => {
            if edits::apply_proposal(
                state,
                "Try the advice",
                &proposal,
                "The changes are in the plan. Undo takes them all back.",
            ) {
                // A baseline that the user pinned is kept.
                let baseline = state.baseline.clone().unwrap_or(plan);
                pin_baseline(state, baseline);
                open_page(state, Page::of::<CompareStudy>());
            }
        }

        Command::SelectAll => state.selection = plan.nodes().iter().map(|node| node.id).collect(),
        Command::Select(ids) => state.selection = ids,
        Command::ToggleSelected(id) => state.selection = &state.selection ^ &[id].into(),
        Command::Reveal(ids) => {
            state.destination = area_around(ids.iter().filter_map(|&id| plan.node(id)?.position));
            state.selection = ids;
        }
        Command::SelectInView(id) => {
            let position = plan.node(id).and_then(|node| node.position);
            let is_out_of_view = |position: &_| state.map_view.is_none_or(|(area, _)| !area.contains(*position));
            state.destination = area_around(position.filter(is_out_of_view));
            state.selection = [id].into();
        }
        Command::Escape => escape(state),
        Command::Find => controller.context.memory_mut(|memory| memory.request_focus(search_field_id())),

        Command::UseTool(tool) => use_tool(state, tool),
        Command::ZoomToFit => state.destination = area_to_fit(&plan, &state.terrain),
        Command::ShowArea(area) => state.destination = Some(area),
        Command::ShowPath(points) => {
            state.path = points;
            state.dock = Some(DockTab::Profile);
        }
        Command::ShowDock(tab) => state.dock = Some(tab),
        Command::ShowLayer(layer) => state.layers.layer = Some(layer),
        Command::ShowStart => {
            state.shows_start = true;
            state.selection.clear();
            state.studies.close();
        }
        Command::PinBaseline => pin_baseline(state, plan),
        Command::UseUnits(units) => state.preferences.units = units,
        Command::Layers(command) => change_layers(state, command),
        Command::Map(command) => change_map(state, command),
        Command::Notice(NoticeCommand::Inform(text)) => state.notices.inform(text),
        Command::Notice(NoticeCommand::ReportProblem(text)) => state.notices.report_problem(text),
        Command::Notice(NoticeCommand::Dismiss(text)) => state.notices.dismiss(&text),

        Command::Pause => state.is_paused = true,
        Command::Resume => state.is_paused = false,
        Command::Enter(workspace) => {
            leave_page(state);
            state.studies.enter(workspace);
        }
        Command::Home(workspace) => {
            leave_page(state);
            make_way(state, workspace);
            state.studies.go_home(workspace);
        }
        Command::Ask(page) => open_page(state, page),
        Command::CopyCheckup => {
            if let Some((report, _)) = state.checkup() {
                controller.context.copy_text(report.brief());
                state.notices.inform("Copied the check-up.");
            }
        }
        Command::CheckUpByItself(checks_up) => state.preferences.checks_up = checks_up,
        Command::OpenGuide => guide::open(controller),
        Command::StartStudy(topic) => controller.studies.start_as_chosen(&controller.context, state, topic),
        Command::StopStudy(topic) => controller.studies.stop(topic),
        Command::RecheckTuning => controller.studies.recheck_tuning(&controller.context, state),
        Command::Study(command) => studies::perform(state, command),
        Command::Start(command) => start::perform(controller, command),
        Command::ChooseExperimentFolder => files::ask_for_files(controller, FileDialog::ExperimentFolder),
        Command::Site(command) => site::perform(controller, command),
        Command::Radio(command) => radio::perform(controller, command),
        Command::Transfers(command) => transfers::perform(state, command),

        Command::OpenTrial(choice) => {
            state.trial = choice;
            open_page(state, Page::Trial);
            state.selection.clear();
        }
        Command::Play => playback::change(state, |playback| playback.play_or_pause()),
        Command::StepBack => playback::change(state, |playback| playback.step(false)),
        Command::StepForward => playback::change(state, |playback| playback.step(true)),
        Command::Playback(command) => playback::perform(state, command),
    }
}

/// The tool, the path and the card over the map belong to the page that they were taken up on.
fn leave_page(state: &mut State) {
    state.tool = Tool::Select;
    state.dock = None;
    state.path.clear();
}

/// In the Mesh workspace, whatever is picked on the map would hide the page that is asked for.
fn make_way(state: &mut State, workspace: Workspace) {
    if workspace == Workspace::Mesh {
        state.selection.clear();
        state.handheld = None;
        state.shows_start = false;
    }
}

fn open_page(state: &mut State, page: Page) {
    if state.studies.page() != Some(page) {
        leave_page(state);
    }
    make_way(state, page.tab().workspace);
    state.studies.open(page);
}

/// Gives up one thing at a time: the tool, then the selection, then the handheld, the path and the card over the map.
fn escape(state: &mut State) {
    if state.tool != Tool::Select {
        state.tool = Tool::Select;
    } else if !state.selection.is_empty() {
        state.selection.clear();
    } else {
        state.handheld = None;
        state.path.clear();
        state.dock = None;
    }
}

fn use_tool(state: &mut State, tool: Tool) {
    state.tool = tool;
    match tool {
        Tool::Region => state.studies.open(Page::of::<RegionsStudy>()),
        Tool::Outline => state.site.draws_no_go = false,
        // A drive test needs the pin, and its own page.
        Tool::Handheld if state.studies.page() == Some(Page::Radio(RadioPage::Sample)) => {}
        Tool::Handheld => {
            state.selection.clear();
            state.studies.close();
        }
        Tool::Path => {
            state.path.clear();
            state.dock = Some(DockTab::Profile);
        }
        Tool::Select | Tool::Repeater | Tool::Companion => {}
    }
}

fn show_table(state: &mut State, title: &'static str) {
    state.answer_tab = title;
    state.dock = Some(DockTab::Answer);
}

fn pin_baseline(state: &mut State, baseline: Arc<Plan>) {
    state.baseline = Some(baseline);
    state.layers.shows_change = true;
}

fn change_layers(state: &mut State, command: LayerCommand) {
    match command {
        LayerCommand::Set(layers) => state.layers = layers,
        LayerCommand::CompareWithVariant(name) => {
            if let Some(variant) = state.plan().variants.iter().find(|variant| variant.name == name) {
                pin_baseline(state, Arc::clone(&variant.plan));
            }
        }
        LayerCommand::UnpinBaseline => state.baseline = None,
    }
}

fn change_map(state: &mut State, command: MapCommand) {
    match command {
        MapCommand::Arrived => state.destination = None,
        MapCommand::Settled(area, size) => state.map_view = Some((area, size)),
        MapCommand::PlaceOnHighGround(position) => super::high_ground::place(state, position),
        MapCommand::MoveToHighGround(id) => super::high_ground::move_node(state, id),
        MapCommand::SetHandheld(position) => state.handheld = position,
        MapCommand::MovePathPoint(index, position) => {
            if let Some(point) = state.path.get_mut(index) {
                *point = PathPoint::Point(position);
            }
        }
        MapCommand::SetDock(tab) => {
            state.dock = tab;
            state.path.clear();
        }
        MapCommand::ShowTable(title) => show_table(state, title),
        MapCommand::ShowCommands => {
            let sheet = state.sheet().map(|(sheet, _)| sheet);
            let commands = sheet.iter().flat_map(|sheet| &sheet.tables).find(|table| table.holds_commands);
            show_table(state, commands.map_or("", |table| table.title));
        }
        MapCommand::GoTo(area) => state.destination = area,
        MapCommand::HideStart => state.shows_start = false,
    }
}
