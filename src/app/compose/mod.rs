//! The dialog in which a task is started or revised. Its draft outlives the dialog.

mod attachment;
mod draft;
mod mention;
mod start;
pub mod unsent;

use std::collections::HashMap;

use cocode_core::task::{Backend, CompletionMode, TaskId};
use ratatui::layout::Size;

use self::attachment::Attachment;
use self::draft::Draft;
use self::mention::Mention;
use super::actions::Action;
use super::dialog::{self, Dialog, Field};
use super::input::Input;
use super::review::comments;
use super::{App, wrap};
use crate::workspace::Workspace;
use crate::{phrases, wiring};

pub const ACTIONS: &[Action] = &[
    Action::new("task.new", "New task", new_task),
    Action::key("prompt.send", "Start the task, or send the revision", |app| {
        if app.composer.mention.matches.is_empty() { start::send(app) } else { complete(app) }
    }),
    Action::key("prompt.new_line", "Break the line of the prompt", |app| {
        on_input(app, Input::Paste("\n".into()))
    }),
    Action::key("prompt.complete", "Complete the @file in the prompt", complete),
    Action::key("prompt.up", "Move up the prompt, or recall an earlier one", |app| step(app, -1)),
    Action::key("prompt.down", "Move down the prompt, or recall a later one", |app| step(app, 1)),
    Action::key("prompt.agent", "Choose the next agent, or a shell command", |app| {
        app.composer.agent = (app.composer.agent + 1) % (app.composer.setup.agents.len() + 1);
    }),
    Action::key("prompt.mode", "Choose who completes the task", |app| {
        let is_mine = app.composer.mode == CompletionMode::Approve;
        app.composer.mode = if is_mine { CompletionMode::Verify } else { CompletionMode::Approve };
    }),
    Action::key("prompt.link", "Link the running app to the task, or unlink it", |app| {
        app.composer.links_app = app.composer.links_app.map(|is_linked| !is_linked);
    }),
    Action::key("prompt.context", "Choose what is attached to the prompt", |app| {
        app.composer.attachment =
            (app.composer.attachment + 1) % (app.composer.attachments.len() + 1);
    }),
    Action::key("prompt.contract", "Give the task a contract", choose_contract),
];

/// Work that needs no agent.
pub const OFFERS: [&str; 2] = ["dart fix --apply", "dart format ."];
pub const MOST_ROWS: usize = 10;
const FEWEST_ROWS: usize = 3;

#[derive(Default, PartialEq)]
struct Setup {
    /// The default comes first.
    agents: Vec<Backend>,
    needs_consent: bool,
}

#[derive(Default)]
pub struct Composer {
    /// Nothing for a new task.
    pub revised: Option<TaskId>,
    pub draft: Draft,
    pub mention: Mention,
    /// What it says above the draft, wrapped.
    pub advice: Vec<String>,
    other_drafts: HashMap<Option<TaskId>, Draft>,
    /// What is on disk of the drafts and the review's comments.
    stored: unsent::Unsent,
    /// What has been sent, and that the engine has not answered yet.
    in_flight: Vec<unsent::Unsent>,
    setup: Setup,
    /// Past the last is a shell command.
    agent: usize,
    mode: CompletionMode,
    /// Its path from the workspace, or nothing. It is read when the task starts.
    contract: String,
    /// Nothing if no app runs.
    links_app: Option<bool>,
    attachments: Vec<Attachment>,
    /// Past the last is none.
    attachment: usize,
}

impl Composer {
    fn agent(&self) -> Option<&Backend> {
        self.setup.agents.get(self.agent)
    }

    fn attached(&self) -> Option<&Attachment> {
        self.attachments.get(self.attachment)
    }

    pub fn is_command(&self) -> bool {
        self.revised.is_none() && self.agent().is_none()
    }

    pub fn text_rows(&self) -> usize {
        self.draft.rows.len().clamp(FEWEST_ROWS, MOST_ROWS)
    }

    /// The action that changes each setting, its name, and what it is now.
    pub fn options(&self) -> Vec<(&'static str, &'static str, String)> {
        let who = match self.agent() {
            Some(Backend::Agent { name, .. }) => name.clone(),
            _ => "a shell command".into(),
        };
        let mode = match self.mode {
            CompletionMode::Approve => "when you approve",
            CompletionMode::Verify => "when the checks pass",
        };
        let context = self.attached().map_or("nothing".into(), |it| it.label.clone());
        let contract = if self.contract.is_empty() { "none" } else { &self.contract };
        let link = match self.links_app {
            Some(true) => "runs the task's code after each turn, unconfined",
            _ => "is not linked",
        };
        let is_new = self.revised.is_none();
        let all = [
            (is_new, ("prompt.agent", "Done by", who)),
            (is_new, ("prompt.mode", "Completes", mode.into())),
            (is_new, ("prompt.contract", "Contract", contract.into())),
            (is_new && self.links_app.is_some(), ("prompt.link", "Your app", link.into())),
            (
                !self.attachments.is_empty() && !self.is_command(),
                ("prompt.context", "Attached", context),
            ),
        ];
        all.into_iter().filter_map(|(applies, option)| applies.then_some(option)).collect()
    }

    /// Gives back a prompt that was not sent, above whatever has been typed since.
    fn put_back(&mut self, revised: Option<TaskId>, prompt: &str) {
        let draft = match revised == self.revised {
            true => &mut self.draft,
            false => self.other_drafts.entry(revised).or_default(),
        };
        let gap = if prompt.is_empty() || draft.field.text().is_empty() { "" } else { "\n" };
        draft.field = Field::new([prompt, gap, draft.field.text()].concat());
    }

    pub(super) fn prepare(&mut self, screen: Size) {
        let width = dialog::frame(screen, 0).width.saturating_sub(5);
        self.draft.prepare(width, MOST_ROWS);
        let has_no_agent = self.is_command() && self.setup.agents.is_empty();
        self.advice =
            if has_no_agent { wrap::lines(wiring::HOW_TO_ADD_AN_AGENT, width) } else { Vec::new() };
    }
}

fn open(app: &mut App, revised: Option<TaskId>, attachments: Vec<Attachment>) {
    let composer = &mut app.composer;
    composer.other_drafts.insert(composer.revised, std::mem::take(&mut composer.draft));
    composer.draft = composer.other_drafts.remove(&revised).unwrap_or_default();
    (composer.revised, composer.attachments, composer.attachment) = (revised, attachments, 0);
    composer.mention = Mention::default();
    app.dialog = Some(Dialog::Task);
}

fn new_task(app: &mut App) {
    let workspace = app.place();
    app.wait_for(
        move || setup(&workspace),
        |app, setup| match setup {
            Ok(setup) => {
                if app.composer.setup.agents != setup.agents {
                    app.composer.agent = 0;
                }
                // Completing with nobody looking is chosen anew for each task.
                (app.composer.setup, app.composer.mode) = (setup, CompletionMode::Approve);
                app.composer.links_app = app.run.vm_service().map(|_| false);
                open(app, None, attachment::from_editor(app));
            }
            // A dialog, or the prompt that is being typed would land in the open file.
            Err(error) => dialog::ask(app, format!("No task can start: {error:#}"), Vec::new()),
        },
    );
}

fn setup(workspace: &Workspace) -> anyhow::Result<Setup> {
    workspace.check_can_hold_tasks()?;
    let caller = workspace.caller()?;
    let agents = cocode_agent::available(&caller.settings, &caller.env);
    Ok(Setup {
        agents: agents.into_iter().map(|choice| wiring::backend(choice, None)).collect(),
        needs_consent: cocode_sandbox::describe(&workspace.root, &caller).needs_consent,
    })
}

fn choose_contract(app: &mut App) {
    if app.composer.revised.is_none() {
        let field = Field::selected(app.composer.contract.clone());
        dialog::prompt(app, "The contract's file, or nothing for none", field, |app, path| {
            (app.composer.contract, app.dialog) = (path.trim().to_owned(), Some(Dialog::Task));
        });
    }
}

pub fn revise(app: &mut App, id: TaskId) {
    let comments = Some(app.review.comments_on(id)).filter(|comments| !comments.is_empty());
    let attachment = comments.map(|comments| Attachment {
        label: phrases::count(comments.len(), "comment"),
        text: comments::message(comments),
    });
    open(app, Some(id), attachment.into_iter().collect());
}

pub(super) fn on_input(app: &mut App, input: Input) {
    app.composer.draft.on_input(&input);
    if !app.composer.is_command() {
        mention::update(app);
    }
}

fn complete(app: &mut App) {
    app.composer.mention.complete(&mut app.composer.draft);
    mention::update(app);
}

fn step(app: &mut App, by: isize) {
    let composer = &mut app.composer;
    if !composer.mention.matches.is_empty() {
        return composer.mention.step(by);
    }
    if composer.draft.move_rows(by) {
        return;
    }
    let is_command = composer.is_command();
    let of_kind = app
        .tasks
        .summaries
        .values()
        .rev()
        .filter(|it| matches!(it.backend, Backend::Command(_)) == is_command);
    let earlier = of_kind.map(|task| match &task.backend {
        Backend::Command(line) => line.clone(),
        Backend::Agent { .. } => task.prompt.clone(),
    });
    let mut earlier: Vec<_> = earlier.collect();
    earlier.dedup();
    composer.draft.recall(&earlier, if is_command { &OFFERS } else { &[] }, by);
}
